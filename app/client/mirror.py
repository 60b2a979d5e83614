"""Keep a folder of the user's private files in step with the server.

A file is overwritten or deleted only if the server has the text that is in it, so nothing can be lost.
"""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from kenning.client import mirror_files
from kenning.client.files import read_record, write_object
from kenning.client.http import Client
from kenning.client.mirror_files import GONE, digest

_RECORD = {"had": {str: str}, "withheld": {str: str}, "marks": {str: [int]}}


class Folder(ABC):
    """Some files of this machine, each with a path on the server."""

    key: tuple[str, ...]  # tells it from the machine's other folders
    about: dict[str, object]  # tells the server which files these are
    deletions_wait = False  # whether the server has to hear of a deleted file until a person has decided on it

    @abstractmethod
    def files(self) -> Iterator[tuple[str, Path]]:
        """Those that may be sent."""

    @abstractmethod
    def target(self, path: str) -> Path | None:
        """Where a path belongs, if the server's answer may write or delete it."""

    @abstractmethod
    def was_wiped(self, path: str) -> bool:
        """Whether the file went with its whole folder, which is then filled again."""

    @abstractmethod
    def write(self, path: str, file: Path, text: str) -> None: ...

    @abstractmethod
    def remove(self, path: str, file: Path) -> None: ...

    def read(self, file: Path) -> str | None:
        return mirror_files.read_text(file)

    def withholds(self, file: Path) -> bool:
        return False


def sync(client: Client, folder: Folder, deadline: float, *, fetch: bool) -> list[str]:
    """Send what changed here and take what changed elsewhere. Without `fetch`, no change means no request.

    Returns the paths that were written or deleted here.
    """
    mirror = _Mirror(client, folder)
    while time.monotonic() < deadline:
        changes = mirror.changes()
        mirror.save()
        if not changes and not fetch:
            break
        body = folder.about | {
            "machine": mirror_files.machine(),
            "had": mirror.had,
            "changes": [{"path": path, "text": text} for path, text in changes.items()],
            "skip": [path for path in mirror.blocked if path not in changes][: mirror_files.MAX_FILES],
        }
        if body.get("follow"):
            body["left_behind"] = mirror.left_behind(changes)
        answer = client.call("POST", "/files/sync", body, timeout=max(deadline - time.monotonic(), 0.01))
        fetch = mirror.apply(changes, answer) and answer["more"]
        mirror.save()
    return mirror.taken


class _Mirror:
    def __init__(self, client: Client, folder: Folder) -> None:
        self.folder = folder
        self.record_file = mirror_files.record_file(client.identity, *folder.key)
        record = read_record(self.record_file, _RECORD)
        self.saved = {name: record.get(name, {}) for name in _RECORD}
        kept = {
            name: {path: value for path, value in values.items() if not folder.was_wiped(path)}
            for name, values in self.saved.items()
        }
        self.had: dict[str, str] = kept["had"]
        self.withheld: dict[str, str] = kept["withheld"]  # texts that stay here, not to be scanned again
        self.marks: dict[str, list[int]] = kept["marks"]  # time and size of files that need not be read again
        self.taken: list[str] = []
        self.blocked: dict[str, bool] = {}  # what could not be taken in this run, and whether it had just been sent

    def changes(self) -> dict[str, str | None]:
        """The next batch of new texts, with None for a deleted file."""
        changes: dict[str, str | None] = {}
        room = mirror_files.BATCH_BYTES
        for path, file in self.folder.files():
            if self.blocked.get(path) or (path not in self.had and self._is_full(len(changes))):
                continue
            with suppress(OSError):
                if (text := self._news(path, file)) is not None:
                    changes[path] = text
                    room -= len(text)
            if room < 0 or len(changes) == mirror_files.BATCH_FILES:
                break
        held = (path for path, known in self.had.items() if known != GONE and not self.blocked.get(path))
        gone = [path for path in held if (place := self.folder.target(path)) and not place.exists()]
        return changes | dict.fromkeys(gone[: mirror_files.BATCH_FILES - len(changes)])

    def _news(self, path: str, file: Path) -> str | None:
        status = file.stat()
        if self.marks.get(path) == (mark := [status.st_mtime_ns, status.st_ctime_ns, status.st_size]):
            return None
        text = self.folder.read(file)
        if text is not None and digest(text) not in (self.had.get(path), self.withheld.get(path)):
            if not (self.folder.withholds(file) or mirror_files.holds_secret(path, text)):
                return text
            self.withheld[path] = digest(text)
            self.save()  # at once, as a scan may take all of a hook's time
        self.marks[path] = mark
        return None

    def left_behind(self, changes: Collection[str]) -> dict[str, int]:
        """For each skill that the server hears of, how many of its files cannot be sent. Their names stay here too."""
        sent = {*self.had, *changes}
        known = set(map(mirror_files.skill_of, filter(mirror_files.may_follow, sent)))
        return Counter(
            skill
            for path, file in self.folder.files()
            if path not in sent
            and (skill := mirror_files.skill_of(path)) in known
            and (path in self.marks or self.folder.read(file) is None)
        )

    def apply(self, sent: dict[str, str | None], answer: dict[str, Any]) -> bool:
        """Returns whether another request would get any further."""
        settled = {path: text for path, text in sent.items() if path not in answer["refused"]}
        self.withheld |= {path: digest(text) for path, text in sent.items() if text and path not in settled}
        stored = self.had | {path: None if text is None else digest(text) for path, text in settled.items()}
        incoming: dict[str, str | None] = dict.fromkeys(answer["delete"]) | answer["write"]
        before = len(self.taken), len(self.blocked)
        for path, text in sent.items():
            # After a clash the old digest stays until the server's text is in place, or the next edit would replace it.
            if path not in incoming and (path in settled or text is None) and not answer["more"]:
                self._note(path, text)
                if text is None and self.folder.deletions_wait:
                    self.had[path] = GONE
        for path, text in incoming.items():
            if self._replace(path, stored.get(path), text):
                self._note(path, text)
            elif mirror_files.is_safe_path(path):
                self.blocked[path] = path in sent
        for path in answer["resend"]:
            self._note(path, None)
        return before != (len(self.taken), len(self.blocked))

    def _replace(self, path: str, stored: str | None, text: str | None) -> bool:
        file = self.folder.target(path)
        if file is None or (path not in self.had and self._is_full(0)):
            return False
        try:
            if exists := file.exists():
                present = self.folder.read(file) if file.is_file() else None
                if present is None or digest(present) != stored:
                    return False
            if text is None:
                self.folder.remove(path, file)
            else:
                self.folder.write(path, file, text)
        except OSError:
            return False
        if exists or text is not None:
            self.taken.append(path)
        return True

    def _is_full(self, more: int) -> bool:
        return len(self.had) + more >= mirror_files.MAX_FILES

    def _note(self, path: str, text: str | None) -> None:
        self.marks.pop(path, None)
        if text is None:
            self.had.pop(path, None)
        else:
            self.had[path] = digest(text)

    def save(self) -> None:
        record = {"had": dict(self.had), "withheld": dict(self.withheld), "marks": dict(self.marks)}
        if record != self.saved:
            write_object(self.record_file, record)
            self.saved = record
