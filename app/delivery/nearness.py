"""Noting which memories a prompt or an action came close to, so that tidying can tell the missed from the unneeded."""

from collections.abc import Mapping

from kenning import clock
from kenning.access.actors import Actor
from kenning.core import Core
from kenning.delivery.selection import LeftOut
from kenning.memory import moments, triggers
from kenning.search.ranking import Candidate
from kenning.store import approaches, memories, passages
from kenning.store.approaches import Occasion
from kenning.store.database import Connection
from kenning.store.records import Audience, Memory

# Margins, in log-odds below the bar. Where in doubt a memory has come near, since that only keeps it off a list.
_JUST_UNDER = -1
_NEAR = -1.5

Margins = Mapping[Candidate, float]


def note(core: Core, actor: Actor, audience: Audience, occasion: Occasion, margins: Margins, out: LeftOut) -> None:
    """All the work follows the request. A memory was missed if it fell just under a bar that nothing passed."""
    if not (actor.is_agent or actor.session):
        return
    now, project_id = clock.now(), audience.project_id
    near = {each: margin for each, margin in margins.items() if margin >= _NEAR}

    def write(db: Connection) -> None:
        approaches.note_activity(db, audience, now)
        if not near:
            return
        approaches.note_near(db, {each.memory_seq for each in near}, project_id, now)
        if max(near.values()) >= 0:
            return
        close = {
            each.memory_seq: each.passage_id for each in sorted(near, key=near.__getitem__) if near[each] >= _JUST_UNDER
        }
        texts = passages.by_ids(db, list(close.values()))
        loaded, missed = [], []
        for memory in memories.by_seqs(db, [passage.memory_seq for passage in texts.values()]):
            if out.loaded.source(memory, texts[close[memory.seq]].text):
                loaded.append(memory.seq)
            elif not out.reason(memory) and not (occasion == "action" and _has_own_moments(memory)):
                missed.append(memory.seq)
        approaches.note_near(db, loaded, project_id, now, used=True)
        approaches.note_missed(db, missed, project_id, now, occasion)

    core.deferred.add(write, may_wait=True)


def _has_own_moments(memory: Memory) -> bool:
    return bool(triggers.of(memory.kind, memory.content.details) or moments.of(memory.kind, memory.content.details))
