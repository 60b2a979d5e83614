"""Skills and commands that follow a person to their machines.

They can run, and any agent token can send a version. So a machine is given only a text that the person approved, and
only in place of one that the person approved earlier or asked to undo.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Literal

from kenning import stamps
from kenning.access import rights
from kenning.access.actors import Actor
from kenning.client.mirror_files import GONE, may_follow, skill_of
from kenning.core import Core
from kenning.errors import Conflict, Forbidden
from kenning.store import events, files
from kenning.store.database import Connection
from kenning.store.files import Shelf, Version

Decision = Literal["approved", "kept", "undone"]

_SHOWN_FILES, _SHOWN_BYTES = 100, 400_000


@dataclass(frozen=True)
class Offer:
    version: Version
    text: str
    before: str | None  # the approved text, if there is one
    left_behind: int  # files of its skill that the machine could not send

    @property
    def stamp(self) -> str:
        return stamps.of(f"file-{self.version.id}", self.version.digest, self.before)

    @property
    def group(self) -> tuple[str, str]:
        """The skill or command, and the machine."""
        return skill_of(self.version.path), self.version.machine


def compare(
    db: Connection, shelf: Shelf, agent: str, holds: Mapping[str, str | None]
) -> tuple[list[Version], list[str], list[Version]]:
    """The versions that a machine lacks, the paths that it has to send again, and its own undecided versions."""
    stored = {path: list(found) for path, found in groupby(files.below(db, shelf, agent), attrgetter("path"))}
    due, resend, undecided = [], [], []
    for path in filter(may_follow, sorted({*stored, *holds})):
        known = stored.get(path, [])
        approved = files.last_approved(known)
        wanted = approved.digest if approved else None
        held = None if holds.get(path) == GONE else holds.get(path)
        own = next((each for each in known if each.digest == held), None)
        if path not in holds:
            due += [approved] if approved and wanted else []
        elif held == wanted:
            resend += [] if held else [path]  # so the machine forgets the deletion
        elif own is None:
            resend.append(path)
        elif approved and own.state in ("approved", "undone"):
            due.append(approved)
        elif own.state is None:
            undecided.append(own)
    return due, resend, undecided


def offer(core: Core, versions: Sequence[Version], left_behind: Mapping[str, int]) -> None:
    if versions:
        with core.database.writing() as db:
            for each in versions:
                files.start_waiting(db, each, left_behind.get(skill_of(each.path), 0))


def count_waiting(core: Core, actor: Actor) -> int:
    with core.database.reading() as db:
        return len(files.waiting(db, actor.person.id)) if actor.projects is None else 0


def waiting(core: Core, actor: Actor) -> list[Offer]:
    """A page of them. Of rival versions it has the first, so that the next is shown against what was decided."""
    shelf, room = _own_shelf(actor), _SHOWN_BYTES
    found: list[Offer] = []
    with core.database.reading() as db:
        for _, rivals in groupby(files.waiting(db, actor.person.id), attrgetter("path")):
            found.append(each := _offer(db, shelf, next(rivals)))
            room -= len(each.text) + len(each.before or "")
            if room < 0 or len(found) == _SHOWN_FILES:
                break
    return found


def decide(core: Core, actor: Actor, decision: Decision, seen: Collection[str]) -> None:
    """Decides the versions whose stamps are `seen`, or none if any of them has changed."""
    shelf = _own_shelf(actor)
    if not seen:
        return
    with core.database.writing() as db:
        by_name = {f"file-{each.id}": each for each in files.waiting(db, actor.person.id)}
        for stamp in dict.fromkeys(seen):
            version = by_name.get(stamps.name_in(stamp))
            if version is None or (shown := _offer(db, shelf, version)).stamp != stamp:
                raise Conflict(
                    "This has changed since you read it, so nothing was saved. Reload it and look again.", "stale"
                )
            _decide(db, shelf, shown, decision)
        events.add(db, "decide_files", actor.person.id, actor.token_id, subject=f"{len(seen)} {decision}")


def _decide(db: Connection, shelf: Shelf, shown: Offer, decision: Decision) -> None:
    known = files.versions(db, shelf, shown.version.path)
    same = [each for each in known if each.digest == shown.version.digest]
    files.stop_waiting(db, same)
    # A new file has nothing to go back to.
    files.set_state(db, same[0].id, "kept" if decision == "undone" and shown.before is None else decision)
    # What the machines get is also the latest version, which `restore` writes and the next edit is told from.
    winner = {"approved": same[0], "undone": files.last_approved(known), "kept": None}[decision]
    if winner and winner.id != known[0].id:
        files.add(db, shelf, winner.path, winner.digest, files.text_of(db, winner), winner.machine, "approved")


def _offer(db: Connection, shelf: Shelf, version: Version) -> Offer:
    approved = files.last_approved(files.versions(db, shelf, version.path))
    before = files.text_of(db, approved) if approved and not approved.deleted else None
    return Offer(version, files.text_of(db, version), before, files.left_behind(db, version))


def _own_shelf(actor: Actor) -> Shelf:
    rights.require_person(actor)
    if actor.projects is not None:
        raise Forbidden("This token is limited to some projects, and these files belong to none.")
    return Shelf(actor.person.id, None)
