"""Where an agent keeps the user's own files, and keeping those in step with the server."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kenning.agents import adapter, memory_folder
from kenning.agents.pieces import section_in, with_empty_section
from kenning.client import config, mirror, mirror_files, switch
from kenning.client.files import write_atomically
from kenning.client.hook import Hook
from kenning.client.http import Client
from kenning.client.mirror_memory import MemoryFolder
from kenning.client.paths import home

_FOLDERS = ("rules", "agents", "commands", "prompts")
# OpenClaw's `agents` folder holds sessions and sign-ins, not subagents. So only these count outside a skill.
_DEFINITIONS = (".md", ".mdc", ".toml")


def keep(name: str, hook: Hook) -> None:
    """Call this when a session starts and when a turn stops."""
    if not switch.sends_files(hook.client):
        return
    try:
        if name == memory_folder.AGENT and hook.project and (folder := memory_folder.of(hook.folder)):
            memories = MemoryFolder(hook.project, folder, hook.folder)
            mirror.sync(hook.client, memories, hook.deadline, fetch=hook.starts_session)
    finally:
        sync(name, hook.client, hook.deadline, fetch=hook.starts_session)


def sync(name: str, client: Client, deadline: float, *, fetch: bool) -> list[str]:
    """Returns the paths that were written or deleted here."""
    takes = follows(client)
    return mirror.sync(client, _OwnFolder(name, takes), deadline, fetch=fetch and takes)


def follows(client: Client) -> bool:
    """Whether the user has let this server's approved skills and commands be written on this machine."""
    return bool(config.load().get("follow_on", {}).get(client.identity))


def left_behind(name: str) -> list[Path]:
    """The files of an agent's skills and commands that cannot be sent."""
    folder = _OwnFolder(name, takes=False)
    return [
        file
        for path, file in folder.files()
        if mirror_files.may_follow(path)
        and ((text := folder.read(file)) is None or mirror_files.holds_secret(path, text))
    ]


class _OwnFolder(mirror.Folder):
    """All of it is sent. Only skills and commands are taken, and only with `takes`."""

    deletions_wait = True

    def __init__(self, name: str, takes: bool) -> None:
        self.places, self.takes, self.backups = _places(name), takes, new_backups_folder()
        self.key = name, str(adapter.settings_folder(adapter.load(name)))
        self.about = {"agent": name, "follow": takes}
        self.missing = tuple(f"{start}/" for start, place in self.places.items() if not os.path.exists(place))  # noqa: PTH110

    def files(self) -> Iterator[tuple[str, Path]]:
        for start, place in self.places.items():
            yield from _below(start, place)

    def read(self, file: Path) -> str | None:
        text = mirror_files.read_text(file)
        return text and (own_part(text) or None)

    def target(self, path: str) -> Path | None:
        """With no link on the way: one may lead anywhere."""
        if not (self.takes and mirror_files.is_safe_path(path) and mirror_files.may_follow(path)):
            return None
        agent, kind, below = path.split("/", 2)
        if (place := self.places.get(f"{agent}/{kind}")) is None or not _is_versioned(path):
            return None
        file = Path(os.path.realpath(place), below)
        return file if os.path.realpath(file) == str(file) else None

    def was_wiped(self, path: str) -> bool:
        return path.startswith(self.missing)

    def write(self, path: str, file: Path, text: str) -> None:
        back_up(file, self.backups / path)
        write(file, text)

    def remove(self, path: str, file: Path) -> None:
        back_up(file, self.backups / path)
        file.unlink(missing_ok=True)
        with suppress(OSError):
            for emptied in file.parents[: path.count("/") - 2]:
                emptied.rmdir()


def new_backups_folder() -> Path:
    return home() / "files" / "replaced" / f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**9:09}"


def back_up(file: Path, copy: Path) -> None:
    if file.exists():
        write_atomically(copy, with_empty_section(file.read_bytes()))


def write(file: Path, text: str) -> None:
    write_atomically(file, text.encode(), 0o700 if text.startswith("#!") else 0o600)


def present(name: str) -> list[Path]:
    """The agent's files and folders that hold something to send."""
    return [
        place
        for start, place in _places(name).items()
        if any(own_part(mirror_files.read_text(file) or "").strip() for _, file in _below(start, place))
    ]


def own_part(text: str) -> str:
    """Without the managed section: it holds the team's lessons, and a purge could not reach a copy of those."""
    rest = text.removeprefix("\ufeff")
    try:
        span = section_in(rest)
    except ValueError:
        return ""
    return text.removesuffix(rest) + rest[: span[0]] + rest[span[1] :] if span else text


def target(path: str) -> Path | None:
    """Where a versioned file belongs on this machine, if it is one that would be versioned here."""
    name = path.partition("/")[0]
    if name not in adapter.names() or not mirror_files.is_safe_path(path):
        return None
    for start, place in _places(name).items():
        if f"{path}/".startswith(f"{start}/") and _is_versioned(path):
            return place / path.removeprefix(start).lstrip("/")
    return None


def _places(name: str) -> dict[str, Path]:
    described = adapter.load(name)
    folder = adapter.settings_folder(described)
    instructions = described.instructions
    file = instructions(folder) if callable(instructions) else instructions and folder / instructions
    return {
        **({f"{name}/{file.name}": file} if file and mirror_files.is_safe_path(file.name) else {}),
        **{f"{name}/{each}": folder / each for each in _FOLDERS},
        f"{name}/skills": folder / Path(described.skills).expanduser(),
    }


def _is_versioned(path: str) -> bool:
    _, kind, *below = path.split("/")
    if below and re.fullmatch(r"kenning(?:[-.].*)?", below[0].lower()):  # written by Kenning, from the team's memory
        return False
    return kind not in _FOLDERS or path.endswith(_DEFINITIONS)


def _below(start: str, place: Path) -> Iterator[tuple[str, Path]]:
    # People link these files from a repository of dotfiles.
    return (found for found in mirror_files.walk(start, place, follow_links=True) if _is_versioned(found[0]))
