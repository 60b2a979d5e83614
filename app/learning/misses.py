"""Misses: what people had to tell their agents although an approved memory says it."""

from dataclasses import dataclass
from datetime import timedelta

from kenning import clock
from kenning.access import rights
from kenning.access.actors import Actor
from kenning.core import Core
from kenning.store import memories, sayings
from kenning.store.database import Connection
from kenning.store.records import Memory, Place
from kenning.store.sayings import Remit, Tally

DAYS = 30
_MOST = 20


@dataclass(frozen=True)
class Miss:
    memory: Memory
    tally: Tally
    # The project and the words of a time that the reviewer said it themselves. Nobody else's are ever shown.
    own: tuple[str, str] | None


def to_review(core: Core, actor: Actor) -> list[Miss]:
    """The most frequent first. Only what was said in projects that are open to the actor counts."""
    with core.database.reading() as db:
        tallies = sayings.tallies(db, _remit(db, actor), _MOST)
        missed = memories.by_seqs(db, [each.memory_seq for each in tallies])
        return [
            Miss(memory, tally, sayings.own_prompt(db, actor.person.id, memory.seq))
            for memory, tally in zip(missed, tallies, strict=True)
        ]


def count(core: Core, actor: Actor) -> int:
    """Of those `to_review`. Every page shows it, so it loads none of them."""
    with core.database.reading() as db:
        return sayings.said_again(db, _remit(db, actor), _MOST)


def tally_of(db: Connection, actor: Actor, memory: Memory) -> Tally | None:
    return next(iter(sayings.tallies(db, _remit(db, actor), 1, memory.seq)), None)


def unserved(db: Connection, actor: Actor) -> dict[int, int]:
    """By the seq of each memory that was said again: how often in a session that had not got it."""
    return sayings.unserved(db, _project_ids(rights.places(db, actor)), _since())


def _project_ids(places: list[Place]) -> list[int]:
    return [place.project_id for place in places if place.scope == "project" and place.project_id]


def _since() -> str:
    return clock.now(-timedelta(days=DAYS))


def _remit(db: Connection, actor: Actor) -> Remit:
    places = rights.places(db, actor)
    return Remit(_project_ids(places), _since(), [place.key for place in places if rights.may_review(actor, place)])
