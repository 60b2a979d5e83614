"""Turns, episodes and handover notes: private to their author, unreviewed, and never served as team knowledge."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints

from kenning import clock
from kenning.access import rights
from kenning.access.actors import Actor
from kenning.client import markers, secrets
from kenning.core import Core
from kenning.errors import Invalid
from kenning.fields import AnyCase, Name, Time
from kenning.index import indexing
from kenning.memory.browsing import Page
from kenning.store import erased, erasure, events, history, projects
from kenning.store import sessions as running
from kenning.store.database import Connection
from kenning.store.history import Entry, EntryKind, Selection, Session

EntryText = Annotated[str, StringConstraints(max_length=100_000)]
_EXPIRY_BATCH = 500


class Turn(BaseModel):
    id: Name
    role: Annotated[Literal["user", "assistant"], AnyCase]
    text: EntryText
    speaker: Name | None = None
    at: Time | None = None


def archive(core: Core, actor: Actor, project: str, turns: Sequence[Turn], kind: EntryKind = "turn") -> list[int]:
    """Stores turns of the actor's session, and returns the seqs of those that were new."""
    cleaned = [(turn, secrets.redact(markers.strip(turn.text)).replace("\0", "").strip()) for turn in turns]
    with core.database.writing() as db:
        project_id = rights.use_project(db, actor, project).id
        added = [
            history.add(
                db,
                person_id=actor.person.id,
                project_id=project_id,
                session=actor.session or "",
                entry_id=turn.id,
                kind=kind,
                agent=actor.agent,
                role=turn.role,
                speaker=turn.speaker,
                at=turn.at,
                text=text,
            )
            for turn, text in cleaned
            if text
        ]
        seqs = [seq for seq in added if seq is not None]
        indexing.index_history(db, seqs)
    return seqs


def add_note(
    core: Core, actor: Actor, project: str, kind: Literal["episode", "handover"], text: str, at: str | None = None
) -> Entry:
    role: Literal["user", "assistant"] = "assistant" if actor.is_agent else "user"
    note = Turn(id=f"{kind}-{uuid.uuid4().hex[:10]}", role=role, text=text, at=at)
    seqs = archive(core, actor, project, [note], kind)
    if not seqs:
        raise Invalid("%(field)s must not be empty.", field="text")
    with core.database.reading() as db:
        return history.by_seqs(db, seqs)[0]


def selection(
    db: Connection,
    actor: Actor,
    project: str | None = None,
    session: str | None = None,
    kinds: Sequence[EntryKind] | None = None,
    entry_id: str | None = None,
) -> Selection:
    """The part of the actor's own history that their token may see. All reading of history goes through this."""
    project_ids = None
    if project or actor.projects is not None:
        found = (
            [rights.find_project(db, actor, project)]
            if project
            else [projects.by_key(db, key) for key in actor.projects or ()]
        )
        project_ids = [each.id for each in found if each]
    return Selection(actor.person.id, project_ids, session, kinds, entry_id)


def entries(
    core: Core,
    actor: Actor,
    *,
    project: str | None = None,
    session: str | None = None,
    kinds: Sequence[EntryKind] | None = None,
    limit: int = 50,
    offset: int = 0,
) -> Page[Entry]:
    """The latest first, but a session reads from its start."""
    with core.database.reading() as db:
        part = selection(db, actor, project, session, kinds)
        return Page(history.page(db, part, limit, offset, oldest_first=session is not None), history.count(db, part))


def last_reply(core: Core, actor: Actor, project: str | None) -> str:
    """The agent's message, if that is the latest turn of the actor's session."""
    if not (project and actor.session):
        return ""
    with core.database.reading() as db:
        turns = history.page(db, selection(db, actor, project, actor.session, ["turn"]), 1)
    return turns[0].text if turns and turns[0].role == "assistant" else ""


def position(core: Core, actor: Actor, project: str, session: str, entry_id: str) -> int:
    with core.database.reading() as db:
        return history.position(db, selection(db, actor, project, session), entry_id)


def sessions(
    core: Core, actor: Actor, *, project: str | None = None, limit: int = 50, offset: int = 0
) -> list[Session]:
    with core.database.reading() as db:
        return history.sessions(db, selection(db, actor, project), limit, offset)


def known_sessions(core: Core, actor: Actor, project: str, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those of these sessions that have turns, and those of which the actor erased anything."""
    with core.database.reading() as db:
        part = selection(db, actor, project, kinds=["turn"])
        archived = [name for name in names if history.count(db, replace(part, session=name))]
        return archived, erased.among(db, actor.person.id, names)


def erase(
    core: Core, actor: Actor, *, project: str | None = None, session: str | None = None, entry_id: str | None = None
) -> int:
    """Erases an entry, a session, a project's history or all of the actor's, with its receipts, down to the bytes."""
    rights.require_person(actor)
    core.deferred.catch_up()  # or a receipt of a moment ago would be written afterwards
    with core.database.writing() as db:
        part = selection(db, actor, project, session, entry_id=entry_id)
        seqs = history.seqs(db, part)
        erasure.entries(db, seqs)
        records = erasure.records_of(db, part) if entry_id is None else 0
        if seqs or records:
            events.add(db, "erase_history", actor.person.id, actor.token_id, subject=f"{len(seqs)} entries")
    if seqs or entry_id is None:
        with core.sessions.writing() as live:
            running.erase(live, part.person_id, part.project_ids, session)
        core.sessions.scrub()
    if seqs or records:
        core.database.scrub()
    return len(seqs)


def expire(core: Core) -> bool:
    """Deletes what is past the retention period. Returns whether more may be due."""
    if not core.settings.history_days:
        return False
    with core.database.writing() as db:
        seqs = history.arrived_before(db, clock.now(-timedelta(days=core.settings.history_days)), _EXPIRY_BATCH)
        history.delete(db, seqs)
    return len(seqs) == _EXPIRY_BATCH
