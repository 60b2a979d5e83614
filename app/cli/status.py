"""Commands that look at the server."""

import os
import sys
import webbrowser
from urllib.parse import urlencode

import click

from kenning.cli import common, output, own_proposals
from kenning.cli.common import Json, project_option, server
from kenning.client.errors import ServerError

_LISTED = 10
_CAUSES = {"error": "failed", "hang": "hung", "memory": "ran out of memory", "crash": "crashed"}

no_open_option = click.option("--no-open", is_flag=True, help="Print the sign-in link without opening a browser.")


@click.command()
@project_option
@click.option("--brain", metavar="NAME", help="Count a brain's memories, not those that apply in this project.")
def status(project: str | None, brain: str | None) -> None:
    """Show the server's state, what applies in this project, and what became of your proposals."""
    client, within = server(), {"brain": brain} if brain else {"project": project}
    counts = {
        kind: client.call("GET", "/memories", query={**within, "kind": kind, "status": "approved", "limit": 1})
        for kind in common.KINDS
    }
    state = client.call("GET", "/status") | {
        "url": client.url,
        "project": project,
        "yours": own_proposals.fetch(client),
        "memories": {kind: found["total"] for kind, found in counts.items()},
        "brain": _brain_state(brain or common.brain_of(project))
        if brain or client.call("GET", "/brains")["brains"]
        else None,
    }
    output.answer(state, lambda: _show(state))


def _brain_state(name: str) -> Json:
    found = server().call("GET", common.brain_path(name, "wake-up"))
    remotes = [each for each in server().call("GET", "/remotes")["remotes"] if each["brain"] == found["name"]]
    return {
        "name": found["name"],
        "lobes": len(found["lobes"]),
        "neurons": found["total_neurons"],
        "remote": remotes[0] | {"conflicts": len(remotes[0]["conflicts"])} if remotes else None,
    }


def _brain_lines(brain: Json) -> dict[str, str]:
    size = f"{output.counted(brain['neurons'], 'neuron')} in {output.counted(brain['lobes'], 'lobe')}"
    lines = {"Brain": f"{brain['name']}: {size}"}
    if remote := brain["remote"]:
        waiting = f", {output.counted(remote['conflicts'], 'file')} to resolve" if remote["conflicts"] else ""
        when = f"last synced {remote['synced_at'] or 'never'}"
        lines["Remote"] = f"{remote['url']}: {remote['state']}, {when}{waiting}. {remote['message']}".strip()
    return lines


def _show(state: Json) -> None:
    model, pending = state["model"], state["pending_embeddings"]
    search = (
        f"keywords and {model['name']}"
        if state["search"] == "hybrid"
        else f"keywords only: the model is {model['state']}"
    )
    lines = {
        "Server": f"{state['url']} (Kenning {state['version']})",
        "You": f"{state['actor']['name']}, with the {state['actor']['token_kind']} token",
        "Project": state["project"] or "none here",
        "Memories": ", ".join(output.counted(count, kind) for kind, count in state["memories"].items()),
        **(_brain_lines(state["brain"]) if state["brain"] else {}),
        "Waiting": f"{state['waiting']:,} for your review"
        + (f", and {state['doubtful']:,} doubtful" if state["doubtful"] else ""),
        "Search": search + (f"; {pending:,} still to embed" if pending else ""),
    }
    for label, text in lines.items():
        output.say(f"{label:<10}{text}")
    for number, line in enumerate(own_proposals.status_lines(state["yours"], state["url"])):
        output.say(f"{'' if number else 'Yours':<10}{line}")
    if aside := state.get("set_aside"):
        output.say(f"Set aside {output.counted(len(aside), 'item')}, to be tried again daily; see the server's log")
        for each in aside[:_LISTED]:
            output.say(f"{'':<10}{each['job']} {_CAUSES[each['cause']]} on {each['item']}")


@click.command()
@no_open_option
def ui(no_open: bool) -> None:
    """Open the viewer, with a new one-time sign-in link."""
    open_viewer(None, no_open)


def open_viewer(page: str | None, no_open: bool) -> None:
    client = server()
    if client.is_team and not client.is_person:
        url = client.url + (page or "/")  # the browser signs in by itself
    else:
        try:
            url = client.call("POST", "/sign-in-links", {})["url"] + (f"?{urlencode({'next': page})}" if page else "")
        except ServerError as error:
            if error.code != "locked":
                raise
            url = client.url + (page or "/")
            output.chatter("Kenning is locked. Give its passphrase there.")
    output.answer({"url": url}, url)
    if not no_open:
        open_browser(url)


def open_browser(url: str) -> None:
    """Not without a screen, where a text browser would take over the terminal and use the link up."""
    if sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        webbrowser.open(url)
