"""What a hook does at each of its events: start, prompt, action, acted, failed and stop."""

import os
import time
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from kenning.client import backlog, hurried, last_brief, last_turn, loaded, markers, sparing, transcripts, triggers
from kenning.client.contract import Contract, Payload, Transcript, dig
from kenning.client.conversation import Conversation, Turn
from kenning.client.errors import KenningError
from kenning.client.http import Client
from kenning.client.paths import as_path
from kenning.client.state import SessionState
from kenning.client.switch import invitation, is_unwired, surprise, why_off
from kenning.client.typed import own_words
from kenning.client.whereabouts import Whereabouts

MAX_OUTPUT = 9_000  # Several agents mangle anything near 10,000 characters.


class Hook:
    """One run of a hook. `respond` makes what the agent waits for; `archive` is the work that can follow it."""

    def __init__(
        self, agent: str, contract: Contract, event: str, payload: Payload, deadline: float, is_committed: bool = False
    ) -> None:
        """`is_committed`: the hook came with the repository, so its running says nothing of what the user wants."""
        self.contract = contract
        self.event = event
        self.payload = payload
        self.deadline = deadline
        shell = as_path(self.field(contract.folder)) or str(Path.cwd())
        # An agent that names no session gets one per folder and day.
        session = self.field(contract.session) or f"{agent}-{Path(shell).name}-{time.strftime('%Y-%m-%d')}"
        self.session = session[-200:]
        self.state = SessionState(agent, session)
        self.client = Client.from_home()
        begins = event == "start" and self.field("source") != "compact"
        self.where = Whereabouts(self.state, self.client, shell, self.field(contract.session_folder), begins)
        self.folder, self.project = self.where.folder, self.where.project
        self.conversation = Conversation(self.client, agent, self.session, self.project)
        self.is_action = event in ("action", "acted", "failed")
        self.silence = self.where.silence or (None if self.is_action else self.where.why_shell_is_private())
        self._invitation = None
        if is_committed and is_unwired(agent):
            self.silence = "`kenning uninstall` took Kenning out of this agent."
        elif is_committed and not why_off(self.folder):
            self._invitation = invitation(self.client, self.project)
            self.silence = self.silence or self._invitation
        self.starts_session = event == "start"
        self.is_blocked = False
        self._asked_for_brief = False

    def field(self, paths: str) -> str:
        values = (os.environ.get(path[1:]) if path[:1] == "$" else dig(self.payload, path) for path in paths.split("|"))
        return next((value for value in values if value and isinstance(value, str)), "")

    def time_left(self) -> float:
        return max(0.01, self.deadline - time.monotonic())

    def notice(self) -> str:
        """What the user should hear, once in a session."""
        if self.event not in ("start", "prompt"):
            return ""
        said = surprise(self.client, self.folder, self.project, self.where.moved_to) or self._invitation
        return f"Kenning: {said}" if said and self.state.take("notice") else ""

    def respond(self, has_lessons: Callable[[], str | None]) -> str:
        """The text for the agent's context."""
        if self.is_action:
            return self._with_action()
        # Not archived: what a resumed session said before Kenning was there, and the rest of a turn begun while off.
        is_new_to_us = self.field("source") in ("resume", "fork") and self.state.get("bookmark", [int]) is None
        if is_new_to_us and not self._transcript_path:  # A fork's is written later, with all that it inherits.
            self.state.put("since", time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime()))
        if is_new_to_us or self._was_silent():
            self._skip_transcript()
            if self.event != "stop" and self._was_silent():
                self.state.put("was-silent", False)
        if self.event == "start":
            if self.contract.last_turn:
                last_turn.expect_first(self.state)
            if self.contract.brief != "at start":
                return ""
            text = self._brief(has_lessons)
            self.state.drop("has-old-brief")
            return _fit(text)
        if self.event != "prompt":
            return ""
        prompt = self._take_prompt()
        has_old_brief = self.state.get("has-old-brief", bool)
        if self.contract.brief == "at start" and not has_old_brief:
            return _fit(self._inject(prompt))
        brief = None if has_old_brief else self.state.get("brief", str)
        if brief is None:
            self.starts_session = True
            brief = self._brief(has_lessons)
        elif self.contract.brief == "with the first prompt":
            brief = ""
        text = "\n".join(filter(None, [brief, self._inject(prompt)]))
        if self.starts_session:
            # Only now: if the injection fails, the next prompt brings the brief.
            self.state.put("brief", brief if self.contract.brief == "with every prompt" else "")
            self.state.drop("has-old-brief")
        return _fit(text)

    def respond_alone(self, error: KenningError) -> tuple[str, str]:
        """In place of a brief that did not come: the last one, and a notice for the user the first time."""
        is_due = self._asked_for_brief and last_brief.means_away(error)
        if not (is_due and (old := last_brief.recall(self.client, self.conversation.about))):
            return "", ""
        (text, notice), had_it = old, self.state.get("has-old-brief", bool)
        self.state.put("has-old-brief", True)
        needs_it = not had_it or self.event == "start" or self.contract.brief == "with every prompt"
        return _fit(text) if needs_it else "", "" if had_it else notice

    def archive(self) -> None:
        if self.event == "stop" and sparing.is_on(self.client):
            sparing.end_turn(self.state)
        if not self.is_action:
            self.where.remember_clone()
        if self.event == "stop" and not self._was_silent():
            if self._transcript_path:
                self._keep_transcript()
            else:
                self._keep_reply()
            self._note_reply(self.field(self.contract.reply))
            if self.contract.last_turn:
                self._keep_last_turn(self.contract.last_turn)
        if self.contract.tools and (self.event == "start" or self.conversation.triggers_digest):
            triggers.refresh(self.client, self.project, self.conversation.triggers_digest, self.time_left())
        if self.event in ("start", "stop"):
            self.conversation.flush(self.time_left())
        if self.conversation.briefed or self.event == "stop":
            last_brief.renew(self.client, self.conversation.about, self.conversation.briefed, self.time_left())
        if self.contract.tools and self.event == "stop":
            for project in self.where.other_projects():
                triggers.refresh(self.client, project, None, self.time_left())

    def stay_silent(self) -> None:
        """Note that this turn is private, so that a later hook does not archive it from the transcript."""
        if self.event in ("start", "prompt", "stop"):
            is_off = why_off(self.folder) or self.where.why_shell_is_private()  # and not merely unshared so far
            self.state.put("was-off", bool(is_off) or self.state.was_off())
            self.state.put("was-silent", self.event == "prompt")
            self._skip_transcript()
            last_turn.forget(self.state)

    def _was_silent(self) -> bool:
        return bool(self.state.get("was-silent", bool, if_damaged=True))

    def _skip_transcript(self) -> None:
        if path := self._transcript_path:
            self.state.put("bookmark", transcripts.end_of(path))

    def _brief(self, has_lessons: Callable[[], str | None]) -> str:
        reset = self.field("source") in ("compact", "clear")
        if reset:
            self.state.release()
        is_told_at_action = bool(self.contract.tools and self.contract.tools.tells_at)

        def ask() -> str:
            self._note_loaded(anew=True)
            return self.conversation.brief(self.time_left(), reset, has_lessons(), not is_told_at_action)

        self._asked_for_brief = True
        brief = hurried.within(self.time_left(), self.client, ask)
        if not (brief and self.project):
            return brief
        from kenning.client import activity  # Late, because it starts git, which a prompt's hook must not pay for.

        return f"{brief}\n{markers.wrap(activity.describe(self.folder, self.time_left() / 3))}".strip()

    def _with_action(self) -> str:
        if not self.contract.tools:
            return ""
        from kenning.client.acting import Acting  # Late, to keep it out of every prompt's way.

        acting = Acting(self, self.contract.tools, MAX_OUTPUT)
        text = acting.respond()
        self.is_blocked = acting.is_blocked
        return _fit(text)

    def _note_loaded(self, anew: bool) -> None:
        """An agent reads its instruction files as it starts, so what changes in them later does not count."""
        if anew or (found := loaded.of(self.state)) is None:
            loads = self.contract.loads
            found = loaded.survey(self.client, loads, self.folder, self.project, self.time_left() / 3, self.state)
        self.conversation.loaded = found

    def _note_reply(self, reply: str) -> None:
        if reply and not sparing.is_on(self.client):  # The server then takes it from the session's history.
            self.state.put("reply", self.conversation.end_of(reply))

    def _inject(self, prompt: str) -> str:
        reply = self.state.get("reply", str) or ""
        if prompt:
            self.state.drop("reply")
            self._note_loaded(anew=False)
        repeat = not self.contract.keeps_context
        inject = partial(self.conversation.inject, prompt, self.time_left(), repeat, reply, nudge=True)
        if self.contract.prompt is not None:
            return inject()
        # This hook runs before every model call, and only a turn's first call brings a new prompt.
        if prompt:
            self.state.put("injected", "")
            self.state.put("injected", inject())
        return self.state.get("injected", str) or ""

    def _take_prompt(self) -> str:
        """What the person typed. It is kept before the server is asked, so an interrupted turn is archived too."""
        if self.contract.prompt is None:
            return self._keep_transcript()
        prompt = own_words(self.contract.typed(self.field(self.contract.prompt)))
        if self.contract.last_turn:
            last_turn.expect(self.state, has_prompt=bool(self.field(self.contract.prompt)))
        if not self.contract.transcript:
            self.conversation.keep([self._turn("user", prompt)])
        elif not self._transcript_path:
            self.state.put("prompt", self.conversation.outgoing("user", prompt))  # if it gets no transcript
        return prompt

    def _keep_reply(self) -> None:
        if unsent := self.state.get("prompt", str):
            self.conversation.keep([self._turn("user", unsent)])
            self.state.put("prompt", "")
        typed_meanwhile = self._turn("user", own_words(self.field(self.contract.interjection)))
        self.conversation.keep([typed_meanwhile, self._turn("assistant", self.field(self.contract.reply))])

    def _keep_last_turn(self, transcript: Transcript) -> None:
        if not self.field(self.contract.reply):
            path = Path(self.field(transcript.path) or transcript.usual_path(self.payload))
            turns = last_turn.untold(self.state, path, transcript, self.session)
            self.conversation.keep(turns)
            self._note_reply(next((turn.text for turn in reversed(turns) if turn.role == "assistant"), ""))
        last_turn.forget(self.state)

    def _keep_transcript(self) -> str:
        """Spool the transcript's new turns, for at most half the time that is left. Returns the last new prompt."""
        if not (self.contract.transcript and (path := self._transcript_path)):
            return ""
        start = self.state.get("bookmark", [int], if_damaged=[])
        if start == []:  # Reading from the top would archive what was skipped as private.
            self._skip_transcript()
            return ""
        stop_at = time.monotonic() + self.time_left() / 2
        prompt = reply = ""
        source = transcripts.Source(path, self.contract.transcript, self.session, self.state.get("since", str) or "")
        for turns, before, bookmark in transcripts.read(source, start):
            prompt = next((turn.text for turn in reversed(turns) if turn.role == "user"), prompt)
            reply = next((turn.text for turn in reversed(turns) if turn.role == "assistant" and turn.text), reply)
            if turns and self.project and backlog.is_needed(self.client):
                backlog.add(self.conversation, source, before, bookmark)
            else:
                self.conversation.keep(turns)
            self.state.put("bookmark", bookmark)
            if time.monotonic() > stop_at:
                break
        self._note_reply(reply)
        return prompt

    def _turn(self, role: str, text: str) -> Turn:
        return Turn(role, text, self.field(self.contract.turn_key) or None)

    @cached_property
    def _transcript_path(self) -> Path | None:
        if not (transcript := self.contract.transcript):
            return None
        name = self.field(transcript.path) or transcript.usual_path(self.payload)
        path = Path(name).expanduser()
        if name and self.event == "stop" and transcript.stop_mark:
            transcripts.wait_for(path, transcript.stop_mark, self.time_left() / 2)
        return path if name and path.is_file() else None


def _fit(text: str) -> str:
    if len(text) <= MAX_OUTPUT:
        return text
    kept = text[: MAX_OUTPUT - len(markers.CLOSE) - 1]
    whole_lines = kept.rpartition("\n")[0]
    return f"{whole_lines if len(whole_lines) > MAX_OUTPUT // 2 else kept}\n{markers.CLOSE}"
