"""The resident process answers as a hook that starts anew does, and a hook never depends on it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import kenning
from kenning.client import markers
from tests.support import fake_secret, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="There is a resident only on Linux")

BLOCKING = {"id": "l1", "revision": 1, "text": "Ask first.", "paths": [], "commands": ["rm"], "blocking": True}
# A hook that has to load its own code says so, since with `-X importtime` Python names what it imports.
LOADS_ITSELF = b"kenning.client.runner"


@pytest.fixture
def warm(hooked, stand_in):
    """A machine whose resident runs, from a copy of the code."""
    code = hooked.home / "code"
    for package in ("agents", "client"):
        shutil.copytree(Path(kenning.__file__).parent / package, code / "kenning" / package)
    shutil.copy(kenning.__file__, code / "kenning")
    edit_launcher(hooked, "sys.path += [", f"sys.path += [{str(code)!a}, ")
    stand_in.answers["lessons/triggered"] = {"lessons": [BLOCKING], "digest": "1"}
    stand_in.answers["inject/action"] = {"text": markers.wrap("a memory"), "memories": []}
    hooked.be_patient(resident=True)
    hooked.hook("start", "claude-code")
    act(hooked, "ls")
    assert hooked.residents() == []
    act(hooked, "ls")
    wait_for(hooked.is_resident_ready)
    return hooked


def edit_launcher(machine, old, new):
    text = machine.read(machine.data / "kenning-run.py")
    assert old in text
    machine.write(machine.data / "kenning-run.py", text.replace(old, new))


def words(machine):
    python, *rest = machine.hook_words("claude-code", "action")
    return [python, "-X", "importtime", *rest]


def act(machine, command, **environment):
    payload = {"session_id": "s1", "tool_name": "Bash", "tool_input": {"command": command}}
    done = machine.run(words(machine), payload, **environment)
    assert done.returncode == 0
    return done


def by_resident(machine, command):
    """On a busy machine the resident may be late, and the hook then rightly does without it."""
    for _ in range(50):
        if LOADS_ITSELF not in (done := act(machine, command)).stderr:
            return done.stdout.decode()
    raise AssertionError("The resident never answered")


def test_it_blocks_redacts_and_uses_the_token_of_the_moment(warm, stand_in):
    assert json.loads(by_resident(warm, "rm -r build"))["hookSpecificOutput"]["permissionDecision"] == "deny"
    by_resident(warm, f"push {fake_secret()} <private>Sam</private>")
    assert stand_in.bodies("inject/action")[-1]["command"] == "push [REDACTED:github-pat] [REDACTED:private]"

    stand_in.requests.clear()
    by_resident(warm, "cat .env")
    assert stand_in.requests == []
    warm.connect(stand_in.url, "a-new-token")
    by_resident(warm, "ls")
    assert {request["headers"]["Authorization"] for request in stand_in.requests} == {"Bearer a-new-token"}


@pytest.mark.parametrize("command", ["off", "uninstall --yes"])
def test_it_ends_without_another_call_when_the_user_is_done_with_kenning(warm, command):
    warm.kenning(*command.split())

    wait_for(lambda: not warm.residents())


def test_hooks_at_once_each_get_their_own_answer_for_their_own_folder(warm, stand_in):
    stand_in.answers["inject/action"] = {"text": markers.wrap("long " * 1700), "memories": [{"id": "e1"}]}
    folders = {f"example.com/acme/{name}": warm.clone(name, f"git@example.com:acme/{name}") for name in "abc"}

    def run(project):
        payload = {"session_id": project, "tool_name": "Bash", "tool_input": {"command": f"ls {project[-1]}"}}
        return warm.run(words(warm), payload, cwd=folders[project]).stdout.count(b"long ")

    stand_in.requests.clear()
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, folders)) == [1700] * 3
    sent = {body["project"]: body["command"] for body in stand_in.bodies("inject/action")}
    assert sent == {project: f"ls {project[-1]}" for project in folders}


def test_it_does_no_work_for_a_process_in_a_sandbox_whatever_that_says_of_itself(warm):
    claims = """from kenning.agents import relay
here = relay._surroundings("claude-code")
relay._surroundings, relay.is_own, relay._PATIENCE = lambda name: here, lambda connection: True, 60
"""
    edit_launcher(warm, "if sys.argv", f"{claims}if sys.argv")
    assert LOADS_ITSELF not in act(warm, "ls").stderr

    # Landlock and seccomp need "no new privileges". Where the tests have that already, another limit stands in.
    confines = """import ctypes
prctl = ctypes.CDLL(None).prctl
os.umask(os.umask(0) ^ 0o004) if prctl(39, 0, 0, 0, 0) else prctl(38, 1, 0, 0, 0)
"""
    edit_launcher(warm, "if sys.argv", f"{confines}if sys.argv")
    done = act(warm, "rm -r build")
    assert (LOADS_ITSELF in done.stderr, b"Ask first." in done.stdout) == (True, True)


def test_an_agent_that_varies_its_variables_gets_at_most_one_more_a_minute(warm):
    began = time.time()
    for call in "112233":
        act(warm, "ls", CALL=call)

    assert len(warm.residents()) <= 2 + time.time() // 60 - began // 60


def test_a_hook_with_other_variables_runs_by_itself(warm, stand_in):
    assert LOADS_ITSELF in act(warm, "ls", KENNING_PROJECT="other").stderr
    assert stand_in.bodies("inject/action")[-1]["project"] == "other"


@pytest.mark.parametrize("fate", [signal.SIGSTOP, signal.SIGKILL])
def test_an_action_is_still_blocked_when_the_resident_is_frozen_or_dead(warm, fate):
    os.kill(warm.residents()[0], fate)

    assert b"Ask first." in act(warm, "rm -r build").stdout


def test_it_ends_when_kenning_is_upgraded(warm):
    (resident,) = warm.residents()
    file = warm.home / "code/kenning/client/triggers.py"
    file.write_text(file.read_text(encoding="utf-8").replace("Blocked by", "Stopped at once by"), encoding="utf-8")

    assert b"Stopped at once by" in act(warm, "rm -r build").stdout
    wait_for(lambda: resident not in warm.residents())


def test_the_deadline_ends_a_hook_whose_input_never_ends(warm):
    edit_launcher(warm, "started = time.monotonic()", "started = time.monotonic() - 8")
    reading, writing = os.pipe()

    done = subprocess.run(words(warm), stdin=reading, env=warm.environment, capture_output=True, timeout=60)

    os.close(reading)
    os.close(writing)
    assert (done.returncode, done.stdout) == (0, b"")
