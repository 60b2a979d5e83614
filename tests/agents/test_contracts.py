"""Each agent's documented contract: the hook is found where the agent looks, fed its payload, and its answer read."""

import json
import shutil
import subprocess
import tomllib

import pytest
from ruamel.yaml import YAML

from kenning.agents import adapter
from kenning.client.contract import dig
from tests.agents import install
from tests.agents.machine import Machine
from tests.support import PROJECT

PROMPT, REPLY = "Which pört does staging use?", "Port 5433."
TURN = [("user", PROMPT), ("assistant", REPLY)]
NESTED = "hookSpecificOutput.additionalContext"
GROUPS = [f"hooks.{event}.0.hooks.0.command" for event in ("SessionStart", "UserPromptSubmit", "Stop")]


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("contracts"))
    machine.be_patient()
    machine.write(".dsh/profiles/web/cordis.patch.yml", "# mine\n[]\n")
    machine.kenning("init", "--yes", *(f"--agent={name}" for name in adapter.names()))
    return machine


@pytest.fixture
def machine(everything, stand_in):
    everything.connect(stand_in.url)
    for leftovers in ("sessions", "spool"):
        shutil.rmtree(everything.data / leftovers, ignore_errors=True)
    return everything


def settings(machine, file):
    load = {"toml": tomllib.loads, "yaml": YAML().load, "yml": YAML().load}.get(file.rpartition(".")[2], json.loads)
    return load(machine.read(file))


def fire(machine, file, where, payload, **environment):
    done = machine.run(dig(settings(machine, file), where), payload, **environment)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def transcript(machine, *lines):
    return str(machine.write("transcript.jsonl", "".join(json.dumps(line) + "\n" for line in lines)))


def assert_archived(stand_in, agent, said=TURN):
    assert stand_in.said() == said
    about = {(body["agent"], body["session"], body["project"]) for body in stand_in.bodies("history/turns")}
    assert about == {(agent, "s1", PROJECT)}


def flat(*events):
    return [f"hooks.{event}.0.command" for event in events]


def usual(reply="last_assistant_message", session="session_id"):
    return [{session: "s1"}, {session: "s1", "prompt": PROMPT}, {session: "s1", reply: REPLY}]


GEMINI_GROUPS = [f"hooks.{event}.0.hooks.0.command" for event in ("SessionStart", "BeforeAgent", "AfterAgent")]
CURSOR_HOOKS = flat("sessionStart", "beforeSubmitPrompt", "afterAgentResponse")
COMMAND_HOOKS = [
    ("claude-code", ".claude/settings.json", GROUPS, usual(), NESTED),
    ("codebuddy", ".codebuddy/settings.json", GROUPS, usual(), NESTED),
    ("codex", ".codex/hooks.json", GROUPS, usual(), NESTED),
    ("cursor", ".cursor/hooks.json", CURSOR_HOOKS, usual("text", "conversation_id"), "additional_context"),
    ("devin", ".config/devin/config.json", GROUPS, usual(), NESTED),
    ("gemini-cli", ".gemini/settings.json", GEMINI_GROUPS, usual("prompt_response"), NESTED),
    (
        "kiro",
        ".kiro/agents/kenning.json",
        flat("agentSpawn", "userPromptSubmit", "stop"),
        usual("assistant_response"),
        None,
    ),
    ("kiro", ".kiro/hooks/kenning.json", [f"hooks.{at}.action.command" for at in range(3)], usual(), None),
    ("minimax-code", ".minimax/plugins/kenning/hooks/hooks.json", GROUPS, usual(), NESTED),
    ("qoder", ".qoder/settings.json", GROUPS, usual(), NESTED),
    ("qwen-code", ".qwen/settings.json", GROUPS, usual(), NESTED),
]


@pytest.mark.parametrize(
    ("agent", "file", "hooks", "payloads", "output"), COMMAND_HOOKS, ids=[row[1] for row in COMMAND_HOOKS]
)
def test_command_hooks_brief_inject_and_archive(machine, stand_in, agent, file, hooks, payloads, output):
    folder = {"workspace_roots": [str(machine.repository)]} if agent == "cursor" else {"cwd": str(machine.repository)}

    printed = [
        fire(machine, file, hook, payload | folder, cwd=machine.home)
        for hook, payload in zip(hooks, payloads, strict=True)
    ]

    brief, injection = (dig(json.loads(text), output) if output else text for text in printed[:2])
    assert "the brief" in brief
    assert "the injection é" in injection
    assert [(body["prompt"], body["repeat"]) for body in stand_in.bodies("inject")] == [
        (PROMPT, agent in ("codebuddy", "gemini-cli"))
    ]
    assert_archived(stand_in, agent)


def test_cursor_always_gets_json_and_is_told_to_continue(machine, stand_in):
    stand_in.fault = 503

    assert json.loads(fire(machine, ".cursor/hooks.json", CURSOR_HOOKS[1], {"prompt": PROMPT})) == {"continue": True}
    assert settings(machine, ".cursor/hooks.json")["version"] == 1


def test_claude_codes_hooks_stay_quiet_when_cursor_or_devin_runs_them(machine, stand_in):
    fire(machine, ".claude/settings.json", GROUPS[1], {"prompt": PROMPT, "cursor_version": "3.20"})
    fire(machine, ".claude/settings.json", GROUPS[1], {"prompt": PROMPT}, DEVIN_PROJECT_DIR=str(machine.repository))

    assert stand_in.requests == []


def test_prompts_that_nobody_typed_are_neither_searched_nor_archived(machine, stand_in):
    machine.hook("prompt", "claude-code", prompt="<task-notification> finished")
    machine.hook("prompt", "qwen-code", prompt="")
    machine.hook("prompt", "codebuddy", prompt="Go on", is_internal_continuation=True)
    machine.hook("prompt", "gemini-cli", prompt=f"<hook_context>the brief</hook_context>\n\n{PROMPT}")
    machine.hook("stop", "gemini-cli", prompt_response=REPLY)

    assert [body["prompt"] for body in stand_in.bodies("inject")] == [PROMPT]
    assert_archived(stand_in, "gemini-cli")


def test_only_the_conversation_is_taken_from_claude_codes_transcript(machine, stand_in):
    def said(role, content, **flags):
        return {"type": role, "message": {"role": role, "content": content}, **flags}

    path = transcript(
        machine,
        said("user", PROMPT + "<system-reminder>no</system-reminder>"),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["no"]}},
        said("assistant", [{"type": "thinking", "thinking": "no"}, {"type": "tool_use", "input": {"text": "no"}}]),
        said("user", [{"type": "tool_result", "content": [{"type": "text", "text": "no"}]}]),
        *(said("user", "no", **{flag: True}) for flag in ("isMeta", "isCompactSummary", "isSidechain")),
        said("user", "no", origin={"kind": "task-notification"}),
        *(said("user", f"<{tag}>no</{tag}>") for tag in ("command-name", "local-command-stdout", "bash-stdout")),
        {**said("user", "no"), "type": "api-request-blob"},
        said("assistant", [{"type": "text", "text": REPLY}]),
    )

    machine.hook("stop", "claude-code", transcript_path=path, last_assistant_message=REPLY)

    assert_archived(stand_in, "claude-code")


def test_copilot_is_archived_from_its_transcript(machine, stand_in):
    file, session = ".copilot/hooks/kenning.json", {"sessionId": "s1"}
    printed = fire(machine, file, "hooks.userPromptSubmitted.0.bash", session | {"prompt": PROMPT})
    path = transcript(
        machine,
        {"type": "user.message", "id": "1", "data": {"content": PROMPT, "transformedContent": "no"}},
        {"type": "tool.execution_complete", "id": "2", "data": {"content": "no"}},
        {"type": "assistant.message", "id": "3", "data": {"content": REPLY}},
    )
    fire(machine, file, "hooks.agentStop.0.bash", session | {"transcriptPath": path})

    assert "the injection" in json.loads(printed)["additionalContext"]
    assert_archived(stand_in, "copilot-cli")


def test_hermes_gets_the_brief_with_its_first_prompt_only(machine, stand_in):
    payload = {"session_id": "s1", "extra": {"user_message": PROMPT, "assistant_response": REPLY}}
    before, after = flat("pre_llm_call", "post_llm_call")

    first, _, second = (fire(machine, ".hermes/config.yaml", hook, payload) for hook in (before, after, before))

    assert "the brief" in json.loads(first)["context"]
    assert "the brief" not in second
    assert "the injection" in json.loads(second)["context"]
    assert_archived(stand_in, "hermes")


def test_antigravity_gets_the_same_text_before_each_model_call_from_one_search(machine, stand_in):
    asked = {"step_index": 0, "type": "USER_INPUT", "content": f"<USER_REQUEST>{PROMPT}</USER_REQUEST><META>no</META>"}
    payload = {
        "conversationId": "s1",
        "workspacePaths": [str(machine.repository)],
        "transcriptPath": transcript(machine, asked),
    }
    file = ".gemini/config/hooks.json"

    first, second = (fire(machine, file, "kenning.PreInvocation.0.command", payload) for _ in range(2))
    output = {"step_index": 1, "type": "RUN_COMMAND", "content": "no USER_INPUT"}
    transcript(machine, asked, output, {"step_index": 2, "type": "PLANNER_RESPONSE", "content": REPLY})
    fire(machine, file, "kenning.Stop.0.command", payload)

    assert first == second
    assert all(
        part in json.loads(first)["injectSteps"][0]["ephemeralMessage"] for part in ("the brief", "the injection")
    )
    assert len(stand_in.bodies("brief")) == len(stand_in.bodies("inject")) == 1
    assert_archived(stand_in, "antigravity")


def test_goose_gets_its_text_through_kennings_file_and_never_through_the_users(machine, stand_in):
    file, notes = ".agents/plugins/kenning/hooks/hooks.json", machine.write("notes.md", "mine")
    for target in (notes, machine.data / "goose.md"):
        fire(machine, file, GROUPS[1], {"session_id": "s1", "message": PROMPT}, GOOSE_MOIM_MESSAGE_FILE=str(target))
    fire(machine, file, GROUPS[2], usual()[2])

    assert all(part in machine.read(machine.data / "goose.md") for part in ("the brief", "the injection"))
    assert machine.read(notes) == "mine"
    assert_archived(stand_in, "goose", [TURN[0], *TURN])


def test_goose_names_its_folder_at_the_start_and_not_with_a_prompt(machine, stand_in):
    file, there = ".agents/plugins/kenning/hooks/hooks.json", {"working_dir": str(machine.repository)}
    payloads = [there, {"message": PROMPT}, there | {"last_assistant_message": REPLY}]

    for hook, payload in zip(GROUPS, payloads, strict=True):
        fire(machine, file, hook, {"session_id": "s1"} | payload, cwd=machine.home)

    assert [body["project"] for route in ("brief", "inject") for body in stand_in.bodies(route)] == [PROJECT] * 2
    assert_archived(stand_in, "goose")


def test_cursor_on_windows_sends_a_byte_order_mark_and_the_path_of_a_uri(machine, stand_in, tmp_path):
    (tmp_path / "c:").symlink_to(machine.repository.parent)
    payload = {"conversation_id": "s1", "workspace_roots": ["/c:/app"], "prompt": PROMPT}

    fire(machine, ".cursor/hooks.json", CURSOR_HOOKS[1], json.dumps(payload).encode("utf-8-sig"), cwd=tmp_path)

    assert [body["project"] for body in stand_in.bodies("inject")] == [PROJECT]


@pytest.mark.parametrize("agent", ["cursor", "gemini-cli"])
def test_a_hook_for_powershell_calls_its_program(monkeypatch, tmp_path, agent):
    kit = adapter.Kit(agent, tmp_path)
    kit.hook_words = ["C:/Program Files/python.exe", "C:/Users/it's $me/run.py"]
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        command = kit.command("stop")

    assert command == "& 'C:/Program Files/python.exe' 'C:/Users/it''s $me/run.py' 'stop'"


@pytest.mark.parametrize("user", ["Ann Lee", "O'Brien", "R&D", "ann(2)"])
def test_on_windows_a_users_name_stays_one_word_for_the_shell(tmp_path, monkeypatch, user):
    kit = adapter.Kit("claude-code", tmp_path)
    kit.hook_words = ["printf", "%s/", f"C:/Users/{user}/run.py"]
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        command = kit.command("stop")

    assert subprocess.check_output(command, shell=True, text=True) == f"C:/Users/{user}/run.py/stop/"


@pytest.mark.parametrize(
    ("before_the_end", "archived"),
    [("printed", TURN), ("conversed", TURN), ("only looked", []), ("switched off", [])],
)
def test_cursors_transcript_gives_only_the_turn_that_no_hook_was_told(machine, stand_in, before_the_end, archived):
    said = [("user", "<user_query>no</user_query>"), ("assistant", "no")]
    said += [("user", f"<timestamp>no</timestamp><user_query>\n{PROMPT}\n</user_query>"), ("assistant", REPLY)]
    lines = [{"role": role, "message": {"content": [{"type": "text", "text": text}]}} for role, text in said]
    about = {"conversation_id": "s1", "workspace_roots": [str(machine.repository)]}

    def hook(event, **payload):
        fire(machine, ".cursor/hooks.json", *flat(event), about | payload)

    path = transcript(machine, *lines)
    hook("sessionStart")
    if before_the_end == "switched off":
        machine.kenning("off")
    if before_the_end in ("conversed", "switched off"):
        hook("beforeSubmitPrompt", prompt=PROMPT)
        hook("afterAgentResponse", text=REPLY)
    if before_the_end == "switched off":
        machine.kenning("on")
    if before_the_end != "only looked":
        transcript(machine, *lines)
    hook("sessionEnd", transcript_path=path)

    assert stand_in.said() == archived


@pytest.mark.parametrize("prompt", [PROMPT, ""], ids=["with a prompt", "an early build"])
def test_kiro_3_has_its_reply_only_in_the_sessions_file(machine, stand_in, prompt):
    said = [("user", None, "no"), ("assistant", "Say", "no"), ("user", None, PROMPT), ("assistant", "Reasoning", "no")]
    said += [("tool_result", None, "no"), ("assistant", "Say", REPLY)]
    payloads = [dict(zip(("type", "operationType", "content"), each, strict=True)) for each in said]
    lines = [json.dumps({"id": str(at), "payload": payload}) + "\n" for at, payload in enumerate(payloads)]

    machine.hook("prompt", "kiro", session_id="sess_1", prompt=prompt)
    machine.write(".kiro/sessions/0123456789abcdef/sess_1/messages.jsonl", "".join(lines))
    machine.hook("stop", "kiro", session_id="sess_1")

    assert stand_in.said() == TURN


def test_kiros_agent_loads_the_instructions_and_the_skill(everything):
    listed = settings(everything, ".kiro/agents/kenning.json")["resources"]
    own = [each.partition(f"://{everything.home}/")[2] for each in listed]
    loaded = {file.name for pattern in filter(None, own) for file in everything.home.glob(pattern)}

    assert loaded == {"kenning.md", "SKILL.md"}
    assert {"file://AGENTS.md", "file://.kiro/steering/**/*.md"} <= set(listed)


def test_devin_desktop_finds_the_bridge_with_or_without_devin_cli(tmp_path):
    alone, file = Machine(tmp_path), ".config/devin/mcp_config.json"
    alone.kenning("init", "--yes", "--agent=windsurf")
    entry = settings(alone, file)["mcpServers"]["kenning"]
    alone.kenning("init", "--yes", "--agent=devin")
    assert settings(alone, file)["mcpServers"]["kenning"] == entry
    alone.kenning("uninstall", "--yes", "--agent=devin")
    assert settings(alone, file)["mcpServers"]["kenning"] == entry


def test_windsurf_is_archived_from_its_transcript(machine, stand_in):
    path = transcript(
        machine,
        {"type": "user_input", "user_input": {"user_response": PROMPT}},
        {"type": "code_action", "code_action": {"new_content": "no user_input"}},
        {"type": "planner_response", "planner_response": {"response": REPLY}},
    )
    payload = {"trajectory_id": "s1", "tool_info": {"transcript_path": path}}

    fire(machine, ".codeium/windsurf/hooks.json", *flat("post_cascade_response_with_transcript"), payload)

    assert_archived(stand_in, "windsurf")


AMP = """
import { fileURLToPath, pathToFileURL } from "node:url";
const thread = { id: "s1" };
const system = { workspaceRoot: pathToFileURL(process.cwd()) }, helpers = { filePathFromURI: fileURLToPath };
process.chdir(process.env.HOME);
plugin.default({ on: (event, handler) => (on[event] = handler), system, helpers });
const { message } = await on["agent.start"]({ thread, message: PROMPT });
const result = { role: "user", content: [{ type: "tool_result", output: "no" }] };
const messages = [{ role: "user", content: text(PROMPT) }, result, { role: "assistant", content: text(REPLY) }];
await on["agent.end"]({ thread, messages });
console.log(message.content);
"""
DSH = """
plugin.apply({ on: (event, handler) => (on[event] = handler) });
const said = (words) => ({ type: "assistant/message", data: { message: { content: text(words) } } });
const agent = { session: { id: "s1", snapshotEvents: () => [said("no"), { type: "turn/start" }, said(REPLY)] } };
const messages = [{ role: "user", content: text(PROMPT), source: { kind: "user" } }];
const step = await on["agent/pre-step"]({ agent, messages }, async () => ({ kind: "enter", messages }));
await on["agent/turn-stopping"]({ agent });
const child = { session: { ...agent.session, id: "s2", header: { origin: "subagent" } } };
await on["agent/pre-step"]({ agent: child, messages }, async () => ({ kind: "enter", messages }));
await on["agent/turn-stopping"]({ agent: child });
console.log(step.messages[1].source.kind === "plugin:kenning" && step.messages[1].content[0].text);
"""


@pytest.mark.parametrize(
    ("agent", "file", "host"),
    [("amp", ".config/amp/plugins/kenning.ts", AMP), ("dsh", ".dsh/plugins/kenning/index.mjs", DSH)],
    ids=["amp", "dsh"],
)
def test_plugins_brief_inject_and_archive_under_a_host_that_follows_the_documentation(
    machine, stand_in, agent, file, host
):
    machine.write("plugin.mjs", machine.read(file))
    prelude = f"""import * as plugin from "./plugin.mjs";
    const on = {{}}, text = (text) => [{{ type: "text", text }}], [PROMPT, REPLY] = {json.dumps([PROMPT, REPLY])};"""

    done = machine.run([install.node_folder("codex") / "node", machine.write("host.mjs", prelude + host)])

    assert all(part in done.stdout.decode() for part in ("the brief", "the injection é")), done.stderr
    assert_archived(stand_in, agent)


@pytest.mark.parametrize(
    ("agent", "file", "where"),
    [
        ("amp", ".config/amp/settings.json", None),
        ("antigravity", ".gemini/config/mcp_config.json", "mcpServers.kenning"),
        ("cursor", ".cursor/mcp.json", "mcpServers.kenning"),
        ("devin", ".config/devin/mcp_config.json", "mcpServers.kenning"),
        ("dsh", ".dsh/profiles/web/cordis.patch.yml", "0.insert.1.config"),
        ("goose", ".config/goose/config.yaml", "extensions.kenning"),
        ("kiro", ".kiro/settings/mcp.json", "mcpServers.kenning"),
        ("minimax-code", ".minimax/mcp.json", "mcpServers.kenning"),
        ("qoder", ".qoder/settings.json", "mcpServers.kenning"),
        ("windsurf", ".codeium/windsurf/mcp_config.json", "mcpServers.kenning"),
    ],
)
def test_the_mcp_entry_is_where_the_agent_looks(everything, agent, file, where):
    entry = dig(settings(everything, file), where) if where else settings(everything, file)["amp.mcpServers"]["kenning"]

    assert shutil.which(entry["cmd" if agent == "goose" else "command"])
    more = ["--folder", "${workspaceFolder}"] if agent == "cursor" else []
    assert entry["args"][1:] == [str(everything.data / "kenning-run.py"), "mcp", "--agent", agent, *more]
