"""The process around a hook: it exits 0 within one deadline, whatever happens."""

import _thread
import json
import os
import signal
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from kenning.client import config, hurried, last_brief, markers
from kenning.client.contract import Contract
from kenning.client.errors import KenningError, ServerError, TLSFault, Unreachable
from kenning.client.hook import Hook
from kenning.client.paths import home
from kenning.client.state import SessionState

SECONDS = 1.6  # from the launcher's first line, which leaves room for Python's start and exit within 2
MAX_SECONDS = 9.0  # Agents are told to wait for 10.
MAX_PAYLOAD = 32_000_000
MAX_LOG = 1_000_000


def run(
    agent: str,
    contract: Contract,
    event: str,
    started: float,
    has_lessons: Callable[[], str | None],
    afterwards: Callable[[Hook], None],
    origin: str = "",
) -> NoReturn:
    """Answer the event on standard input and end the process. `origin` is "repository", "plugin" or the user's own."""
    try:
        deadline = started + min(config.load().get("hook_seconds", SECONDS), MAX_SECONDS)
        _exit_at(deadline)
        payload = json.loads(sys.stdin.buffer.read(MAX_PAYLOAD))
        hook = None
        if isinstance(payload, dict) and not contract.ignores(payload):
            hook = Hook(agent, contract, event, payload, deadline - 0.1, is_committed=origin == "repository")
        if hook and (not origin or _is_first(agent, hook, origin)):
            _answer(hook, has_lessons)
            if not hook.silence:
                afterwards(hook)
            log(f"{agent} {event}: project {hook.project}, {time.monotonic() - started:.3f} s. {hook.silence or ''}")
    except BaseException as error:
        log(f"{agent} {event} failed: {error!r}")
    finally:
        os._exit(0)


def log(message: str) -> None:
    """With KENNING_DEBUG=1, write to standard error and to hooks.log, since agents tend to hide the former."""
    if os.environ.get("KENNING_DEBUG", "0") in ("", "0"):
        return
    line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {message.strip()}\n"
    path = home() / "hooks.log"
    with suppress(OSError):
        os.write(2, line.encode(errors="replace"))
        with path.open("wb" if path.exists() and path.stat().st_size > MAX_LOG else "ab") as file:
            file.write(line.encode(errors="replace"))


def _is_first(agent: str, hook: Hook, origin: str) -> bool:
    """A repository and a plugin may both bring a hook. The one that first saw this payload answers it, every time."""
    claims = SessionState(agent, f"{hook.session}-events")
    if origin == "plugin":
        claims.take("plugin")
    if hook.silence:  # A repository's hook needs an agreement that the plugin does not, and must not silence that one.
        return origin == "plugin" or not claims.taken("plugin")
    event = f"{zlib.crc32(json.dumps(hook.payload, sort_keys=True).encode()):08x}"
    if claims.take(event):
        claims.put(event, origin)
    return bool(claims.get(event, str) == origin)


def _answer(hook: Hook, has_lessons: Callable[[], str | None]) -> None:
    if hook.silence:
        hook.stay_silent()
        _write(hook, notice=_shown(hook.notice()))
        return
    if hook.contract.hand_over and hook.event == "prompt":
        # If this hook dies, its turn must not read what was handed to another project.
        hook.contract.hand_over(hook.event, hook.session, hook.project, "")
    try:
        text = hook.respond(has_lessons)
    except KenningError as error:
        if isinstance(error, Unreachable):
            hurried.note_away(hook.client)
        text, notice = hook.respond_alone(error)
        _write(hook, text, _report(error) or _shown(notice))
        return
    _write(hook, text, _shown(hook.notice()))
    log(f"gave {len(text)} characters")
    try:
        hook.archive()
    except KenningError as error:
        _report(error)


def _write(hook: Hook, text: str = "", notice: str = "") -> None:
    moment = "blocked" if hook.is_blocked else hook.event
    output = hook.contract.output
    is_unseen = notice and moment in ("start", "prompt") and output(moment, "", notice) == output(moment, "", "")
    if is_unseen and hook.state.take("notice-in-context"):  # This agent can show it only through its model.
        text = f"{markers.wrap(f'Pass this on to the user, and leave the decision to them. {notice}')}\n{text}".strip()
    if hook.contract.hand_over:
        hook.contract.hand_over(moment, hook.session, None if hook.silence else hook.project, text)
    sys.stdout.buffer.write(output(moment, text, notice).encode(errors="replace"))
    sys.stdout.buffer.flush()


def _report(error: KenningError) -> str:
    """Log a failure. The two that only the user can mend also get a line on standard error, which is returned."""
    log(repr(error))
    if isinstance(error, ServerError) and error.status in (401, 403) and error.code != "bad_answer":
        last_brief.forget()
    if isinstance(error, TLSFault):
        notice = f"Kenning: {error}"
    elif isinstance(error, ServerError) and error.status == 401:
        notice = "Kenning: the server rejected this machine's token. Run `kenning doctor`."
    else:
        return ""
    return _shown(notice)


def _shown(notice: str) -> str:
    if notice:
        os.write(2, f"{notice}\n".encode(errors="replace"))
    return notice


def _exit_at(deadline: float) -> None:
    def give_up(*_: object) -> None:
        try:
            log("out of time")
        finally:
            os._exit(0)

    def watch() -> None:
        time.sleep(max(0, deadline - time.monotonic()))
        give_up()

    # The thread ends a call that blocks, such as a name look-up. The signal ends one that holds the interpreter's lock.
    _thread.start_new_thread(watch, ())
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, max(0.001, deadline - time.monotonic()))
