"""The instruction files that an agent loads by itself in a checkout."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from kenning.client import fences
from kenning.client.contract import Loads
from kenning.client.paths import first_set
from kenning.client.project import repository_root

_MAX_FILES = 200
_MAX_BYTES = 300_000  # of all files together; what lies beyond counts as not loaded
_IMPORT_DEPTH = 4
_IMPORT = re.compile(r"(?<!\S)@((?:[\w~./-]|\\ )+)")
_INLINE_CODE = re.compile(r"``[^\n]{0,1000}?``|`[^`\n]*`")
_UNREAD = re.compile(r"(?s)<!-- kenning:begin -->.*?(?:<!-- kenning:end -->|\Z)|<!--.*?(?:-->|\Z)")
_HEADER = re.compile(r"(?s)\A---[ \t]*\n(.{0,4000}?)\n---[ \t]*(?:\n|\Z)")
_GLOBS = re.compile(r"(?m)^(?:paths|globs|applyTo|fileMatchPattern):(.*(?:\n[ \t]*- .*)*)")
_GLOB = re.compile(r"(?:[^\s\"',\[\]{}]|\{[^{}]*\})+")
_ALWAYS = re.compile(r"(?m)^(?:alwaysApply: *true|trigger: *always_on|inclusion: *always)")
_ON_REQUEST = re.compile(r"(?m)^(?:trigger|inclusion):")


class File(NamedTuple):
    name: str  # from the repository's root, or else from the user's home
    text: str
    is_own: bool  # the user's, and not the team's
    globs: list[str]  # it is loaded only once the agent opens such a file


class Checkout:
    def __init__(self, loads: Loads, folder: Path) -> None:
        self.folder = folder.resolve()
        self.root = repository_root(folder) or self.folder
        self._settings = first_set(loads.settings)
        self._loads = loads.configured(loads, self._settings, self.root) if loads.configured else loads
        self._seen: set[Path] = set()
        self._room = _MAX_BYTES

    def at_start(self) -> Iterator[File]:
        loads, room = self._loads, self._loads.most_bytes
        for path in _found(self._settings, loads.own):
            name = path.relative_to(Path.home()).as_posix() if path.is_relative_to(Path.home()) else path.name
            yield from self._read(path, f"~/{name}", loads.most_bytes)
        for folder in reversed(self._above()):
            for path in _found(folder, self._names()):
                yield from self._read(path, os.path.relpath(path, self.root).replace(os.sep, "/"), room)
                room = max(0, room - path.stat().st_size)

    def beside(self, file: Path) -> Iterator[File]:
        """Those in the folders between the session's own and this file, which the agent loads when it opens it."""
        for folder in file.parents if self._loads.nested else ():
            if self.folder in folder.parents:
                for path in _found(folder, self._names()):
                    yield from self._read(path, path.relative_to(self.root).as_posix(), _MAX_BYTES)

    def _above(self) -> list[Path]:
        tops = {"folder": self.folder, "repository": self.root, "parent": self.root.parent}
        top = tops.get(self._loads.up_to, Path(self.folder.anchor))
        return [each for each in (self.folder, *self.folder.parents) if each.is_relative_to(top)]

    def _names(self) -> tuple[str, ...]:
        loads = self._loads
        plain = tuple(name for name in loads.names if "*" not in name)
        found = (path for folder in self._above() for path in _found(folder, plain) if path.parent != self._settings)
        return loads.names if not loads.fallback or any(found) else (*loads.names, *loads.fallback)

    def _read(self, path: Path, name: str, most: int, by: File | None = None, depth: int = 0) -> Iterator[File]:
        real = path.resolve()
        is_excluded = any(fnmatch(each.as_posix(), glob) for glob in self._loads.excluded for each in (path, real))
        if is_excluded or real in self._seen or len(self._seen) >= _MAX_FILES:
            return
        self._seen.add(real)
        text = self._text(real, most)
        header = _HEADER.match(text)
        globs = by.globs if by else _globs(name, header[1] if header else "")
        if globs is None:
            return
        is_personal = name.startswith(("~/", "../")) or name.lower().endswith((".local.md", ".override.md"))
        is_own = is_personal or bool(by and by.is_own) or not real.is_relative_to(self.root)
        yield (file := File(name, _UNREAD.sub("", text[header.end() if header else 0 :]), is_own, globs))
        imports = self._loads.imports and path.name != self._loads.no_imports_in
        for target in _imports(file.text) if imports else ():
            spelled = os.path.expanduser(target.replace("\\ ", " "))  # noqa: PTH111 - it passes an unknown user
            if depth < _IMPORT_DEPTH and _is_file(imported := real.parent / spelled):
                if (imported := imported.resolve()).is_relative_to(self.root):
                    yield from self._read(imported, imported.relative_to(self.root).as_posix(), most, file, depth + 1)
                elif name.startswith("~/"):  # For a project's file the agent asks, and the user may have said no.
                    yield from self._read(imported, name, most, file, depth + 1)

    def _text(self, path: Path, most: int) -> str:
        most = min(most, self._room)
        try:
            with path.open("rb") as file:
                content = file.read(most + 1)
        except OSError:
            return ""
        content = content[:most].rpartition(b"\n")[0] if len(content) > most else content
        self._room -= len(content)
        return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _imports(text: str) -> list[str]:
    prose = "\n".join(line for line, kind in fences.lines(text) if kind == "prose")
    return _IMPORT.findall(_INLINE_CODE.sub("", prose))


def _found(folder: Path, names: tuple[str, ...]) -> list[Path]:
    found: list[Path] = []
    for choices in names:
        for name in choices.split("|"):
            paths = sorted(folder.glob(name)) if "*" in name else [folder / Path(name).expanduser()]
            if files := list(filter(_is_file, paths)):
                found += files
                break
    return found


def _is_file(path: Path) -> bool:
    with suppress(OSError, ValueError):
        return path.is_file() and path.stat().st_size > 0
    return False


def _globs(name: str, header: str) -> list[str] | None:
    """None for a rule that is loaded only on request."""
    globs = [glob for listed in _GLOBS.findall(header) for glob in _GLOB.findall(listed) if glob != "-"]
    if _ALWAYS.search(header) or {"**", "**/*"} & set(globs):
        return []
    return globs or (None if name.endswith((".mdc", ".instructions.md")) or _ON_REQUEST.search(header) else [])
