"""Which of the user's files may go to the server, and reading them."""

import hashlib
import os
import re
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kenning.client import private, secrets
from kenning.client.paths import home

MAX_BYTES = 200_000
MAX_PATH = 400
MAX_FILES = 2000
# One request stays small enough to be scanned and sent within a hook's deadline. The rest follows in the next.
BATCH_FILES = 100
BATCH_BYTES = 200_000
GONE = "0" * 64  # in place of a digest: the file was deleted on this machine

_FOLLOWING = ("skills", "commands", "prompts")
_DEPTH = 6
_NOT_THE_USERS = ("node_modules", "__pycache__", "venv")
# What would leave the folder, be hidden, or mean something else on another platform.
_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f\\:*?"<>|\ud800-\udfff]|(?:^|/)(?:\.|/|$|(?:con|nul|prn|aux|com\d|lpt\d)(?:[./]|$))|[ .](?:/|$)',
    re.IGNORECASE,
)


def is_safe_path(path: str) -> bool:
    return len(path) <= MAX_PATH and not _UNSAFE.search(path)


def may_follow(path: str) -> bool:
    """Whether it is part of a skill or a command, as `claude-code/skills/pdf/SKILL.md` is."""
    parts = path.split("/")
    return len(parts) > 2 and parts[1] in _FOLLOWING


def skill_of(path: str) -> str:
    """The folder of the skill, or the command, that a path which may follow is part of."""
    return "/".join(path.split("/")[:3])


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def machine() -> str:
    return socket.gethostname()[:200] or "unknown"


def walk(name: str, place: Path, *, follow_links: bool, depth: int = _DEPTH) -> Iterator[tuple[str, Path]]:
    """The file at `place` or those below it, each with its path under `name`.

    A link to a folder is followed only directly in `place`. A deeper one, as in a skill, may lead to any private work.
    """
    if os.path.isfile(place):  # noqa: PTH113  # unlike Path's, it takes a forbidden place for an empty one
        yield name, place
    elif depth:
        with suppress(OSError):
            for entry in sorted(place.iterdir()):
                path = f"{name}/{entry.name}"
                is_open = follow_links and (depth == _DEPTH or not os.path.isdir(entry))  # noqa: PTH112
                if is_safe_path(path) and entry.name not in _NOT_THE_USERS and (is_open or not entry.is_symlink()):
                    yield from walk(path, entry, follow_links=follow_links, depth=depth - 1)


def read_text(file: Path) -> str | None:
    """Byte for byte, or None for a file that is unreadable, too long or not UTF-8."""
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        return content.decode() if len(content) <= MAX_BYTES and b"\0" not in content else None
    except (OSError, UnicodeDecodeError):
        return None


def holds_secret(path: str, text: str | None) -> bool:
    return bool(secrets.find(f"{path}\n{text or ''}") or private.spans(text or ""))


def record_file(*about: object) -> Path:
    """Where this machine notes what it last agreed with a server about some files."""
    return home() / "files" / f"{hashlib.sha256(repr(about).encode()).hexdigest()[:24]}.json"
