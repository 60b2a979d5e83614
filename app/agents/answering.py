"""Runs one hook for an agent. All but the runner is imported late, to keep it out of every prompt's way."""

import os
import time
import zlib
from functools import partial

from kenning.agents import adapter, relay
from kenning.client import backlog, config, runner
from kenning.client.hook import Hook
from kenning.client.state import forget_old_sessions


def answer(name: str, event: str, started: float, origin: str) -> None:
    """`origin` is "repository" or "plugin" for hooks other than the user's own, which come first."""
    described = adapter.load(name)
    if not origin:
        runner.run(name, described.contract, event, started, partial(_has_lessons, name), partial(_tend, name))
    is_borrowed = name == "claude-code" and not os.environ.get("CLAUDECODE")  # Other agents read its files too.
    if not (is_borrowed or adapter.has_own_hooks(described)):
        runner.run(name, described.contract, event, started, lambda: None, partial(_tend, name, repairs=False), origin)


def _has_lessons(name: str) -> str | None:
    from kenning.agents.installation import Installation

    return Installation().lessons_digest_of(name)


def _tend(name: str, hook: Hook, repairs: bool = True) -> None:
    """The work that follows the answer. Only the user's own hooks repair: others would then yield in mid-session."""
    if hook.is_action and relay.unanswered:
        _start_resident(name, hook, relay.unanswered)
    if hook.starts_session:
        _refresh(name, hook, repairs)
        forget_old_sessions(name)
    if hook.starts_session or hook.event == "stop":
        from kenning.agents import own_files

        backlog.send(hook.client, adapter.transcript_of, hook.deadline - hook.time_left() / 2)
        own_files.keep(name, hook)
    if hook.starts_session:
        from kenning.agents import documents

        documents.follow(hook)
        _send_owners(hook)


def _start_resident(name: str, hook: Hook, surroundings: bytes) -> None:
    """Only for surroundings that come again, and at most once a minute: an agent may end it, or vary its variables."""
    key = f"surroundings-{zlib.crc32(surroundings):08x}"
    is_wanted = config.load().get("resident", True) and not hook.state.take(key)
    if is_wanted and hook.state.take(f"resident-{time.time() // 60:.0f}"):
        from kenning.agents import resident

        resident.start(name, surroundings)


def _send_owners(hook: Hook) -> None:
    from kenning.client import codeowners
    from kenning.client.project import project_root

    if hook.project and (root := project_root(hook.folder)):
        codeowners.send_if_changed(hook.client, hook.project, root, hook.time_left())


def _refresh(name: str, hook: Hook, repairs: bool) -> None:
    from kenning.agents.installation import Installation

    installation = Installation()
    if not installation.agents:
        return
    if hook.conversation.lessons_digest not in (None, installation.lessons["digest"]):
        installation.lessons = hook.client.call("GET", "/lessons", timeout=hook.time_left())
        installation.refresh_sections()
    if repairs and (profile := installation.profile_in_use(name)) in installation.agents:
        for change in installation.apply(installation.plan([profile])):
            runner.log(f"repair of {change.file}: {change.error or 'done'}")
