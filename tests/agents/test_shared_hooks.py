"""Hooks that a repository commits, and those of the plugins."""

import json

import pytest

from scripts import plugins
from tests.agents.machine import Machine

FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini-cli": ".gemini/settings.json"}
INVITATION = "This repository uses Kenning. `kenning init` connects it"


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    """The text of each agent's file, as somebody else's `init --shared` wrote it."""
    author = Machine(tmp_path_factory.mktemp("author"))
    author.kenning("init", "--yes", "--shared")
    texts = {name: author.read(author.repository / file) for name, file in FILES.items()}
    assert not any("hömé" in text or "python" in text for text in texts.values())
    return texts


@pytest.fixture
def teammate(machine, stand_in):
    machine.connect(stand_in.url)
    machine.put_on_path()
    return machine


def commands(text):
    return {event: groups[0]["hooks"][0]["command"] for event, groups in json.loads(text)["hooks"].items()}


def fire(machine, text, event="SessionStart", session="s1", is_claude="1"):
    payload = {"session_id": session, "cwd": str(machine.repository), "prompt": "Which port?", "hook_event_name": event}
    done = machine.run(commands(text)[event], payload, CLAUDECODE=is_claude)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def test_without_kenning_they_do_nothing(machine, committed):
    before = machine.files()

    assert {fire(machine, text, event) for text in committed.values() for event in commands(text)} == {""}
    assert machine.files() == before


@pytest.mark.parametrize("server", ["access.json", "login.json"])
def test_nothing_is_sent_until_the_user_agrees(teammate, stand_in, committed, server):
    teammate.connect(stand_in.url, file=server)

    printed = [fire(teammate, committed["codex"], event) for event in commands(committed["codex"])]

    assert [INVITATION in each for each in printed if each] == [True]
    assert stand_in.requests == []
    teammate.kenning("on", "--allow", "example.com/acme/*")
    assert "the brief" in fire(teammate, committed["codex"], session="s2")
    teammate.kenning("off", "--repo")
    assert fire(teammate, committed["codex"], session="s3") == ""


def test_they_yield_to_the_users_own_hooks_and_to_uninstall(teammate, stand_in, committed):
    teammate.kenning("init", "--yes", "--agent", "codex")

    assert fire(teammate, committed["codex"]) == ""
    assert fire(teammate, committed["claude-code"], is_claude="") == ""
    assert "the brief" in fire(teammate, committed["claude-code"])

    teammate.kenning("uninstall", "--yes", "--agent", "codex")
    assert fire(teammate, committed["codex"], session="s2") == ""
    assert [body["agent"] for body in stand_in.bodies("brief")] == ["claude-code"]


def test_they_serve_a_user_who_kept_only_the_bridge(teammate, committed):
    teammate.kenning("init", "--yes", "--agent", "gemini-cli")
    own = FILES["gemini-cli"]
    teammate.write(own, json.dumps(json.loads(teammate.read(own)) | {"hooks": {}}))

    assert "the brief" in fire(teammate, committed["gemini-cli"])
    assert "the injection" in fire(teammate, committed["gemini-cli"], "BeforeAgent")


def test_of_a_plugins_hook_and_a_repositorys_one_answers(teammate, stand_in, committed):
    teammate.kenning("on", "--allow", "*")
    both = [plugins.files()["hooks/hooks.json"], committed["gemini-cli"]]

    printed = [fire(teammate, text, "BeforeAgent") for _ in range(2) for text in both]

    assert ["the injection" in each for each in printed] == [True, False, True, False]


def test_a_repositorys_hooks_that_lack_agreement_do_not_silence_the_users_plugin(teammate, stand_in, committed):
    both = [committed["gemini-cli"], plugins.files()["hooks/hooks.json"]]

    briefs = [fire(teammate, text) for text in both[::-1]]
    injections = [fire(teammate, text, "BeforeAgent") for text in both]
    for text in both:
        fire(teammate, text, "AfterAgent")

    assert ("the brief" in briefs[0], briefs[1]) == (True, "")
    assert (injections[0], "the injection" in injections[1]) == ("", True)
    assert stand_in.said() == [("user", "Which port?")]


def test_init_keeps_the_teams_settings_and_uninstall_keeps_what_is_committed(machine):
    ours = '\ufeff{\r\n  // ours\r\n  "model": "m"\r\n}\r\n'
    claude, gemini = (machine.write(machine.repository / FILES[name], ours) for name in ("claude-code", "gemini-cli"))
    machine.write(machine.repository / ".gitignore", ".codex\n")

    assert f"git add --force {' '.join(FILES.values())}" in machine.kenning("init", "--yes", "--shared")
    written = claude.read_bytes()
    machine.kenning("init", "--yes", "--shared", "--agent", "claude-code")
    machine.git(machine.repository, "add", ".claude")
    machine.git(machine.repository, "commit", "-m", "Share hooks")
    machine.kenning("uninstall", "--yes")

    assert (b"// ours\r\n" in written, written.count(b"repository claude-code start")) == (True, 1)
    assert (claude.read_bytes(), gemini.read_bytes()) == (written, ours.encode())
    assert not (machine.repository / ".codex").exists()


def test_init_refuses_what_it_cannot_share(machine):
    assert "this folder is in none" in machine.kenning("init", "--yes", "--shared", cwd=machine.home, status=2)
    assert "only for claude-code" in machine.kenning("init", "--yes", "--shared", "--agent", "pi", status=2)


def test_the_plugins_files_are_as_make_docs_writes_them():
    assert {name: (plugins.ROOT / name).read_text(encoding="utf-8") for name in plugins.files()} == plugins.files()
