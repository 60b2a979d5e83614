"""Cases: prompts for which a memory should appear, or should not, replayed as a new session would get them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from kenning import stamps
from kenning.access import rights
from kenning.access.actors import Actor
from kenning.core import Core
from kenning.delivery import inject
from kenning.delivery.selection import Verdict
from kenning.errors import Conflict, Forbidden, NotFound
from kenning.fields import ProjectKey
from kenning.memory import drafts
from kenning.memory.browsing import Page
from kenning.search import near
from kenning.store import cases, events, memories
from kenning.store.cases import Case
from kenning.store.database import Connection
from kenning.store.records import Audience, Memory, Revision
from kenning.text import queries
from kenning.text.line_ends import plain_lines
from kenning.text.terms import terms

MAX_PROMPT = 20_000

_WEIGHED = 300  # for a proposal, the latest cases that are looked at
_REPLAYED = 8  # and of those, how many of the nearest are replayed


class NewCase(BaseModel):
    prompt: Annotated[
        str,
        StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PROMPT),
        AfterValidator(lambda prompt: plain_lines(prompt).replace("\0", " ")),
    ]
    project: ProjectKey
    memory: str = Field(max_length=200, description="The memory's id.")
    should_appear: bool


@dataclass(frozen=True)
class Replay:
    case: Case
    memory: Memory  # the case's own or, once that is superseded, the one that took its place
    verdict: Verdict | Literal["not_served"]

    @property
    def passed(self) -> bool:
        return (self.verdict == "injected") == self.case.should_appear

    @property
    def stamp(self) -> str:
        return stamps.of(f"case-{self.case.id}", self.case.should_appear)


def save(core: Core, actor: Actor, new: NewCase) -> Replay:
    """A case may fail when it is saved: it then says what is still to be mended."""
    rights.require_person(actor)
    drafts.refuse_secrets(prompt=new.prompt)
    with core.database.writing() as db:
        memory, project = rights.find(db, actor, new.memory), rights.find_project(db, actor, new.project)
        if project is None or not rights.role(actor, rights.project_place(project)):
            raise NotFound("No such project is open to you.")
        _require_keeper(db, actor, memory, project.key)
        if memory.place.key not in rights.audience(db, actor, project.key).places:
            raise Conflict("The scope of %(id)s does not reach this project.", "out_of_scope", id=memory.id)
        case_id = cases.put(db, memory.seq, project.id, new.prompt, new.should_appear)
        events.add(db, "save_case", actor.person.id, actor.token_id, subject=f"{memory.id} in {project.key}")
    with core.database.reading() as db:
        return _replay(core, db, actor, _find(db, actor, case_id))


def remove(core: Core, actor: Actor, case_id: int) -> None:
    rights.require_person(actor)
    with core.database.writing() as db:
        case = _find(db, actor, case_id)
        memory = memories.by_seq(db, case.memory_seq)
        _require_keeper(db, actor, memory, case.project)
        cases.delete(db, case.id)
        events.add(db, "remove_case", actor.person.id, actor.token_id, subject=f"{memory.id} in {case.project}")


def _may_keep(db: Connection, actor: Actor, memory: Memory, project: str) -> bool:
    """Cases are kept by the reviewers of their project, and those on a personal memory by its owner."""
    if memory.place.scope == "personal":
        return rights.may_review(actor, memory.place)
    found = rights.find_project(db, actor, project)
    return found is not None and rights.may_review(actor, rights.project_place(found))


def replay(core: Core, actor: Actor, project: str | None, limit: int, offset: int = 0) -> Page[Replay]:
    """Nothing here counts as use."""
    with core.database.reading() as db:
        within = _visible(db, actor, project)
        found = cases.page(db, *within, limit, offset)
        return Page([_replay(core, db, actor, case) for case in found], cases.count(db, *within))


def broken_by(core: Core, actor: Actor, memory: Memory, revision: Revision) -> list[Replay]:
    """The cases that pass now and would fail once this proposal is approved, among those nearest to it."""
    with core.database.reading() as db:
        if not cases.any_exist(db):
            return []
        approved = replace(memory, status="approved", revision=revision)
        found = cases.page(db, *_visible(db, actor, memory.place.project, memory.place.brain), _WEIGHED)
        failing = [
            case for case in _nearest(db, found, approved) if not _replay(core, db, actor, case, approved).passed
        ]
        return [now for case in failing if (now := _replay(core, db, actor, case)).passed]


def at_risk(
    core: Core, actor: Actor, memory: Memory, revision: Revision, touched: Sequence[str] = (), *, anywhere: bool = False
) -> list[Replay]:
    """The passing cases that a decision on this proposal is likeliest to break. `touched` are what it replaces."""
    with core.database.reading() as db:
        if not cases.any_exist(db):
            return []
        home = (None, None) if anywhere else (memory.place.project, memory.place.brain)
        found = cases.page(db, *_visible(db, actor, *home), _WEIGHED)
        nearest = _nearest(db, found, replace(memory, status="approved", revision=revision), touched)
        return [now for case in nearest if (now := _replay(core, db, actor, case)).passed]


def failing_now(core: Core, actor: Actor, passed: list[Replay]) -> list[Replay]:
    """Those that fail with what the open transaction has changed."""
    if not passed:
        return []
    with core.database.writing() as db, core.engine.catalogue.ahead(db):
        return [each for each in passed if not _replay(core, db, actor, each.case).passed]


def keepable(core: Core, actor: Actor, about: Sequence[tuple[Memory, str]]) -> list[bool]:
    """For each memory and project, whether the actor may save or remove a case on them."""
    with core.database.reading() as db:
        return [_may_keep(db, actor, memory, project) for memory, project in about]


def keeps_in(core: Core, actor: Actor, project: str) -> bool:
    with core.database.reading() as db:
        found = rights.find_project(db, actor, project)
    return found is not None and rights.may_review(actor, rights.project_place(found))


def _nearest(db: Connection, found: list[Case], approved: Memory, touched: Sequence[str] = ()) -> list[Case]:
    """A proposal breaks a case by changing its memory, or by crowding it out: like the memory, or like the prompt."""
    subjects = memories.by_seqs(db, list({case.memory_seq for case in found}))
    subject_of = {each.seq: memories.successor(db, each) for each in subjects}
    vectors = near.vectors_of(db, list(subject_of.values()))
    own = near.vectors_of(db, [approved]).get(approved.seq)
    words = set(terms(f"{approved.content.title} {approved.content.text}"))

    def nearness(case: Case) -> float:
        subject, asked = subject_of[case.memory_seq], queries.parse(case.prompt).terms
        if subject.id in (approved.id, approved.revision.supersedes, *touched):
            return 3
        likeness = float(own @ vectors[subject.seq]) if own is not None and subject.seq in vectors else 0
        return (likeness + len(words.intersection(asked)) / (len(asked) or 1)) if case.should_appear else -1

    return sorted(found, key=nearness, reverse=True)[:_REPLAYED]


def _replay(core: Core, db: Connection, actor: Actor, case: Case, supposed: Memory | None = None) -> Replay:
    own = memories.by_seq(db, case.memory_seq)
    audience = rights.audience(db, actor, case.project)
    if own.place.scope != "personal":  # the team's case has the same outcome whoever replays it
        audience = Audience(tuple(place for place in audience.places if not place.startswith("personal")))
    memory = memories.successor(db, own)
    if supposed and memory.id in (supposed.id, supposed.revision.supersedes):
        memory = supposed
    if memory.place.key not in audience.places:
        return Replay(case, own, "not_served")
    if not memory.in_service:
        return Replay(case, memory, "not_served")
    considered = inject.consider(core, db, audience, queries.parse(case.prompt), explain=True, supposed=supposed)
    return Replay(
        case, memory, next((each.verdict for each in considered if each.hit.memory.id == memory.id), "below_bar")
    )


def _visible(
    db: Connection, actor: Actor, project: str | None = None, brain: str | None = None
) -> tuple[list[int], list[str]]:
    """A case is seen by those to whom both its project and its memory's place are open."""
    asked = rights.places(db, actor, project, None if project else brain)
    project_ids = [place.project_id for place in asked if place.scope == "project" and place.project_id]
    return project_ids, [place.key for place in rights.places(db, actor)]


def _find(db: Connection, actor: Actor, case_id: int) -> Case:
    for case in cases.page(db, *_visible(db, actor), 1, case_id=case_id):
        return case
    raise NotFound("There is no case with that id.")


def _require_keeper(db: Connection, actor: Actor, memory: Memory, project: str) -> None:
    if not _may_keep(db, actor, memory, project):
        raise Forbidden("Only a reviewer of this project can do this.")
