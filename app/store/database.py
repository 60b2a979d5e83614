"""Connections and transactions."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import sqlite_vec

from kenning.client import last_brief
from kenning.errors import DiskFull, Refusal, Unavailable
from kenning.store import keys, wal
from kenning.store.driver import sqlite3

Connection = sqlite3.Connection
Row = sqlite3.Row
Fault = sqlite3.Error

BUSY_SECONDS = 30
MAX_WAITING_WRITERS = 400  # each takes a thread; further ones are refused at once
_SCRUB_MILLISECONDS = 1000  # how long readers may hold up the emptying of the log, and with it every writer
_DECRYPTED_KILOBYTES = 32_000  # for each connection, at most; a page that is read again must be decrypted again
_LOG_PAGES, _BULK_LOG_PAGES = 1000, 10_000  # a commit that leaves more in the log copies them into the database
IN_LIST = "in (select value from json_each(?))"

# Called before a writer begins to wait, so that the server can take on another request meanwhile.
step_aside: ContextVar[Callable[[], None]] = ContextVar("step_aside", default=lambda: None)


class Damaged(Refusal):
    status, code = 500, "damaged"


@contextmanager
def explaining_faults(path: Path) -> Iterator[None]:
    """Turns the faults of the file and its disk into refusals that say what to do."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        said = str(error)
        if "disk is full" in said or "disk I/O error" in said:
            raise DiskFull("The server's disk is full or failing. Nothing was written.") from error
        if "database is locked" in said:
            raise _busy() from error
        if "is malformed" in said or "not a database" in said or "malformed database" in said:
            if "not a database" in said and path not in keys.held and keys.salt_in(path):
                raise keys.locked(path.name) from error
            raise Damaged(
                "%(name)s is damaged. `kenning backup list` shows what can be restored.", name=path.name
            ) from error
        if "unable to open" in said or ("readonly database" in said and not os.access(path, os.W_OK)):
            raise Unavailable(
                "The server's account cannot open or write %(name)s.", "no_database", name=path.name
            ) from error
        raise


def _busy() -> Unavailable:
    return Unavailable("The database is busy. Nothing was written; try again.", "busy")


def as_list(values: Iterable[object]) -> str:
    """The parameter for `IN_LIST`, which takes any number of values."""
    return json.dumps(list(values))


def connect(path: Path, *, writable: bool) -> Connection:
    """The file is not mapped into memory: after any write, each reader would drop its map and fault it in anew."""
    db = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode={'rwc' if writable else 'ro'}",
        uri=True,
        timeout=BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    if key := keys.held.get(path):
        db.execute(f'pragma key = "{key.raw}"')
        db.execute(f"pragma cache_size = -{_DECRYPTED_KILOBYTES}")
    db.row_factory = sqlite3.Row
    db.enable_load_extension(True)
    sqlite_vec.load(db)
    db.enable_load_extension(False)
    if writable:
        db.execute("pragma journal_mode = wal")
        db.execute("pragma synchronous = full")  # an acknowledged write survives a power cut
        db.execute("pragma foreign_keys = on")
        db.execute("pragma secure_delete = on")
        db.execute("pragma journal_size_limit = 64000000")
    return db


def _empty_log(db: Connection, milliseconds: int) -> bool:
    db.execute(f"pragma busy_timeout = {milliseconds}")
    return not db.execute("pragma wal_checkpoint(truncate)").fetchone()[0]


def postpone_checkpoint(db: Connection) -> None:
    """Call it in one of a run of large transactions. Each of them changes much the same pages of the indexes."""
    db.execute(f"pragma wal_autocheckpoint = {_BULK_LOG_PAGES}")


def times_rewritten(db: Connection) -> int:
    """Grows with every scrub, as SQLite counts a vacuum as a change of the schema."""
    return int(db.execute("pragma schema_version").fetchone()[0])


def _unscrubbed(db: Connection) -> str | None:
    """The last generation of the log that may hold erased bytes."""
    row = db.execute("select value from state where key = 'unscrubbed'").fetchone()
    return row[0] if row else None


class Database:
    """One process's connections: a single writer, and a pool of read-only ones."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer: Connection | None = None
        self._write_lock = threading.Lock()
        self._waiting_room = threading.Semaphore(MAX_WAITING_WRITERS)
        self._writing_since: float | None = None
        self._readers: list[Connection] = []
        self._thread = threading.local()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent, read-only view. Inside another `reading` or a `writing`, it is that one's connection."""
        if current := getattr(self._thread, "writer", None) or getattr(self._thread, "reader", None):
            yield current
            return
        with explaining_faults(self.path):
            try:
                db = self._readers.pop()
            except IndexError:
                db = connect(self.path, writable=False)
            self._thread.reader = db
            try:
                db.execute("begin")
                yield db
            finally:
                self._thread.reader = None
                db.rollback()
                self._readers.append(db)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All or nothing. Inside another `writing` it is a savepoint, so a refusal undoes only its own part."""
        if db := getattr(self._thread, "writer", None):
            db.execute("savepoint part")
            try:
                yield db
            except BaseException:
                if db.in_transaction:
                    db.execute("rollback to part")
                raise
            finally:
                if db.in_transaction:
                    db.execute("release part")
            return
        with self._exclusive() as db:
            self._thread.writer = db
            try:
                db.execute("begin immediate")
                yield db
                db.commit()
            finally:
                self._thread.writer = None
                db.rollback()

    def scrub(self) -> None:
        """Leaves no byte of deleted rows in the files. It rewrites the database, and writers wait meanwhile.

        A long read, such as a backup's or Litestream's, keeps the old pages. `finish_scrub` then sees to them.
        """
        last_brief.forget(self.path.parent)  # Hooks on the server's own machine keep theirs beside it.
        with self._exclusive() as db:
            if self.path not in keys.held:  # or the whole copy is made in memory, as an encrypted one must be
                db.execute("pragma temp_store = file")
            try:
                # secure_delete zeroes a deleted row, but not the copies left behind when its page was split.
                db.execute("vacuum")
            finally:
                db.execute("pragma temp_store = default")
            if _empty_log(db, _SCRUB_MILLISECONDS):
                return
        with self.writing() as db:
            db.execute("insert or replace into state values ('unscrubbed', ?)", (wal.generation(self.path),))

    def finish_scrub(self) -> None:
        """Does what a reader kept `scrub` from doing, if that can be done now."""
        with self.reading() as db:
            if _unscrubbed(db) is None:
                return
        with self._exclusive() as db:
            _empty_log(db, _SCRUB_MILLISECONDS // 10)
        with self.writing() as db:
            # Litestream never lets the log be emptied. It moves the frames into the database itself, now and then.
            if not (now := wal.generation(self.path)) or now != _unscrubbed(db):
                wal.drop_old_frames(self.path)
                db.execute("delete from state where key = 'unscrubbed'")

    def close(self) -> None:
        """Connections open again when needed. None may cross a fork."""
        with self._write_lock:
            while self._readers:
                self._readers.pop().close()
            if self._writer:
                self._writer.close()
                self._writer = None

    def writing_for(self) -> float:
        """For how many seconds the present writer has had its turn."""
        return time.monotonic() - since if (since := self._writing_since) else 0

    @contextmanager
    def _exclusive(self) -> Iterator[Connection]:
        """The wait for this process's other writers and the wait for other processes share one limit."""
        deadline = time.monotonic() + BUSY_SECONDS
        if not self._write_lock.acquire(blocking=False):
            self._wait_for_turn()
        try:
            self._writing_since = time.monotonic()
            with explaining_faults(self.path):
                self._writer = self._writer or connect(self.path, writable=True)
                self._writer.execute(f"pragma busy_timeout = {max(deadline - time.monotonic(), 0) * 1000:.0f}")
                self._writer.execute(f"pragma wal_autocheckpoint = {_LOG_PAGES}")
                yield self._writer
        finally:
            self._writing_since = None
            self._write_lock.release()

    def _wait_for_turn(self) -> None:
        if not self._waiting_room.acquire(blocking=False):
            raise _busy()
        try:
            step_aside.get()()
            if not self._write_lock.acquire(timeout=BUSY_SECONDS):
                raise _busy()
        finally:
            self._waiting_room.release()
