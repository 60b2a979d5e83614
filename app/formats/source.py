"""The file or folder that is being imported. Each way of looking at it is worked out once."""

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from kenning.documents import privacy
from kenning.documents.reading import (
    MAX_BYTES,
    EncodingError,
    LimitError,
    OversizeError,
    ReadError,
    decode,
    load_json,
    load_yaml,
    walk,
)
from kenning.formats import instruction_files
from kenning.formats.batch import Batch
from kenning.formats.records import MAX_ROWS, Lines, Record, check_count
from kenning.text import markdown
from kenning.text.line_ends import plain_lines

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
_DATA_SUFFIXES = (".json", ".yaml", ".yml")


@dataclass
class Source:
    path: Path
    mapping: Path | None = None
    encoding: str | None = None  # of the files that are not UTF-8
    _sizes: dict[object, int] = field(default_factory=dict)
    _total: int = 0

    @cached_property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def files(self) -> dict[str, Path | ReadError]:
        if self.path.is_dir():
            return dict(walk(self.path, instruction_files.HIDDEN))
        return {self.path.name: self.path}

    @cached_property
    def notes(self) -> list[str]:
        return [
            name
            for name in self.files
            if name.lower().endswith(MARKDOWN_SUFFIXES) and not any(part.startswith(".") for part in name.split("/"))
        ]

    def file(self, name: str) -> Path:
        found = self.files.get(name, ReadError(f"{name} is missing"))
        if isinstance(found, ReadError):
            raise found
        return found

    def count(self, part: object, size: int) -> None:
        """All that is read stays in memory, so the limit is on the sum."""
        self._total += size - self._sizes.get(part, 0)
        self._sizes[part] = size
        if self._total > MAX_BYTES:
            raise OversizeError(f"it holds more than {MAX_BYTES // 2**20} MB of text; split it, and import each part")

    def read_bytes(self, file: str | Path) -> bytes:
        path = self.file(file) if isinstance(file, str) else file
        try:
            self.count(path, path.stat().st_size)
            return path.read_bytes()
        except OSError as error:
            raise ReadError(f"cannot read {path.name}: {error.strerror}") from error

    def read(self, file: str | Path) -> str:
        """The text of one of `files`, or of any path, with every line ending in a line feed."""
        data = self.read_bytes(file)
        try:
            text = decode(data)
        except EncodingError as error:
            if not self.encoding:
                raise ReadError(f"{error}, or name its encoding, as in --encoding cp1252") from error
            text = decode(data, self.encoding)
        text, name = plain_lines(text), Path(file).name
        is_markdown = name.lower().endswith((*MARKDOWN_SUFFIXES, ".mdc")) or instruction_files.is_one(name)
        if is_markdown and text.count("\n") > MAX_ROWS:  # parsed, a short line takes up to a kilobyte
            raise LimitError(f"it has more than {MAX_ROWS:,} lines; split it")
        return text

    def each(self, names: Iterable[str], batch: Batch, read: Callable[[str, str], None]) -> None:
        """Give `read` each file's name and text. A fault costs only that file, and a private one stays personal."""
        for name in names:
            with batch.row(name):
                text = self.read(name)
                with batch.personal_if(privacy.in_path(name) or privacy.in_text(text)):
                    read(name, text)

    @cached_property
    def is_database(self) -> bool:
        if not self.path.is_file():
            return False
        with self.path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"

    @cached_property
    def text(self) -> str:
        if self.path.is_dir():
            raise ReadError("this format is one file, not a folder; name the file")
        if self.path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
            raise ReadError("this is a workbook; save the sheet as CSV")
        text = self.read(self.path)
        # Data that was copied from a chat or a page often keeps its code fence.
        fences = markdown.fences(text) if text.startswith("```") and not self.notes else []
        return f"\n{fences[0].text}" if fences and not text[fences[0].stop :].strip() else text

    @cached_property
    def data(self) -> Any:
        """The file as JSON, JSON Lines or YAML, or None if it is none of them."""
        suffix = self.path.suffix.lower()
        if self.path.is_dir() or self.is_database or suffix in (*MARKDOWN_SUFFIXES, ".mdc", ".csv", ".tsv"):
            return None
        if suffix in (".yaml", ".yml"):
            if (value := load_yaml(self.text)) is None:
                raise ReadError("the file is empty")
            return value
        if suffix in (".json", ".jsonl", ".ndjson", ".af") or self.text.lstrip().startswith(("{", "[", '"{')):
            return _json_or_lines(self.text, one_per_line=suffix in (".jsonl", ".ndjson"))
        return None

    @cached_property
    def top(self) -> Record:
        """The file's outermost object, which is empty if the file holds something else."""
        return Record(self.data if isinstance(self.data, dict) and not isinstance(self.data, Lines) else {})

    @property
    def is_private(self) -> bool:
        """Whether a file of data says so of all its rows."""
        return self.path.suffix.lower() in _DATA_SUFFIXES and privacy.in_values(self.top.raw)

    def rows(self, *keys: str) -> list[Any] | Lines:
        """The file's rows: all of it, or the list under one of `keys`."""
        if isinstance(self.data, list | Lines):
            return self.data
        found = self.top.get(*keys)
        if isinstance(found, list):
            return found
        return [self.data] if self.top.raw else []

    def first_rows(self, *keys: str) -> list[Record]:
        rows = self.rows(*keys)
        values = list(rows.values()) if isinstance(rows, Lines) else rows
        return [Record(value) for value in values[:20] if isinstance(value, dict)]

    def table(self, name: str) -> list[dict[str, Any]]:
        """Every row of a table of the SQLite file, without binary columns. A missing table is empty."""
        if name not in self.tables:
            return []
        return self._query(f'SELECT * FROM "{name}"')

    @cached_property
    def tables(self) -> set[str]:
        if not self.is_database:
            return set()
        return {row["name"] for row in self._query("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def _query(self, sql: str) -> list[dict[str, Any]]:
        # Read-only mode would leave -wal and -shm files beside a database that nobody has open.
        mode = "mode=ro" if Path(f"{self.path}-wal").exists() else "immutable=1"
        try:
            with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?{mode}", uri=True)) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda data: data.decode(errors="replace")
                rows: list[dict[str, Any]] = []
                size = 0
                for row in database.execute(sql):
                    rows.append({key: value for key, value in dict(row).items() if not isinstance(value, bytes)})
                    size += sum(len(str(value)) for value in rows[-1].values())
                    self.count(sql, size)
                    check_count(len(rows))
                return rows
        except sqlite3.Error as error:
            raise ReadError(f"cannot read the database: {error}") from error


@dataclass(frozen=True)
class Format:
    """A module of this package offers an import format by listing one of these in its `FORMATS`."""

    name: str  # for --from
    order: int  # of those that recognise a source, the lowest reads it. Any Markdown is at 900, any other file at 1000
    recognises: Callable[[Source], bool]
    read: Callable[[Source, Batch], None]


def _json_or_lines(text: str, one_per_line: bool) -> Any:
    if not text or text.isspace():
        raise ReadError("the file is empty")
    try:
        value = load_json(text)
    except OversizeError:
        raise
    except ReadError:
        if not one_per_line and not isinstance(_parsed(text.lstrip().partition("\n")[0]), dict):
            raise
        check_count(text.count("\n"))
        return Lines({number: _parsed(line) for number, line in enumerate(text.split("\n"), 1) if line.strip()})
    # Letta has written files that are encoded twice.
    return load_json(value) if isinstance(value, str) else value


def _parsed(line: str) -> Any:
    try:
        return load_json(line.strip().removesuffix(","))
    except ReadError as error:
        return ReadError(str(error).replace("line 1, ", ""))
