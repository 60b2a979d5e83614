"""What the hooks of one session leave for each other.

Each value is a file of its own, replaced in one step, so hooks that overlap need no lock.
"""

import json
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from kenning.client.files import fits, read_value, write_atomically
from kenning.client.paths import home

KEPT_SECONDS = 45 * 24 * 3600  # longer than agents keep the transcripts that the bookmarks point into
GIVEN_TEXTS = ("brief", "injected")
_REPLY_SECONDS = 12 * 3600


class SessionState:
    def __init__(self, agent: str, session: str) -> None:
        self.folder = _sessions(agent) / _file_name(session)
        self._lasting_mark = home() / "off-sessions" / agent / self.folder.name

    def get(self, name: str, shape: Any, if_damaged: Any = None) -> Any:
        """None for a value that was never put."""
        try:
            value = read_value(self.folder / name)
        except FileNotFoundError:
            return None
        except (OSError, ValueError):
            return if_damaged
        return value if fits(value, shape) else if_damaged

    def put(self, name: str, value: Any) -> None:
        write_atomically(self.folder / name, json.dumps(value).encode())

    def take(self, name: str) -> bool:
        """True for the first hook that asks, even when several ask at once."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            (self.folder / f"taken-{_file_name(name)}").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def taken(self, prefix: str) -> list[str]:
        """What follows the prefix in each name that was taken."""
        return [file.name.removeprefix(f"taken-{prefix}") for file in self.folder.glob(f"taken-{prefix}*")]

    def drop(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)

    def was_off(self) -> bool:
        """Whether Kenning was off for any part of it. Release 0.1.0 noted only that it was silent, and not why."""
        noted = self.get("was-off", bool, if_damaged=True)
        return self._lasting_mark.exists() or ((self.folder / "was-silent").exists() if noted is None else noted)

    def forget(self) -> None:
        if self.was_off():  # Some agents keep transcripts for good, and a backfill reads them.
            write_atomically(self._lasting_mark, b"")
        for file in self.folder.iterdir():
            file.unlink()
        self.folder.rmdir()

    def release(self) -> None:
        for file in self.folder.glob("taken-*"):
            file.unlink(missing_ok=True)


def _file_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[-120:]


def last_session_at(agent: str) -> float | None:
    folder = _sessions(agent)
    return folder.stat().st_mtime if folder.exists() else None


def forget_old_sessions(agent: str) -> None:
    for folder in _sessions(agent).glob("*"):
        with suppress(OSError):  # Another hook was first, or it is not a session's folder.
            if folder.stat().st_mtime < time.time() - KEPT_SECONDS:
                SessionState(agent, folder.name).forget()
            elif (folder / "reply").stat().st_mtime < time.time() - _REPLY_SECONDS:
                (folder / "reply").write_text('""')  # Deleting it would make the session look recent.


def forget_given_texts(folder: Path | None = None) -> None:
    """Sessions that repeat their brief ask for it anew, so that no copy outlives a purge."""
    for name in GIVEN_TEXTS:
        for file in ((folder or home()) / "sessions").glob(f"*/*/{name}"):
            with suppress(OSError):
                if file.stat().st_size > len('""'):
                    file.unlink()


def _sessions(agent: str) -> Path:
    return home() / "sessions" / agent
