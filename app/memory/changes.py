"""The one way that memories change: in a transaction that also keeps the audit trail and the indexes true."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Self

from kenning import stamps
from kenning.access.actors import Actor
from kenning.core import Core
from kenning.errors import Conflict
from kenning.index import indexing
from kenning.memory import routing
from kenning.stamps import Seen
from kenning.store import events, memories, revisions
from kenning.store.database import Connection, postpone_checkpoint
from kenning.store.records import Memory, Revision

_unindexed: ContextVar[set[int] | None] = ContextVar("unindexed", default=None)


@dataclass
class Change:
    """One decision, which may touch several memories and is undone as a whole."""

    db: Connection
    actor: Actor | None  # None for the server itself
    first_event: int | None = None
    touched: set[int] = field(default_factory=set)

    @property
    def person_id(self) -> int | None:
        return self.actor.person.id if self.actor else None

    def begin(self, action: str, memory: Memory, revision: int | None = None, *, undoable: bool = True) -> None:
        """Call this before altering the memory: it notes the state that undoing puts back."""
        self.record(action, memory.seq, memory.id, revision, undoable=undoable)

    def record(self, action: str, seq: int, memory_id: str, revision: int | None, *, undoable: bool) -> None:
        event = events.add(
            self.db,
            action,
            self.person_id,
            self.actor.token_id if self.actor else None,
            memory_id=memory_id,
            revision=revision,
            part_of=self.first_event,
            before=memories.snapshot(self.db, seq) if undoable else None,
        )
        self.first_event = self.first_event or event
        self.touched.add(seq)


@contextmanager
def changing(core: Core, actor: Actor | None) -> Iterator[Change]:
    with core.database.writing() as db:
        change = Change(db, actor)
        yield change
        for seq in change.touched:
            memories.settle(db, seq)
            routing.route(db, seq)
        if (later := _unindexed.get()) is None:
            indexing.index_memories(db, change.touched)
        else:
            later |= change.touched


@contextmanager
def in_bulk(core: Core) -> Iterator[Connection]:
    """A transaction for many changes, which are indexed together before it ends. Nothing inside it may search."""
    touched: set[int] = set()
    with core.database.writing() as db:
        postpone_checkpoint(db)
        before = _unindexed.set(touched)
        try:
            yield db
        finally:
            _unindexed.reset(before)
        indexing.index_memories(db, touched)


def current(core: Core, seq: int) -> Memory:
    with core.database.reading() as db:
        return memories.by_seq(db, seq)


class Changed(Conflict):
    """Carries the memory as it now is, so that a page can show it and let the author send their text again."""

    memory: Memory
    waiting: list[Revision]

    def showing(self, db: Connection, memory: Memory) -> Self:
        self.memory = memory
        self.waiting = [each for each in revisions.waiting(db, memory.seq) if each.id != memory.revision.id]
        return self


def require_seen(db: Connection, memory: Memory, seen: Seen) -> None:
    """Call it in the transaction that acts on the memory."""
    if not stamps.is_new(seen, memory.stamp):
        return
    if memory.id in map(stamps.name_in, seen or ()):
        raise Changed("%(id)s has changed since you read it.", "stale", id=memory.id).showing(db, memory)
    raise Changed("That would change %(id)s, which you have not read.", "stale", id=memory.id).showing(db, memory)
