"""A restore that an admin asks a running server for, and how the last restore went.

Both are one record in the database. A restore replaces it together with everything else, so a request that is still
there when the server starts was not carried out.
"""

import json
import secrets
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from kenning import clock, stamps
from kenning.access import rights
from kenning.access.actors import Actor
from kenning.backups import keeping
from kenning.backups.archives import Backup
from kenning.core import Core
from kenning.errors import Conflict, Phrase, Refusal, Unavailable
from kenning.stamps import Seen
from kenning.store import state
from kenning.store.database import Connection

_KEY = "restore"


@dataclass(frozen=True)
class Record:
    name: str
    token_id: int | None = None  # of the browser that asked
    outcome: dict[str, Any] | None = None  # a `Restored`
    fault: dict[str, Any] | None = None  # a `Phrase`
    at: str = field(default_factory=clock.now)
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def is_waiting(self) -> bool:
        return self.outcome is None and self.fault is None

    @property
    def refusal(self) -> Refusal | None:
        return Refusal(_phrase(self.fault)) if self.fault else None

    @property
    def narrowed(self) -> list[Phrase]:
        return [_phrase(each) for each in self.outcome["narrowed"]] if self.outcome else []


def under_way() -> Unavailable:
    return Unavailable("A backup is being restored. Kenning answers again as soon as that is done.", "restoring")


def last(core: Core) -> Record | None:
    with core.database.reading() as db:
        kept = state.get(db, _KEY)
    return Record(**json.loads(kept)) if kept else None


def stamp(record: Record | None) -> str:
    return stamps.of("restore", record and record.id)


def is_own(core: Core, backup: Backup) -> bool:
    """Of another server's backup, nobody can tell who should still have access."""
    with core.database.reading() as db:
        return backup.server == state.get(db, "server_id")


def ask(core: Core, actor: Actor, name: str, seen: Seen) -> None:
    """The caller then has the server stop its workers."""
    rights.require_admin(actor)
    backup = keeping.find(core.settings, name)
    if not is_own(core, backup):
        raise Conflict("This backup is another server's. Only `kenning backup restore` can restore it.")
    with core.database.writing() as db:
        if stamps.is_new(seen, stamp(last(core))):
            raise Conflict("A restore was started since you opened this page. Reload it and look again.", "stale")
        note(db, Record(backup.name, actor.token_id))


def note(db: Connection, record: Record) -> None:
    state.put(db, _KEY, json.dumps(asdict(record), default=_as_json))


def close(core: Core, refusal: Refusal | None) -> None:
    """Call this when the server starts, with the reason why a restore has just failed, if one has."""
    if (record := last(core)) and record.is_waiting:
        phrase = refusal.phrase if refusal else Phrase("The server stopped before it was finished.")
        with core.database.writing() as db:
            note(db, replace(record, fault=_as_json(phrase)))


def _as_json(phrase: Phrase) -> dict[str, Any]:
    return {"id": phrase.id, "parameters": {name: str(value) for name, value in phrase.parameters.items()}}


def _phrase(kept: dict[str, Any]) -> Phrase:
    return Phrase(kept["id"], **kept["parameters"])
