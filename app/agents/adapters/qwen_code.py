"""Qwen Code."""

from kenning.agents.adapter import Adapter
from kenning.agents.adapters.gemini_cli import configured, failure
from kenning.client.contract import Contract, Loads, Tools

_TOOLS = Tools(
    ("run_shell_command", "write_file", "edit"),
    tells_at="acted",
    reads=("read_file",),
    mcp="mcp__",
    has_failed_event=True,
    failure=failure,
)
_INSTRUCTIONS = ("QWEN.md", "AGENTS.md")

ADAPTER = Adapter(
    title="Qwen Code",
    programs=("qwen",),
    folder="$QWEN_HOME|~/.qwen",
    contract=Contract(
        tools=_TOOLS,
        loads=Loads(_INSTRUCTIONS, "parent", own=_INSTRUCTIONS, imports=True, configured=configured),
        session_folder="$QWEN_PROJECT_DIR",
        prompt="submitted_prompt|prompt",
        turn_key="prompt_id",
    ),
    wiring=lambda kit: [
        *kit.hooks("settings.json"),
        *kit.tool_hooks("settings.json", _TOOLS),
        kit.mcp("settings.json", alwaysLoadTools=True),
    ],
    instructions="QWEN.md",
)
