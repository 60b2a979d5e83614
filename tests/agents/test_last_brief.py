"""With the server away, a session gets its last brief."""

import json
import shutil
import socket

import pytest

from tests.support import PROJECT

LESSON = "Deploy only after the heron check passes."
OTHER = "example.com/acme/other"


@pytest.fixture
def dead_url():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unheard.getsockname()[1]}"


@pytest.fixture
def lesson(owner):
    return owner.write(LESSON, kind="lesson", title="Deploys")


@pytest.fixture
def away(connected, dead_url):
    """Runs a hook while nothing listens at the server's address, and returns what it printed."""

    def away(event="start", agent="codex", url=dead_url, **payload):
        before = connected.read(connected.data / "access.json")
        connected.write(connected.data / "access.json", json.dumps(json.loads(before) | {"url": url}))
        printed = connected.hook(event, agent, **{"session_id": "later", "prompt": "Go on.", **payload}).stdout
        connected.write(connected.data / "access.json", before)
        return printed.decode()

    return away


@pytest.fixture
def briefed(connected, lesson):
    connected.kenning("init", "--yes", "--agent", "codex")
    assert LESSON in connected.hook("start").stdout.decode()
    assert has_copy(connected)
    return connected


def has_copy(machine):
    return any(LESSON.encode() in file.read_bytes() for file in machine.data.rglob("*") if file.is_file())


def test_the_old_brief_is_marked_the_user_is_told_once_and_a_new_one_follows(briefed, away, owner):
    briefed.hook("stop")

    first = json.loads(away())
    text = first["hookSpecificOutput"]["additionalContext"]
    assert text.startswith("<kenning-memory>\nKenning's server is away. This is an OLD brief")
    assert LESSON in text
    assert "\nSession: later\n" in text
    assert "does not answer, so this session has the brief of" in first["systemMessage"]
    assert away("prompt") == ""
    assert json.loads(away(source="compact")).keys() == {"hookSpecificOutput"}

    owner.write("Sign with the teal key.", kind="lesson")
    back = [briefed.hook("prompt", session_id="later", prompt="Go on.").stdout.decode() for _ in range(2)]
    assert ["teal key" in each for each in back] == [True, False]


def test_an_agent_that_is_briefed_with_its_first_prompt_gets_it_once(briefed, away):
    briefed.hook("prompt", "amp", prompt="Hello.")

    first, second = away("prompt", "amp"), away("prompt", "amp")

    assert LESSON in first
    assert "Pass this on to the user" in first
    assert second == ""


@pytest.mark.parametrize(
    ("fault", "is_given", "is_kept"),
    [(b"HTTP/1.0 502 Bad Gateway\r\n\r\n<html>", True, True), (503, False, True), (401, False, False)],
)
def test_only_a_proxy_speaks_for_an_absent_server(briefed, away, stand_in, fault, is_given, is_kept):
    stand_in.fault = fault

    assert (LESSON in away(url=stand_in.url), has_copy(briefed)) == (is_given, is_kept)


def test_it_goes_to_no_other_project_or_login_and_not_after_three_days(briefed, away):
    assert away(cwd=str(briefed.clone("other", f"https://{OTHER}")), session_id="other") == ""
    assert away(cwd=str(briefed.home), session_id="nowhere") == ""
    assert away(environment={"KENNING_TOKEN": "another"}) == ""
    assert LESSON in away()

    (file,) = (briefed.data / "briefs").iterdir()
    copy = json.loads(file.read_bytes())
    file.write_text(json.dumps(copy | {"at": copy["at"] - 73 * 3600}))

    assert away(session_id="later") == ""
    assert not has_copy(briefed)


@pytest.mark.parametrize("command", ["off", "off --repo", "uninstall --yes", "logout", "forget --purge --yes ID"])
def test_these_commands_delete_it(briefed, lesson, command):
    if command == "logout":
        shutil.copy(briefed.data / "access.json", briefed.data / "login.json")

    briefed.kenning(*command.replace("ID", lesson).split())

    assert not has_copy(briefed)


@pytest.mark.parametrize("change", ["purge", "retire", "erase history"])
def test_a_turn_in_any_project_deletes_one_that_no_longer_holds(briefed, owner, lesson, change):
    if change == "purge":
        owner.delete(f"/memories/{lesson}")
    elif change == "retire":
        owner.post(f"/memories/{lesson}/retire")
    else:
        owner.post("/history/notes", text="Half done.", project=PROJECT)
        owner.delete("/history", project=PROJECT)

    briefed.hook("stop", session_id="other", cwd=str(briefed.clone("other", f"https://{OTHER}")))

    assert not has_copy(briefed)


def test_a_purge_deletes_the_copies_on_the_servers_own_machine_at_once(briefed, owner, lesson, core):
    copies = shutil.copytree(briefed.data / "briefs", core.settings.home / "briefs")

    owner.delete(f"/memories/{lesson}")

    assert list(copies.iterdir()) == []


def test_it_is_deleted_when_its_project_is_closed_to_the_user(machine, url, team, lesson):
    machine.connect(url, team.agent_of(team.person("ana", default="member")).token, "login.json")
    machine.kenning("init", "--yes", "--agent", "codex")
    machine.hook("start")
    machine.hook("stop")
    assert has_copy(machine)

    team.brain("vault", PROJECT, private=True)
    machine.hook("stop")

    assert not has_copy(machine)
