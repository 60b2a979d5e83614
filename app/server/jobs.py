"""Background work. It has a process of its own, so that no hang, crash or hunger for memory reaches a request."""

import faulthandler
import json
import logging
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from kenning.accounts import single_sign_on
from kenning.backups import background as backups
from kenning.brains.sync import personal
from kenning.brains.sync import running as git_sync
from kenning.core import Core
from kenning.delivery import context
from kenning.digests import sending as digests
from kenning.errors import Refusal
from kenning.learning import distil
from kenning.memory import counting, history, lifecycle
from kenning.server import logs
from kenning.settings import Settings
from kenning.store import attempts, keys
from kenning.triage import grouping

log = logging.getLogger(__name__)

HUNG = 1  # the status with which faulthandler ends a process
STALL_SECONDS = 20  # less than a writer waits, in case the job holds the database too
_WRITING_SECONDS = 60
_WHOLE_SECONDS = 1800
# A job with at least this interval remembers its last run across restarts.
_REMEMBERED_SECONDS = 60


@dataclass(frozen=True)
class Job:
    name: str
    seconds: float
    run: Callable[[Core], bool | None]  # True means that more is due now
    starts_late: bool = False  # its very first run waits an interval


def _whole(name: str, seconds: float, run: Callable[[Core], bool | None]) -> Job:
    """A job with no items of its own is set aside as a whole."""
    return Job(name, seconds, lambda core: attempts.run(core.database, name, [0], lambda _: run(core), _WHOLE_SECONDS))


JOBS = [
    Job("git-sync", 5, git_sync.sync_due),
    Job("git-mirror", 5, personal.mirror_due),
    Job("embed", 0.25, lambda core: core.engine.embed_waiting()),
    Job("group", 1, grouping.group_new),
    Job("distil", 15, distil.distil_due),
    Job("backup", 3600, backups.hourly, starts_late=True),
    Job("scrub", 5, lambda core: core.database.finish_scrub()),
    _whole("digest", 600, digests.send_due),
    _whole("lapse", 3600, lifecycle.lapse),
    _whole("expire-history", 3600, history.expire),
    _whole("expire-receipts", 24 * 3600, counting.expire),
    _whole("expire-roles", 3600, single_sign_on.end_unconfirmed_roles),
    _whole("expire-sessions", 600, context.expire),
]


def folder(settings: Settings) -> Path:
    return settings.home / "jobs"


def running(settings: Settings) -> FileLock:
    """The jobs' process holds this for as long as it lives."""
    return FileLock(folder(settings) / "running")


def main() -> None:
    """Reads settings and keys from standard input, and ends when that does. Standard output says what is under way."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    settings, held = pickle.load(sys.stdin.buffer)
    keys.held.update(held)
    core = Core(settings)
    logs.configure(core.settings)
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # what a library prints must not pass for a report
    attempts.watchers.append(lambda now: print(json.dumps({each.task: each.items for each in now}), file=reports))
    with suppress(OSError):  # if Linux has to end a process for memory, then this one
        Path("/proc/self/oom_score_adj").write_text("1000")
    faulthandler.enable()
    threading.Thread(target=_end_with_input, name="input").start()
    with running(core.settings):  # the process of a worker that died may not have noticed yet
        _postpone_end()  # first, as a job may hold the interpreter lock from its start
        for job in JOBS:
            threading.Thread(target=_repeat, args=(core, job), name=job.name).start()
        _end_when_hung(core)


def _end_with_input() -> None:
    os.read(0, 1)
    os._exit(0)  # every job can be cut short at any point


def _postpone_end() -> None:
    """This timer needs no interpreter lock, so it fires when a job holds that and nothing else can run."""
    faulthandler.dump_traceback_later(STALL_SECONDS, exit=True)


def _end_when_hung(core: Core) -> None:
    while all(time.monotonic() < each.deadline for each in attempts.under_way[:]):
        if attempts.under_way and core.database.writing_for() > _WRITING_SECONDS:
            break
        _postpone_end()
        time.sleep(1)
    faulthandler.dump_traceback()
    os._exit(HUNG)


def _repeat(core: Core, job: Job) -> None:
    last_run = folder(core.settings) / job.name
    if job.starts_late and not last_run.exists():
        with suppress(OSError):
            last_run.touch()
    wait = min(last_run.stat().st_mtime + job.seconds - time.time(), job.seconds) if last_run.exists() else 0
    while True:
        time.sleep(max(wait, 0))
        try:
            wait = 0 if job.run(core) else job.seconds
            if wait >= _REMEMBERED_SECONDS:
                last_run.touch()
        except Exception as error:
            if isinstance(error, Refusal):
                log.error("The job %s failed. %s", job.name, error)
            else:
                log.exception("The job %s failed", job.name)
            wait = min(max(job.seconds, 5), 300)
