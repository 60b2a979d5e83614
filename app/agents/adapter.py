"""What describes a coding agent, and the kit that its wiring is built from."""

import json
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from kenning.agents.pieces import LAUNCHER, SIGNATURE, Piece
from kenning.client.contract import NATIVE_NAMES, Contract, Tools, Transcript, output_under
from kenning.client.paths import first_set, home

SERVER_NAME = "kenning"
TIMEOUT_SECONDS = 10
_RUNS_HOOK = r"kenning-run\.py\W{1,4}hook"  # The bridge starts from the launcher too.
EVENTS = {"SessionStart": "start", "UserPromptSubmit": "prompt", "Stop": "stop"}
# Shims send the default payload, and are answered with `text` for the model or a reason for being `blocked`.
PLUGIN = Contract(
    turn_key="turn_id", interjection="interjection", output=output_under("text", lambda reason: {"blocked": reason})
)


class Adapter(NamedTuple):
    title: str
    programs: tuple[str, ...]
    folder: str  # its settings; `$A/b|~/c` is the first whose variable is set
    contract: Contract
    wiring: Callable[["Kit"], list[Piece]]
    instructions: str | Callable[[Path], Path | None] | None  # the user's instruction file
    skills: str = "skills"
    section_limit: int = 12_000  # characters of lessons that the instruction file can take
    next_step: str = ""  # what only the user can do
    uses_powershell: bool = False  # to run its hooks on Windows
    hooks_file: str = ""  # where a repository can commit hooks; the user's own are in a file of the same name


def names() -> list[str]:
    modules = (Path(__file__).parent / "adapters").glob("[a-z]*.py")
    return sorted(module.stem.replace("_", "-") for module in modules)


def load(name: str) -> Adapter:
    adapter: Adapter = import_module(f"kenning.agents.adapters.{name.replace('-', '_')}").ADAPTER
    loads = adapter.contract.loads._replace(settings=adapter.folder)
    return adapter._replace(contract=adapter.contract._replace(loads=loads))


def transcript_of(name: str) -> Transcript | None:
    return load(name).contract.transcript if name in names() else None


def settings_folder(adapter: Adapter) -> Path:
    return first_set(adapter.folder)


def has_own_hooks(adapter: Adapter) -> bool:
    """Whether `kenning init` has wired it on this machine. Settings that came as dotfiles lack the launcher."""
    with suppress(OSError):
        settings = (settings_folder(adapter) / Path(adapter.hooks_file).name).read_text("utf-8", "replace")
        return bool(re.search(_RUNS_HOOK, settings)) and (home() / LAUNCHER).exists()
    return False


def setting(path: str, *files: Path) -> list[str]:
    """The texts at a dotted path, in the first of these files of an agent's that has any."""
    from kenning.agents.editors import Document  # Late, as only a session's first hook needs it.

    for file in files:
        with suppress(OSError, ValueError):
            text = file.read_text(encoding="utf-8-sig")
            if path.rpartition(".")[2] in text and (value := Document(file, text).get(tuple(path.split(".")))):
                return [str(each) for each in (value if isinstance(value, list) else [value])]
    return []


def first_existing(*files: Path) -> Path | None:
    return next((file for file in files if file.is_file()), None)


def _python() -> Path:
    """The same name whether Kenning was started as python or python3: some agents distrust a hook that changes."""
    running = Path(sys.executable)
    plain = running.with_name("python")
    return plain if plain.exists() and plain.samefile(running) else running


class Kit:
    """Builds one agent's pieces. Files are named relative to its settings folder."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        python = _python().as_posix()
        launcher = (home() / LAUNCHER).as_posix()
        self.hook_words = [python, "-I", "-S", launcher, "hook", name]
        # The bridge reads the token from Kenning's own folder, so no agent's settings ever hold one.
        self.bridge = [python, "-I", launcher, "mcp", "--agent", name]

    def command(self, event: str, shell: bool = True) -> str:
        words = [*self.hook_words, event]
        if sys.platform == "win32" and load(self.name).uses_powershell:
            return self.powershell_command(event)
        if sys.platform == "win32":  # for cmd and Git's bash alike
            return " ".join(f'"{word}"' if re.search(r"[ '&();^]", word) else word for word in words)
        # Python exits with 2 if the launcher is gone, and for that some agents throw the user's prompt away.
        return shlex.join(words) + (" || true" if shell else "")

    def powershell_command(self, event: str) -> str:
        """Without the `&`, a program's name in quotes is only a string. Curly quotes count as plain ones."""
        doubled = str.maketrans({quote: quote * 2 for quote in "'\u2018\u2019\u201a\u201b"})
        return " ".join(["&", *(f"'{word.translate(doubled)}'" for word in [*self.hook_words, event])])

    def hook(self, file: str, keys: tuple[str, ...], value: dict[str, Any]) -> Piece:
        return Piece("item", "hooks", self.folder / file, keys, value)

    def hook_groups(self, events: Mapping[str, str] = EVENTS, timeout: int = TIMEOUT_SECONDS) -> dict[str, Any]:
        """Hooks in the shape that Claude Code introduced."""
        return {
            native: [{"hooks": [{"type": "command", "command": self.command(event), "timeout": timeout}]}]
            for native, event in events.items()
        }

    def hooks(self, file: str, events: Mapping[str, str] = EVENTS, timeout: int = TIMEOUT_SECONDS) -> list[Piece]:
        groups = self.hook_groups(events, timeout)
        return [self.hook(file, ("hooks", native), group) for native, (group,) in groups.items()]

    def tool_hooks(
        self, file: str, tools: Tools, names: Mapping[str, str] = NATIVE_NAMES, timeout: int = TIMEOUT_SECONDS
    ) -> list[Piece]:
        """The hook before a tool call, and those after it that this agent needs."""
        every, only_blocks = f"^({tools.pattern})$", tools.tells_at != "action" or tools.mcp_at
        matchers = {"action": "|".join(tools.names) if only_blocks else every}
        matchers |= {"acted": every} if tools.tells_at == "acted" or tools.failure else {}
        matchers |= {"failed": every} if tools.has_failed_event else {}
        return [
            piece._replace(value={"matcher": matcher} | piece.value)
            for event, matcher in matchers.items()
            for piece in self.hooks(file, {names[event]: event}, timeout)
        ]

    def mcp(self, file: str | Path, under: tuple[str, ...] = ("mcpServers",), **fields: Any) -> Piece:
        """The MCP entry: `command` and `args`, and the given fields. A field of None is left out."""
        entry = {"command": self.bridge[0], "args": self.bridge[1:], **fields}
        value = {key: field for key, field in entry.items() if field is not None}
        return Piece("entry", "MCP", self.folder / file, (*under, SERVER_NAME), value)

    def json_file(self, file: str | Path, value: dict[str, Any], purpose: str = "hooks") -> Piece:
        return Piece("file", purpose, self.folder / file, (), json.dumps(value, indent=2, ensure_ascii=False) + "\n")

    def manifest(self, file: str | Path, **fields: Any) -> Piece:
        return self.json_file(
            file, {"name": "kenning", "version": "1.0.0", "description": SIGNATURE, **fields}, "plugin"
        )

    def plugin(self, file: str, shim: str) -> Piece:
        """One self-contained script: the call to the hook, and then the agent's shim."""
        shims = Path(__file__).parent / "shims"
        common, own = ((shims / name).read_text(encoding="utf-8") for name in ("common.js", shim))
        common = common.replace("HOOK_COMMAND", json.dumps(self.hook_words))
        tools = load(self.name).contract.tools
        common = common.replace("TOOL_PATTERN", json.dumps(f"^({tools.pattern if tools else ''})$"))
        text = f"// {SIGNATURE}, which overwrites changes.\n{common}\n{own}"
        return Piece("file", "plugin", self.folder / file, (), text)
