"""Dismissing a miss: its reviewer has seen it, and the memory stays as it is."""

from kenning import stamps
from kenning.access import rights
from kenning.access.actors import Actor
from kenning.core import Core
from kenning.learning import misses
from kenning.stamps import Seen
from kenning.store import sayings


def dismiss(core: Core, actor: Actor, memory_id: str, seen: Seen = None) -> None:
    """For all its reviewers, but only the times that this one can count. Saying it once more is a new miss."""
    with core.database.writing() as db:
        memory = rights.find_readable(db, actor, memory_id)
        rights.require_reviewer(actor, memory.place)
        if tally := misses.tally_of(db, actor, memory):
            stamps.require(seen, tally.stamp)
            sayings.dismiss(db, tally.saying_ids)
