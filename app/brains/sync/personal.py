"""Mirroring a person's personal memories to a git remote of their own. Nothing comes back.

Git runs with the server's credentials, which on a team server are not the person's. So there the address must be one
that the operator allows, and the branch must name the person in a file, which shows that they can write to it.
"""

import hashlib
import json
import logging
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from kenning import clock, stamps
from kenning.access import actors, rights
from kenning.access.actors import Actor
from kenning.brains import contents
from kenning.brains.contents import Entry
from kenning.brains.sync import remotes
from kenning.core import Core
from kenning.documents import git, layout
from kenning.documents.reading import ReadError, decode
from kenning.errors import Conflict, Forbidden, Invalid
from kenning.stamps import Seen
from kenning.store import attempts, events, failures, people, personal_remotes
from kenning.store.people import Person
from kenning.store.personal_remotes import PersonalRemote
from kenning.store.records import Audience

_REPOSITORY = re.compile(r"[\w~][\w.~-]*(?:/[\w~][\w.~-]*)*/?", re.ASCII)
_IN_A_NEW_REPOSITORY = ("readme", "license", ".git")
_LONGEST_PAUSE = timedelta(hours=1)
_LONGEST_SECONDS = 1200
_log = logging.getLogger(__name__)


class _Unclaimed(Exception):
    """The branch does not name the person."""


def own(core: Core, actor: Actor) -> PersonalRemote | None:
    rights.require_person(actor)
    if actor.projects is not None:
        raise Forbidden("This token is limited to other projects.")
    with core.database.reading() as db:
        return personal_remotes.of(db, actor.person.id)


def owns_credentials(core: Core, person: Person) -> bool:
    """Whether the account that runs the server is this person's own."""
    return person.is_admin and not core.settings.is_team


def set_remote(core: Core, actor: Actor, url: str | None, branch: str | None, seen: Seen) -> None:
    """No `url` stops the mirroring. The remote's files stay."""
    own(core, actor)
    if url:
        remotes.check_address(url, branch)
        if not _is_allowed(core, actor.person, url):
            raise Invalid(
                "This server does not push there. Whoever runs it can allow the address in `personal_remotes`.",
                field="url",
            )
    with _exclusively(core, actor.person.id), core.database.writing() as db:
        before = personal_remotes.of(db, actor.person.id)
        if ((before.url, before.branch) if before else None) == ((url, branch) if url else None):
            return
        if before:
            stamps.require(seen, before.stamp)
        if url:
            personal_remotes.save(db, PersonalRemote(actor.person.id, url, branch))
        else:
            personal_remotes.remove(db, actor.person.id)
        events.add(db, "set_remote", actor.person.id, actor.token_id, subject=f"personal memories: {url or 'none'}")


def mirror_now(core: Core, actor: Actor) -> None:
    if own(core, actor):
        _mirror(core, actor.person.id, on_timer=False)


def remove_erased(core: Core, actor: Actor) -> bool:
    """Whether the remote lost their files. Left to the timer, they would stay if the mirroring were stopped next."""
    try:
        mirror_now(core, actor)
    except Conflict:
        return False
    remote = own(core, actor)
    return remote is not None and remote.state == "synced"


def mirror_due(core: Core) -> bool:
    """The background job. After each failure it waits twice as long."""
    with core.database.reading() as db:
        every = personal_remotes.every(db)
    usual = timedelta(seconds=core.settings.sync_seconds)
    for remote in every if usual else []:
        if (remote.tried_at or "") <= clock.now(
            -min(usual * 2 ** min(remote.failures, 12), max(usual, _LONGEST_PAUSE))
        ):
            attempts.run(
                core.database, failures.GIT_MIRROR, [remote.person_id], partial(_on_timer, core), _LONGEST_SECONDS
            )
    return False


def _on_timer(core: Core, person_ids: list[int]) -> None:
    with suppress(Conflict):  # the person started one
        _mirror(core, person_ids[0], on_timer=True)


def _is_allowed(core: Core, person: Person, url: str) -> bool:
    return owns_credentials(core, person) or any(
        url.startswith(start) and _REPOSITORY.fullmatch(url, len(start)) for start in core.settings.personal_remotes
    )


@contextmanager
def _exclusively(core: Core, person_id: int) -> Iterator[Path]:
    """Gives the folder for a copy of the repository. None is kept, as a purge could not reach it."""
    folder = core.settings.home / "git" / f"person-{person_id}.git"
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    try:
        held = FileLock(folder.with_suffix(".lock")).acquire(0)
    except Timeout:
        raise Conflict("Your memories are being mirrored. Try again in a moment.", "syncing") from None
    with held:
        shutil.rmtree(folder, ignore_errors=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _mirror(core: Core, person_id: int, *, on_timer: bool) -> None:
    """How it went is recorded with the remote."""
    with _exclusively(core, person_id) as folder:
        with core.database.reading() as db:
            remote, person = personal_remotes.of(db, person_id), people.by_id(db, person_id)
            if remote is None or person.disabled_at:
                return
            places = rights.places(db, actors.for_person(db, person_id))
            audience = Audience(tuple(place.key for place in places if place.scope == "personal"))
            served = [each for each in contents.load_within(db, audience, None).entries if each.served]
        version = _digest(
            str([(each.memory.id, each.memory.revision.id, each.file, each.memory.place.project) for each in served])
        )
        remote = replace(remote, tried_at=clock.now())
        if not (on_timer and (remote.state, remote.version) == ("synced", version)):
            remote = replace(_attempt(core, person, remote, folder, _files(served)), version=version)
        with core.database.writing() as db:
            personal_remotes.save(db, remote)
            failures.clear(db, failures.GIT_MIRROR, person_id)


def _files(served: list[Entry]) -> dict[str, str]:
    found = [replace(each.document, project=each.memory.place.project) for each in served]
    latest = max((each.updated or "" for each in found), default=clock.now()[:10])
    return layout.write_brain(layout.Brain("personal", "Personal memories, mirrored by Kenning", found), latest)


def _attempt(core: Core, person: Person, remote: PersonalRemote, folder: Path, files: dict[str, str]) -> PersonalRemote:
    failed = replace(remote, failures=remote.failures + 1, message="")
    if not _is_allowed(core, person, remote.url):
        return replace(failed, state="refused", message="The setting personal_remotes no longer allows this address.")
    try:
        mirror = git.Mirror(folder, remote.url)
        branch, head, changes = _compare(core, person, remote, mirror, files)
        # Noted first: were the push never seen to finish, a later one must still know to remove these files.
        sending = {_digest(file): "" for file, text in changes.items() if text and file in files}
        failed = replace(failed, sent=json.dumps(json.loads(remote.sent) | sending))
        if changes:
            with core.database.writing() as db:
                personal_remotes.save(db, failed)
            author = git.Signature(person.name, person.email or f"person-{person.id}@kenning.invalid")
            commit = mirror.commit(
                head, [git.Commit("Mirror personal memories\n", author, author, datetime.now(UTC), changes)]
            )
            if mirror.tree(commit) != mirror.tree(head):
                mirror.push(commit, branch)
    except _Unclaimed:
        return replace(failed, state="unclaimed")
    except (git.Offline, git.Overtaken) as error:
        return replace(failed, state="offline", message=str(error))
    except git.GitError as error:
        return replace(failed, state="refused", message=str(error))
    sent = json.dumps({_digest(file): _digest(text) for file, text in files.items()})
    return replace(remote, sent=sent, state="synced", message="", failures=0, synced_at=clock.now())


def _compare(
    core: Core, person: Person, remote: PersonalRemote, mirror: git.Mirror, files: Mapping[str, str]
) -> tuple[str, str | None, dict[str, str | None]]:
    """The branch, its newest commit, and what to change. Only files that were sent from here are ever removed."""
    is_trusted = owns_credentials(core, person)
    try:
        branch = remote.branch or mirror.default_branch()
        head = mirror.fetch(branch)
    except git.GitError as error:
        if is_trusted or remote.synced_at or isinstance(error, git.Offline):
            raise
        # Git's words would tell a member which repositories the server can read.
        if not remote.failures:
            _log.warning("The personal git remote %s cannot be read. %s", remote.url, error)
        raise _Unclaimed from None
    tree, sent = mirror.tree(head), json.loads(remote.sent)
    changes: dict[str, str | None] = {file: None for file in tree if _digest(file) in sent and file not in files}
    changes |= {
        file: text for file, text in files.items() if file not in tree or sent.get(_digest(file)) != _digest(text)
    }
    if _owner(mirror, tree) != person.label.casefold():
        if not (is_trusted and all(file.lower().startswith(_IN_A_NEW_REPOSITORY) for file in tree)):
            raise _Unclaimed
        changes[layout.OWNER_FILE] = f"{person.label}\n"
    return branch, head, changes


def _owner(mirror: git.Mirror, tree: Mapping[str, str | None]) -> str | None:
    if blob := tree.get(layout.OWNER_FILE):
        with suppress(ReadError):
            return decode(mirror.read([blob], 1000).get(blob, b"")).strip().casefold()
    return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
