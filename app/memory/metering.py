"""Counts each prompt, action, brief and recall of an agent for the report, served or not, off the request's path."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from kenning import clock
from kenning.access.actors import Actor
from kenning.core import Core
from kenning.store import daily_use, memories, projects
from kenning.store.daily_use import Counts
from kenning.store.database import Connection
from kenning.store.projects import Project
from kenning.store.records import Memory, Place
from kenning.text import budget

Occasion = Literal["brief", "prompt", "action", "recall"]
Given = Sequence[tuple[Memory, int]]  # each with its cost in tokens


def request(
    core: Core,
    actor: Actor,
    project: str | None,
    occasion: Occasion,
    text: str,
    given: Given,
    local: Sequence[str] = (),
) -> None:
    """`text` is all that the agent got. `local` are the ids of the lessons that its hook added from its own copy."""
    if not (actor.is_agent or actor.session):
        return
    at = clock.now()

    def write(db: Connection) -> None:
        found = projects.by_key(db, project) if project else None
        lessons = [(memory, 0) for each in local if (memory := memories.by_id(db, each))]
        add(db, actor, found.id if found else None, occasion, [*given, *lessons], at, tokens=budget.tokens(text))

    core.deferred.add(write, may_wait=True)


def add(
    db: Connection,
    actor: Actor,
    project_id: int | None,
    occasion: Occasion,
    given: Given,
    at: str,
    *,
    tokens: int | None = None,
) -> None:
    """`tokens` is the cost of a whole answer. Without it, only the memories' costs are added, and no request.

    What the rest of the project cannot read, such as a personal memory, counts for the actor alone.
    """
    project = projects.by_id(db, project_id) if project_id else None
    if project and project.brain_id not in actor.roles:
        project = None
    own = [cost for memory, cost in given if not _is_shared(memory.place, project)]
    has_shared, is_request = len(own) < len(given), tokens is not None
    total = sum(cost for _, cost in given) if tokens is None else tokens
    is_all_own = project is None or (bool(own) and not has_shared and occasion != "brief")
    own_tokens = total if is_all_own else min(sum(own), total)
    mine, ours = (Counts(**{f"{occasion}_tokens": part}) for part in (own_tokens, total - own_tokens))
    if is_request and occasion in ("prompt", "action"):
        mine = replace(mine, **{f"{occasion}s": project is None, f"{occasion}s_served": bool(own) and not has_shared})
        ours = replace(ours, **{f"{occasion}s": 1, f"{occasion}s_served": has_shared})
    daily_use.add(db, at[:10], project.id if project else None, actor.person.id, mine)
    if project:
        daily_use.add(db, at[:10], project.id, None, ours)


def _is_shared(place: Place, project: Project | None) -> bool:
    if project is None or place.scope == "personal":
        return False
    return place.scope == "global" or place.brain_id == project.brain_id
