"""Writes that no request should wait for, such as counting a delivery."""

import logging
import threading
from collections.abc import Callable

from kenning.store.database import Connection, Database

Task = Callable[[Connection], object]

MAX_WAITING = 20_000
_GATHER_SECONDS = 0.25  # Each transaction waits for the disk, and empties the page cache of every reader.
log = logging.getLogger(__name__)


class Deferred:
    """Runs tasks soon, many to a transaction. They are bookkeeping: a crash or a full disk may lose some."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tasks: list[Task] = []
        self._changed = threading.Condition()
        self._running = self._is_due = False

    def add(self, task: Task, *, may_wait: bool = False) -> None:
        """One that `may_wait` is held for a moment, so that it shares its transaction with others."""
        with self._changed:
            if not may_wait:
                self._hurry()
            if len(self._tasks) < MAX_WAITING:
                self._tasks.append(task)
            if not self._running:
                self._running = True
                threading.Thread(target=self._drain, name="deferred", daemon=True).start()

    def waiting(self) -> list[Task]:
        with self._changed:
            return list(self._tasks)

    def flush(self, timeout: float = 30) -> None:
        with self._changed:
            if self._running:
                self._hurry()
            self._changed.wait_for(lambda: not self._running, timeout)

    def catch_up(self) -> None:
        """For a request that is about to write. If the database is locked, it waits and is refused like any writer."""
        if self._running:
            with self._database.writing():
                pass
            self.flush()

    def _hurry(self) -> None:
        """Until nothing waits any more."""
        self._is_due = True
        self._changed.notify_all()

    def _drain(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_due, _GATHER_SECONDS)
            tasks = self.waiting()
            try:
                with self._database.writing():
                    for task in tasks:
                        self._run(task)
            except Exception:
                log.exception("Could not write %d deferred tasks", len(tasks))
            with self._changed:
                del self._tasks[: len(tasks)]
                if not self._tasks:
                    self._running = self._is_due = False
                    self._changed.notify_all()
                    return

    def _run(self, task: Task) -> None:
        try:
            with self._database.writing() as db:
                task(db)
        except Exception:
            log.exception("A deferred task failed")
