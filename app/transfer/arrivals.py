"""On the server: one imported memory, checked like any write, with the status that the importer may give it."""

import hashlib
import json
import posixpath
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from kenning.access import rights
from kenning.access.actors import Actor
from kenning.core import Core
from kenning.errors import BadValue, Conflict, Invalid
from kenning.fields import AnyCase, Line, Name, Note, Time
from kenning.formats.records import slug
from kenning.memory import drafts, from_files, reasons, review, triggers, writing
from kenning.memory.changes import changing, current
from kenning.memory.drafts import MAX_TEXT, Draft, Edit
from kenning.store import events, imports, instructions, memories, revisions
from kenning.store.database import Connection
from kenning.store.deliveries import Signal
from kenning.store.imports import Trace
from kenning.store.projects import Project
from kenning.store.records import Content, Memory, Origin, Place, Revision, RevisionStatus, Status
from kenning.transfer import sections
from kenning.transfer.sections import are_alike

MAX_REVISIONS = 10_000
_CHANGED_TWICE = "it has changed both here and in the source, so the source's change waits for review"
_EXACT_PATHS = ("kenning", "kluris", "generic")  # formats that say where a neuron belongs, not where its file lay
Outcome = Literal["created", "revised", "approved", "duplicate"]
MemoryId = Annotated[str, StringConstraints(pattern=r"^[a-z]-[a-z0-9]{8}$")]


class PastRevision(Edit):
    status: RevisionStatus
    why: Note = ""
    reason: Note = ""
    agent: Name | None = None
    session: Name | None = None
    supersedes: MemoryId | None = None
    author: Line | None = None
    decided_by: Line | None = None
    created_at: Time | None = None
    decided_at: Time | None = None


class OwnFeedback(BaseModel):
    signal: Signal
    at: Time
    reason: Note = ""


class Record(BaseModel):
    """What only Kenning's own export has. It is kept where the importer reviews the scope."""

    id: MemoryId
    revisions: list[PastRevision] = Field(min_length=1, max_length=MAX_REVISIONS)
    feedback: OwnFeedback | None = Field(default=None, description="The exporter's own. It becomes the importer's.")


class Arrival(Draft):
    status: Annotated[Status, AnyCase] = Field(
        default="approved",
        description="Its status in the source. Without the right to review, approved arrives as proposed, "
        "and what was no longer current as lapsed.",
    )
    key: Annotated[str, StringConstraints(max_length=500)] | None = Field(None, description="Its id in the source.")
    revised_at: Time | None = Field(default=None, description="When its text was written.")
    updated_at: Time | None = None
    record: Record | None = None

    @property
    def files(self) -> set[str]:
        """For a section of instruction files, those files. Its key then names it, whatever its text."""
        stated = {"instruction_files": (self.details or {}).get("instruction_files")}
        is_section = not self.record and (self.key or "").startswith(("rules/", "instructions/"))
        return instructions.files_of(Content("", details=stated)) if is_section else set()

    @property
    def is_editable(self) -> bool:
        """Whether it has a name apart from its text, so that the source can change the text."""
        return self.kind == "neuron" or self.record is not None or bool(self.files)

    @property
    def stated_triggers(self) -> dict[str, Any]:
        """Rule files have only globs, so commands and blocking that the source does not mention stay as they are."""
        if self.kind != "lesson":
            return {}
        details = triggers.checked(self.applied_to(Content("")).details)
        return {"paths": []} | {name: details[name] for name in triggers.FIELDS if name in details}

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.revises or self.supersedes:
            raise BadValue("An import names no memory to revise or supersede.")
        if self.kind != "neuron" and len((text := self.text or "").strip()) > MAX_TEXT[self.kind]:
            self.kind, self.path = "neuron", f"imported/{slug(self.title or text[:60])}-{_hash(text)[:6]}.md"
        return self


@dataclass(frozen=True)
class Arrived:
    outcome: Outcome
    memory: Memory
    identity: str
    conflict: str | None = None


def receive(core: Core, actor: Actor, import_id: str, arrival: Arrival, *, is_new: bool = False) -> Arrived:
    """With `is_new`, its path is free, and whatever an import once put there has moved on."""
    with core.database.writing() as db:
        project = rights.use_project(db, actor, arrival.project) if arrival.project else None
        place = rights.place_for(db, actor, arrival.scope, project, arrival.brain)
        rights.require_member(actor, place)
        wanted = drafts.path_for(arrival)
        if arrival.files and wanted in (None, arrival.key):
            name = _section_key(db, import_id, arrival, place)
            wanted = arrival.path = wanted and drafts.neuron_path(name)
        else:
            name = arrival.record.id if arrival.record else drafts.fingerprint(arrival.text or "")
            arrival.path = wanted if is_new else wanted and own_path(db, import_id, arrival, place, wanted)
        path = arrival.path
        identity = _hash(arrival.kind, place.key, path or name)
        digest = _digest(arrival)
        trace = imports.latest_trace(db, identity) or (_trace_of_text(db, arrival, place) if arrival.files else None)
        trace = None if is_new else trace
        known = memories.by_seq(db, trace.memory_seq) if trace else memories.by_path(db, place.key, path or "")
        decides = not arrival.hold and _decides(db, actor, known.place if known else place)
        waits = known and (known.status == "proposed" or (arrival.files and known.proposal_id))
        approves = decides and arrival.status == "approved" and waits
        repeats = trace is not None and not _has_news(trace, arrival, digest, import_id)
        if known and repeats and not approves:
            return Arrived("duplicate", known, identity)
        if arrival.record and not known and (same := memories.by_id(db, arrival.record.id)) and same.place == place:
            return Arrived("duplicate", same, identity)

        before = sections.state(db, known) if known else None
        watermark = imports.latest_event(db)
        if arrival.record and decides and not known and not _is_stored(db, import_id, arrival, place):
            memory, conflict = _restore(core, actor, import_id, arrival, arrival.record, place), None
        else:
            # A project's instruction files are the same in each of its clones.
            is_ours = (arrival.files and place.project_id) or _same_origin(db, trace, import_id, arrival, digest)
            conflict = _conflict(db, known, trace if is_ours else None)
            if arrival.files:
                conflict = conflict or _section_conflict(db, arrival, place, known)
                if known and not repeats:
                    with changing(core, actor) as change:
                        sections.withdraw_proposals(change, actor, known)
            written = _write(core, actor, import_id, arrival, known if trace else None, decides and not conflict)
            memory = written.memory
            if imports.latest_event(db) == watermark:
                ended = arrival.status in ("retired", "superseded") and memory.status == "approved"
                conflict = "it is no longer current in the source, but is served here" if ended else None
                return Arrived("duplicate", memory, identity, conflict)
            if written.outcome == "duplicate" and not known:  # the import approved a proposal that was waiting
                before, repeats = events.of_memory(db, memory.id, 1)[0].before, True
        imports.add_trace(db, import_id, memory.seq, identity, digest, arrival.key, before)
        if not before:
            imports.restore_times(db, memory.seq, arrival.revised_at, arrival.updated_at or arrival.created_at)
            moved = f"another neuron has this path, so it is stored as {path}" if path != wanted else None
            return Arrived("created", memory, identity, conflict or moved or _shared_copy(db, arrival, project))
        return Arrived("approved" if repeats and memory.status == "approved" else "revised", memory, identity, conflict)


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _digest(arrival: Arrival) -> str:
    """Other tools rewrite an engram's counters all the time, so only what decides when it is served counts."""
    content = (arrival.text, arrival.title, arrival.tags, arrival.details) if arrival.is_editable else None
    return _hash(arrival.status, arrival.expires_at, arrival.stated_triggers, content)


def _has_news(trace: Trace, arrival: Arrival, digest: str, import_id: str) -> bool:
    """Whether the source has changed something that was imported before. If not, what happened to it here stands."""
    is_same_row = arrival.key is not None and arrival.key == trace.source_key
    if arrival.files:
        return trace.digest != digest
    if arrival.kind == "neuron":
        if trace.digest != digest and trace.import_id == import_id and not is_same_row:
            raise Conflict("An earlier row of this import has the same path.", "path_taken")
        return trace.digest != digest
    return is_same_row and trace.digest != digest


def _decides(db: Connection, actor: Actor, place: Place) -> bool:
    return rights.may_review(actor, place) and not rights.needs_second_person(db, place)


def _same_origin(db: Connection, trace: Trace | None, import_id: str, arrival: Arrival, digest: str) -> bool:
    """The README.md of one folder is not a new version of another's."""
    if trace is None or trace.digest == digest or not arrival.is_editable or arrival.record:
        return True
    return _folder(db, trace.import_id, trace.source_key) == _folder(db, import_id, arrival.key)


def _folder(db: Connection, import_id: str, key: str | None) -> str:
    """Where an import read from. A file that is imported alone is the same file as in its folder."""
    found = imports.by_id(db, import_id)
    return found.path.replace("\\", "/").removesuffix(f"/{key}") if found else ""


def own_path(db: Connection, import_id: str, arrival: Arrival, place: Place, path: str) -> str:
    """A note that has only its name in common with a neuron gets a path of its own, and finds that again later."""
    running = imports.by_id(db, import_id)
    if running is None or running.source in _EXACT_PATHS or arrival.record:
        return path
    folder = _folder(db, import_id, arrival.key)
    stem, suffix = posixpath.splitext(path)
    beside = f"{stem}-{slug(posixpath.basename(folder))}"
    taken: dict[str, Memory | None] = {}
    for each in (path, beside + suffix, f"{beside}-{_hash(folder)[:6]}{suffix}"):
        trace = imports.latest_trace(db, _hash("neuron", place.key, each))
        if trace and _folder(db, trace.import_id, trace.source_key) == folder:
            return each
        taken[each] = memories.by_seq(db, trace.memory_seq) if trace else memories.by_path(db, place.key, each)
    alike = (each for each, known in taken.items() if known and are_alike(known.content.text, arrival.text or ""))
    return next(alike, None) or next((each for each, known in taken.items() if not known), path)


def _shared_copy(db: Connection, arrival: Arrival, project: Project | None) -> str | None:
    """A note may have been imported for everyone before it was marked private."""
    if arrival.scope != "personal" or not (project and arrival.path):
        return None
    shared = memories.by_path(db, rights.project_place(project).key, arrival.path)
    if shared and shared.status == "approved" and are_alike(shared.content.text, arrival.text or ""):
        return f"it is private, but the project still shares it as {shared.id}, which `kenning forget --purge` erases"
    return None


def _section_key(db: Connection, import_id: str, arrival: Arrival, place: Place) -> str:
    """Another file, or outside a project another repository, may have a section under the same heading."""
    key, folder = arrival.key or "", _folder(db, import_id, None)
    stem = key.removesuffix(".md")
    for each in (key, f"{stem}-{slug(min(arrival.files).removesuffix('.md'))}.md"):
        if not (trace := imports.latest_trace(db, _hash(arrival.kind, place.key, each))):
            return each
        known = memories.by_seq(db, trace.memory_seq).content
        is_ours = place.project_id or _folder(db, trace.import_id, None) == folder
        if (is_ours and instructions.files_of(known) & arrival.files) or are_alike(known.text, arrival.text or ""):
            return each
    return f"{stem}-{_hash(folder, min(arrival.files))[:6]}.md"


def _trace_of_text(db: Connection, arrival: Arrival, place: Place) -> Trace | None:
    """The same words may be here under another key, and without the files that they now stand in."""
    for revision in revisions.with_text(db, drafts.fingerprint(arrival.text or ""), arrival.kind, place.key, None):
        memory = memories.by_seq(db, revision.memory_seq)
        stated = memory.content.details.get("instruction_files")
        is_current = memory.status in ("approved", "proposed") and instructions.files_of(memory.content)
        if is_current and stated != sorted(arrival.files) and (origin := instructions.origin_of(db, memory.seq)):
            return imports.latest_trace(db, origin[0])
    return None


def _section_conflict(db: Connection, arrival: Arrival, place: Place, known: Memory | None) -> str | None:
    if known:
        return _CHANGED_TWICE if from_files.is_edited(db, known) else None
    piece = sections.dropped_piece(db, place, arrival.files, arrival.text or "")
    return f"it holds the words of {piece.id}, which is {piece.status}, so it waits for review" if piece else None


def _conflict(db: Connection, known: Memory | None, trace: Trace | None) -> str | None:
    """An import never replaces, unreviewed, what a person here wrote, retired or rejected."""
    if known is None:
        return None
    if trace is None:
        return f"{known.id} came from elsewhere under the same name, so the new text waits for review"
    edited = any(not each.origin.import_id for each in revisions.of_memory(db, known.seq)[-1:])
    since = [event for event in events.of_memory(db, known.id, 1) if event.id > trace.last_event]
    if edited or (since and known.status in ("retired", "superseded", "rejected")):
        return _CHANGED_TWICE
    return None


def _write(
    core: Core, actor: Actor, import_id: str, arrival: Arrival, earlier: Memory | None, decides: bool
) -> writing.Written:
    draft: Draft = arrival.model_copy(update={"hold": not decides or arrival.status != "approved"})
    if earlier and (arrival.is_editable or earlier.revision.status != "approved"):
        # Every field is stated, or it would be taken from a revision that nobody may have approved.
        whole = {"title": draft.title or "", "tags": draft.tags or [], "details": draft.details or {}}
        if arrival.files and arrival.kind == "lesson":  # a file cannot state these, so they stay
            kept = {name: value for name, value in earlier.content.details.items() if name in ("commands", "blocking")}
            whole["details"] = (kept if earlier.revision.status == "approved" else {}) | (draft.details or {})
        draft = draft.model_copy(update=whole | {"category": draft.category, "revises": earlier.id})
    elif earlier:
        draft = Draft(revises=earlier.id, expires_at=arrival.expires_at, hold=draft.hold, **arrival.stated_triggers)
    written = writing.write(core, actor, draft, import_id)
    is_new = written.outcome == "created"
    if arrival.status not in ("approved", "proposed") and (is_new or earlier):
        _end(core, actor, written.memory, written.revision, arrival, decides, is_new)
    elif arrival.status == "approved" and earlier and decides and written.memory.status in ("retired", "superseded"):
        with changing(core, actor) as change:
            review.put_back_in_service(change, written.memory)
    else:
        return written
    return replace(written, memory=current(core, written.memory.seq))


def _end(
    core: Core, actor: Actor, memory: Memory, revision: Revision, arrival: Arrival, decides: bool, is_new: bool
) -> None:
    """Keeps what is no longer current in the source out of both service and the queue."""
    reason = f"It was {arrival.status} in the source."
    with changing(core, actor) as change:
        if decides and arrival.status in ("retired", "superseded") and revision.status in ("proposed", "approved"):
            change.begin("retire", memory, revision.number, undoable=False)
            review.mark_approved(change, actor, memory.seq, memory.id, revision.number, None)
            memories.set_ended(change.db, memory.seq, "retired")  # until its successor is linked
            memories.set_pinned(change.db, memory.seq, memory.pinned or arrival.pinned)
        elif revision.status == "proposed" and (is_new or decides):
            rejected = decides and arrival.status == "rejected"
            change.begin("reject" if rejected else "lapse", memory, revision.number, undoable=False)
            status: RevisionStatus = "rejected" if rejected else "lapsed"
            revisions.decide(change.db, memory.seq, revision.number, status, actor.person.id, reason)


def _is_stored(db: Connection, import_id: str, arrival: Arrival, place: Place) -> bool:
    """An export may itself hold one text twice, say rejected and approved, and then both are kept."""
    same = revisions.with_text(db, drafts.fingerprint(arrival.text or ""), arrival.kind, place.key, None)
    return any(revision.origin.import_id != import_id for revision in same)


def _restore(core: Core, actor: Actor, import_id: str, arrival: Arrival, record: Record, place: Place) -> Memory:
    """A memory with its whole history. The caller has checked that the actor decides in this place."""
    path = drafts.path_for(arrival)
    statuses = [revision.status for revision in record.revisions]
    if statuses.count("approved") > 1:
        raise Invalid("Only one revision can be approved.", field="revisions")
    with changing(core, actor) as change:
        db = change.db
        seq, memory_id = memories.add(db, arrival.kind, place, path, arrival.created_at)
        memory_id = imports.restore_identity(db, seq, record.id) or memory_id
        for past in record.revisions:
            drafts.refuse_secrets(why=past.why, reason=past.reason, author=past.author, decided_by=past.decided_by)
            content = drafts.checked(arrival.kind, path, past.applied_to(Content("")))
            origin = Origin(
                actor.person.id, actor.token_id, past.agent, past.session, place.project_id, import_id, past.why
            )
            number = revisions.add(
                db,
                seq,
                content,
                drafts.fingerprint(content.text),
                origin,
                supersedes=past.supersedes,
                created_at=past.created_at,
            )
            change.record("write", seq, memory_id, number, undoable=False)
        # The newest first, because approving a revision supersedes the proposals before it.
        for number, past in reversed(list(enumerate(record.revisions, 1))):
            if past.status == "proposed":
                revisions.reopen(db, seq, number)
            else:
                revisions.decide(db, seq, number, past.status, actor.person.id, past.reason)
            imports.restore_decision(db, seq, number, past.decided_at, past.author, past.decided_by)
        memories.set_pinned(db, seq, arrival.pinned)
        if own := record.feedback:
            imports.restore_feedback(db, seq, actor.person.id, own.signal, own.at, reasons.cleaned(own.reason))
        if arrival.status in ("retired", "superseded"):
            memories.set_ended(db, seq, "retired" if arrival.status == "retired" else "superseded")
    return memories.by_seq(db, seq)
