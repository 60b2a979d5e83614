"""What `kenning doctor` looks at. Each failure comes with its fix."""

import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import kenning
from kenning.agents import adapter, memory_folder
from kenning.agents.installation import Change, Installation, agent_of, found_agents, launcher
from kenning.client import backlog, spool, switch
from kenning.client.errors import KenningError, ServerError, Unreachable
from kenning.client.http import Client
from kenning.client.project import locate, project_key, project_root
from kenning.client.state import last_session_at


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str
    fix: str = ""


def connection_checks() -> tuple[Client | None, list[Check]]:
    """The server, the token and the model; and the client, if it works."""
    try:
        client = Client.from_home()
    except KenningError as error:
        return None, [_failure("server" if isinstance(error, Unreachable) else "token", error)]
    try:
        status = client.call("GET", "/status", timeout=10)
        if "version" not in status:
            raise ServerError(200, "bad_answer", f"What answers at {client.url} is not Kenning.")
    except KenningError as error:
        if isinstance(error, ServerError) and error.status == 401:
            fix = f"Run `kenning login {client.url}`." if client.is_team else "Restart `kenning serve`."
            fix = "Correct or unset KENNING_TOKEN." if os.environ.get("KENNING_TOKEN") else fix
            return None, [Check("server", True, client.url), Check("token", False, "The server rejects it.", fix)]
        return None, [_failure("server", error)]
    model, is_ready = status["model"], status["search"] == "hybrid"
    model_fix = "Search is by keyword until it is ready. If it stays so, the server's log says why."
    return client, [
        Check("server", True, f"{client.url}, version {status['version']}"),
        *_version_checks(client, str(status["version"])),
        Check("token", True, f"acts for {status['actor']['name']}"),
        Check("model", is_ready, f"{model['name']} is {model['state']}", "" if is_ready else model_fix),
    ]


def _version_checks(client: Client, server: str) -> list[Check]:
    own = kenning.__version__
    if server == own:
        return []
    if not client.is_team:
        return [Check("version", False, f"{own} is installed, and {server} still runs.", "Restart `kenning serve`.")]
    if is_ahead_of(server):
        return [Check("version", True, f"this client is {own}, ahead of its server's {server}")]
    return [Check("version", False, f"This client is {own}, behind its server's {server}.", "Run `kenning update`.")]


def is_ahead_of(version: str) -> bool:
    return _numbers(kenning.__version__) > _numbers(version)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:3] if part.isdecimal()]


def folder_checks(installation: Installation, client: Client | None, folder: Path) -> list[Check]:
    found = [_project_check(client, folder)]
    if installation.profiles_of(memory_folder.AGENT) and project_key(folder) and client and switch.sends_files(client):
        try:
            memory_folder.of(folder)
        except KenningError as error:
            detail, _, fix = str(error).rpartition(". ")
            found.append(Check("files", False, f"{detail}, so it is not mirrored.", fix))
    return found


def _project_check(client: Client | None, folder: Path) -> Check:
    project, moved_to = locate(folder)
    if not project and not project_root(folder):
        return Check("project", True, "none, as this folder is no repository")
    if not project:
        return Check("project", False, "This repository has no remote, so no turn is archived.", "Run `kenning init`.")
    if client and (reason := switch.why_silent(client, folder, project, moved_to)):
        return _failure("project", reason)
    known = known_project(client, project) if client else None
    if moved_to and not (client and known and known == known_project(client, moved_to)):
        detail = f"The remote is now {moved_to}, and this clone still uses {project}."
        return Check("project", False, detail, "Run `kenning init`, and say whether it is the same project.")
    if client and not known and (client.is_team or switch.has_joined(client, project)):
        fix = "If it is private, ask an admin for a role in its brain. If it is new, run `kenning init`."
        return Check("project", False, f"{project} is not open to you, so agents get none of its memories.", fix)
    return Check("project", True, project)


def known_project(client: Client, key: str) -> dict[str, str] | None:
    """None also for one that is hidden from the user: the server does not tell the two apart."""
    return next(iter(client.call("GET", "/projects", query={"key": key}, timeout=10)["projects"]), None)


def _spool_check(client: Client) -> Check:
    if count := len(spool.waiting(client)) + len(backlog.waiting(client)):
        return Check("history", False, f"{count} batches of turns wait on disk.", "Run `kenning doctor --fix`.")
    return Check("history", True, "every turn has been sent")


def machine_checks(installation: Installation, client: Client | None) -> list[Check]:
    return _agent_checks(installation) + ([_spool_check(client)] if client else [])


def _agent_checks(installation: Installation) -> list[Check]:
    if not installation.agents:
        return [Check("agents", False, "No agent is wired.", "Run `kenning init` in a repository.")]
    checks = [_wiring_check("launcher", installation.plan([], launcher()).changes) or _launcher_check()]
    for name in installation.agents:
        checks.append(_wiring_check(name, installation.plan([name]).changes) or _use_check(name))
    unwired = [name for name in found_agents() if installation.profile_in_use(name) not in installation.agents]
    return checks + [
        Check(name, True, f"found but not wired; `kenning init --agent {name}` wires it") for name in unwired
    ]


def _failure(name: str, cause: Exception | str) -> Check:
    """The client's messages state the fault in their first sentence and the fix after it."""
    detail, stop, fix = str(cause).partition(". ")
    usual = "Check the address, and that `kenning serve` runs there."
    return Check(name, False, detail + stop.strip(), fix or usual)


def _wiring_check(name: str, changes: list[Change]) -> Check | None:
    if refused := next((change for change in changes if change.error), None):
        fix = "Mend that file, and then run `kenning doctor --fix`."
        return Check(name, False, f"{refused.file} cannot be edited: {refused.error}", fix)
    if changes:
        listed = "; ".join(f"{' and '.join(change.purposes)} in {change.file}" for change in changes)
        return Check(name, False, f"Missing or out of date: {listed}", "Run `kenning doctor --fix`.")
    return None


def _use_check(name: str) -> Check:
    if seen := last_session_at(agent_of(name)):
        return Check(name, True, f"wired; last session {time.strftime('%Y-%m-%d %H:%M', time.localtime(seen))}")
    return Check(name, True, f"wired; no hook has run yet. {adapter.load(agent_of(name)).next_step}".strip())


def _launcher_check() -> Check:
    """Starts a hook as an agent would. It is given an empty payload, so it does nothing."""
    words = [*adapter.Kit("claude-code", Path()).hook_words, "prompt"]
    done = subprocess.run(words, input=b"null", capture_output=True, env=os.environ | {"KENNING_DEBUG": "1"})
    if b"Traceback" in done.stderr or done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return Check("launcher", False, f"Hooks cannot start: {cause}", "Install Kenning again.")
    return Check("launcher", True, "hooks start")
