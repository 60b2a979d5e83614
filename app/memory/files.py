"""A person's private files: versioned, read by nobody else, and never served as memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from kenning.access import rights
from kenning.access.actors import Actor
from kenning.client import mirror_files
from kenning.core import Core
from kenning.errors import BadValue, Forbidden, Invalid, NotFound, TooMany
from kenning.memory import file_following
from kenning.store import events, files
from kenning.store.database import Connection
from kenning.store.files import Shelf, State, Version

MAX_BYTES_PER_PERSON = 100_000_000


def _checked_path(path: str) -> str:
    if not mirror_files.is_safe_path(path):
        raise BadValue("%(field)s must be a relative path such as %(example)s.", example="claude-code/CLAUDE.md")
    return path


FilePath = Annotated[str, StringConstraints(max_length=mirror_files.MAX_PATH), AfterValidator(_checked_path)]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Change(BaseModel):
    path: FilePath
    text: Annotated[str, StringConstraints(max_length=mirror_files.MAX_BYTES)] | None = Field(
        description="Null for a file that was deleted."
    )


@dataclass(frozen=True)
class Copy:
    """A machine's copy of a project's memory folder, or of an agent's own files."""

    machine: str
    project: str | None
    agent: str | None
    follow: bool
    had: dict[str, str]  # each file's digest when the machine last agreed with the server
    changes: Sequence[Change]
    skip: Sequence[str]
    left_behind: dict[str, int]  # by skill, how many files the machine cannot send


@dataclass
class Synced:
    """What a machine has to do to agree with the server."""

    write: dict[str, str] = field(default_factory=dict)
    delete: list[str] = field(default_factory=list)
    resend: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    more: bool = False


def save(core: Core, actor: Actor, machine: str, changes: Sequence[Change]) -> list[str]:
    """Adds versions of files that belong to no project. Returns the paths refused for holding a secret."""
    refused = _holding_secrets(changes)
    with core.database.writing() as db:
        shelf = _shelf(db, actor, None)
        for change in changes:
            if change.path not in refused:
                _add(db, shelf, change.path, change.text, machine)
    return refused


def sync(core: Core, actor: Actor, copy: Copy) -> Synced:
    """Takes a machine's changes, and tells it of the others'."""
    if bool(copy.project) == bool(copy.agent):
        raise Invalid("Name either a project or an agent.", field="project")
    result = Synced(refused=_holding_secrets(copy.changes))
    holds: dict[str, str | None] = dict(copy.had)
    if copy.changes:
        with core.database.writing() as db:
            if copy.project:
                rights.use_project(db, actor, copy.project)
            shelf, take = _shelf(db, actor, copy.project), _merge if copy.project else _append
            for change in copy.changes:
                if change.path not in result.refused:
                    take(db, shelf, change, copy.had.get(change.path), copy.machine)
                    holds[change.path] = _digest(change.text)
    due: list[Version] = []
    offered: list[Version] = []
    with core.database.reading() as db:
        if copy.project and rights.find_project(db, actor, copy.project) is None:
            result.resend = list(copy.had)
            return result
        shelf = _shelf(db, actor, copy.project)
        if copy.project:
            due, result.resend = _compare(db, shelf, holds)
        elif copy.agent and copy.follow:
            due, result.resend, offered = file_following.compare(db, shelf, copy.agent, holds)
        left_out = {*result.refused, *copy.skip}
        _hand_out(db, [each for each in due if each.path not in left_out], result)
    file_following.offer(core, offered, copy.left_behind)
    return result


def _append(db: Connection, shelf: Shelf, change: Change, base: str | None, machine: str) -> None:
    """An agent's own files may differ between machines, so no change clashes."""
    known = files.versions(db, shelf, change.path)
    approved = files.last_approved(known)
    files.stop_waiting(db, [each for each in known if (each.digest or mirror_files.GONE) == base])
    is_old_news = base is None and _digest(change.text) in (each.digest for each in known)
    if not is_old_news or (approved and approved.deleted):
        _add(db, shelf, change.path, change.text, machine)


def _merge(db: Connection, shelf: Shelf, change: Change, base: str | None, machine: str) -> None:
    head = next(iter(files.versions(db, shelf, change.path)), None)
    digest = _digest(change.text)
    if head is None or head.digest in (base, digest, None):
        _add(db, shelf, change.path, change.text, machine)
    elif digest:
        # Both sides changed it. The name follows from the text, so sending the change again adds no second copy.
        path = PurePosixPath(change.path)
        _add(db, shelf, str(path.with_stem(f"{path.stem[:100]}.clash-{digest[:8]}")), change.text, machine)


def _compare(db: Connection, shelf: Shelf, holds: dict[str, str | None]) -> tuple[list[Version], list[str]]:
    """The versions that a machine lacks, and the paths that it has to send again."""
    heads = {head.path: head for head in files.latest(db, shelf)}
    due, resend = [], [path for path, digest in holds.items() if digest and path not in heads]
    digests = {head.digest for head in heads.values()}
    for path, head in heads.items():
        held = holds.get(path)
        if held == head.digest:
            continue
        # A text that is stored nowhere, as after restoring an old backup, must not be overwritten.
        if held and held not in digests and all(held != each.digest for each in files.versions(db, shelf, path)):
            resend.append(path)
        else:
            due.append(head)
    return due, resend


def _hand_out(db: Connection, due: Sequence[Version], result: Synced) -> None:
    room = mirror_files.BATCH_BYTES
    for version in due:
        if version.deleted:
            result.delete.append(version.path)
        elif room > 0:
            result.write[version.path] = files.text_of(db, version)
            room -= version.size
        else:
            result.more = True


def listing(core: Core, actor: Actor, project: str | None, path: str | None = None) -> list[Version]:
    """The latest version of each file or, given a path, every version of that file."""
    with core.database.reading() as db:
        if project and not rights.find_project(db, actor, project):
            return []
        shelf = _shelf(db, actor, project)
        return files.versions(db, shelf, path) if path else files.latest(db, shelf)


def read(core: Core, actor: Actor, project: str | None, path: str, version: int | None) -> tuple[Version, str]:
    """Without a version, the last text that the file had."""
    with core.database.reading() as db:
        for each in listing(core, actor, project, path):
            if not each.deleted and version in (None, each.version):
                return each, files.text_of(db, each)
    raise NotFound("You have no such file, or no text of that version.")


def erase(core: Core, actor: Actor, project: str | None, path: str) -> int:
    """Erases every version of a file or folder, down to the bytes."""
    rights.require_person(actor)
    with core.database.writing() as db:
        if not (count := files.delete(db, _shelf(db, actor, project), path)):
            raise NotFound("You have no such file.")
        events.add(db, "erase_files", actor.person.id, actor.token_id, subject=f"{count} versions")
    core.database.scrub()
    return count


def _shelf(db: Connection, actor: Actor, project: str | None) -> Shelf:
    if project is None:
        if actor.projects is not None:
            raise Forbidden("This token is limited to some projects, and these files belong to none.")
        return Shelf(actor.person.id, None)
    if found := rights.find_project(db, actor, project):
        return Shelf(actor.person.id, found.id)
    raise NotFound("You have no such file.")


def _holding_secrets(changes: Sequence[Change]) -> list[str]:
    return [change.path for change in changes if mirror_files.holds_secret(change.path, change.text)]


def _digest(text: str | None) -> str | None:
    return None if text is None else mirror_files.digest(text)


def _add(db: Connection, shelf: Shelf, path: str, text: str | None, machine: str) -> None:
    known, digest = files.versions(db, shelf, path), _digest(text)
    if digest == (known[0].digest if known else None):
        return
    approved = files.last_approved(known)
    state: State | None = "approved" if approved and approved.digest == digest else None
    files.add(db, shelf, path, digest, text or "", machine, state)
    if text and files.bytes_of(db, shelf.person_id) > MAX_BYTES_PER_PERSON:
        raise TooMany(
            "Your files' versions fill %(size)s MB. Make room with `kenning files erase`.",
            "too_many_files",
            size=MAX_BYTES_PER_PERSON // 10**6,
        )
