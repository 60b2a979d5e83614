"""How an agent talks to its hooks, as data. The defaults are the shape that most agents share."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

from kenning.client.conversation import Turn

Payload = dict[str, Any]
# What a hook prints is made from a moment, a text and a notice. The moments are the events (start, prompt, stop,
# action: before a tool runs, acted: after it, failed: in place of that, for an agent that tells the two apart), and
# "blocked" for an action that is denied with the text as the reason.
Output = Callable[[str, str, str], str]
NATIVE_NAMES = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "action": "PreToolUse",
    "acted": "PostToolUse",
    "failed": "PostToolUseFailure",
}


def nested_output(event: str, text: str, notice: str, names: dict[str, str] = NATIVE_NAMES) -> str:
    output: Payload = {"systemMessage": notice} if notice else {}
    if event == "blocked":
        output["hookSpecificOutput"] = {"hookEventName": names["action"], **denial(text)}
    elif text:
        output["hookSpecificOutput"] = {"hookEventName": names[event], "additionalContext": text}
    return json.dumps(output) if output else ""


def denial(reason: str) -> Payload:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def plain_output(event: str, text: str, notice: str) -> str:
    return text


def output_under(key: str, blocked: Callable[[str], Payload]) -> Output:
    return lambda event, text, notice: json.dumps(blocked(text) if event == "blocked" else {key: text}) if text else ""


class Tools(NamedTuple):
    """The tools whose calls bring memories."""

    names: tuple[str, ...]  # those that edit a file or run a command, and so can set off a lesson
    name: str = "tool_name"
    arguments: str = "tool_input"
    tells_at: Literal["action", "acted"] | None = "action"  # the event whose text reaches the model
    reads: tuple[str, ...] = ()
    mcp: str = ""  # what the names of MCP tools hold
    mcp_at: Literal["acted"] | None = None  # where that is not `tells_at`
    has_failed_event: bool = False
    failure: Callable[[Payload], str] | None = None  # the error in a payload of `acted`, if the call failed

    @property
    def pattern(self) -> str:
        return "|".join(filter(None, [*self.names, *self.reads, self.mcp and f".*{self.mcp}.*"]))


class Loads(NamedTuple):
    """The instruction files that an agent reads by itself. Of `a|b`, it takes the first that exists."""

    names: tuple[str, ...] = ("AGENTS.md",)  # in each folder from the session's own up to `up_to`
    up_to: Literal["folder", "repository", "parent", "top"] = "repository"  # `parent` is the repository's
    fallback: tuple[str, ...] = ()  # where none of those folders has one of `names`
    own: tuple[str, ...] = ("AGENTS.md",)  # in its settings folder
    imports: bool = False  # whether it follows `@path`
    no_imports_in: str = ""  # a file's name
    nested: bool = False  # whether it loads a folder's files, and rules with globs, when it opens a file there
    most_bytes: int = 1_000_000
    excluded: tuple[str, ...] = ()  # globs of whole paths
    # What its settings change, given their folder and the repository's root.
    configured: Callable[["Loads", Path, Path], "Loads"] | None = None
    settings: str = "~"  # filled in from the adapter


class Transcript(NamedTuple):
    path: str  # where the payload names the file
    may_be_turn: Callable[[bytes], bool]  # a quick look at a line, so that most need no parsing
    turn: Callable[[Payload], Turn | None]
    usual_path: Callable[[Payload], str] = lambda payload: ""  # for the events whose payload does not name it
    stop_mark: bytes = b""  # for one that is written with a delay: what its last line holds once a turn is all there
    session: str = ""  # where a line names the session that it was said in


class Contract(NamedTuple):
    """Fields of the payload are dotted paths; `a|b` tries both, and `$NAME` reads the environment."""

    session: str = "session_id"
    folder: str = "cwd"  # the shell's, which may wander
    session_folder: str = ""  # the one that the session began in
    prompt: str | None = "prompt"  # None: only the transcript has it
    reply: str = "last_assistant_message"
    interjection: str = ""  # at a stop: what the user typed during the turn, if no prompt hook saw it
    turn_key: str = ""
    transcript: Transcript | None = None
    last_turn: Transcript | None = None  # in place of that: read only at a stop whose payload has no reply
    typed: Callable[[str], str] = str  # the part of a prompt that a person typed, beyond what `own_words` knows
    ignores: Callable[[Payload], bool] = lambda payload: False
    brief: Literal["at start", "with the first prompt", "with every prompt"] = "at start"
    keeps_context: bool = True  # whether injected text is still there on the next turn
    tools: Tools | None = None
    loads: Loads = Loads()
    output: Output = nested_output
    # For an agent that ignores what hooks print. It is given the event, session, project and text.
    hand_over: Callable[[str, str, str | None, str], None] | None = None


def dig(value: Any, path: str) -> Any:
    """The value at a dotted path, or None. A number picks from a list."""
    for step in path.split("."):
        if isinstance(value, list) and step.isdigit() and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, dict):
            value = value.get(step)
        else:
            return None
    return value


def failed_if(sign: re.Pattern[str], path: str) -> Callable[[Payload], str]:
    """For an agent that shows a failure only in the result's words."""

    def failure(payload: Payload) -> str:
        result = text_in(dig(payload, path))
        return result if sign.search(result) else ""

    return failure


def text_in(content: Any) -> str:
    """The words of a message whose content is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n\n".join(text_in(dig(block, "text")) for block in content if dig(block, "type") == "text")
    return content if isinstance(content, str) else ""
