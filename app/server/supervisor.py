"""Keeps the jobs' process running. One worker at a time does this, and another takes over if that one dies."""

import json
import logging
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
from filelock import FileLock

from kenning.core import Core
from kenning.server import jobs
from kenning.store import failures, keys
from kenning.store.failures import Cause

COMMAND = [sys.executable, "-P", "-c", f"import {jobs.__name__} as jobs; jobs.main()"]
# Beyond what a worker takes, which holds the same model and catalogue.
EXTRA_BYTES = min(2 * 2**30, psutil.virtual_memory().total // 4)

_LOOK_SECONDS = 0.2
_LONGEST_PAUSE = 60
log = logging.getLogger(__name__)


def start(core: Core, stop: threading.Event, environment: dict[str, str] | None = None) -> None:
    threading.Thread(target=_lead, args=(core, stop, environment), name="supervisor", daemon=True).start()


def _lead(core: Core, stop: threading.Event, environment: dict[str, str] | None) -> None:
    pause = 0.0
    while not stop.wait(pause):
        started, has_suspects = time.monotonic(), False
        try:
            jobs.folder(core.settings).mkdir(exist_ok=True)
            with FileLock(jobs.folder(core.settings) / "lock").acquire(poll_interval=0.5):
                has_suspects = not stop.is_set() and _supervise(core, stop, environment)
        except Exception:
            log.exception("The jobs could not be run")
        is_looping = not has_suspects and time.monotonic() - started < _LONGEST_PAUSE
        pause = min(2 * pause + 1, _LONGEST_PAUSE) if is_looping else 0


def _supervise(core: Core, stop: threading.Event, environment: dict[str, str] | None) -> bool:
    """Runs one process to its end. Returns whether that end is held against any items."""
    under_way: dict[str, list[int]] = {}
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdin

        def listen() -> None:
            nonlocal under_way
            for line in process.stdout or ():
                if line.endswith(b"\n"):
                    under_way = json.loads(line)

        listener = threading.Thread(target=listen, name="job-reports", daemon=True)
        listener.start()
        try:
            # The pipe stays open: its end tells the process that this one is gone.
            process.stdin.write(pickle.dumps((core.settings, keys.held)))
            process.stdin.flush()
            cause = _watch(process, stop)
        finally:
            process.kill()
        listener.join()
    if cause is None:
        return False
    log.error(
        "The jobs' process ended (%s, status %d) while working on: %s. It is started again.",
        cause,
        process.returncode,
        ", ".join(f"{task} {items[:10]}" for task, items in under_way.items()) or "no item",
    )
    with core.database.writing() as db:
        for task, items in under_way.items():
            failures.add(db, task, items, cause)
    return bool(under_way)


def _watch(process: "subprocess.Popen[bytes]", stop: threading.Event) -> Cause | None:
    """Returns when the process has ended or must end, with the cause unless it was told to stop."""
    while process.poll() is None:
        if stop.wait(_LOOK_SECONDS):
            return None
        with suppress(psutil.NoSuchProcess):
            if _bytes_of(process.pid) > _bytes_of(None) + EXTRA_BYTES:
                return "memory"
    if process.returncode in (0, -signal.SIGTERM, -signal.SIGINT):
        return None
    return "hang" if process.returncode == jobs.HUNG else "crash"


def _bytes_of(pid: int | None) -> int:
    memory = psutil.Process(pid).memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))  # libraries are mapped, and that costs nothing
