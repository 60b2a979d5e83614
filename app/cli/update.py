"""Bringing the client to the release of the server that its user logged in to."""

import json
import os
import re
import subprocess
import sys
import zipfile
import zlib
from contextlib import chdir, suppress
from email import message_from_bytes
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import click

import kenning
from kenning.agents.checks import is_ahead_of
from kenning.cli import output, replacing
from kenning.client.http import Client, is_loopback, read_answer, stored_access

_WHOLE = "You have the whole of Kenning, server included, which its installer upgrades."


@click.command()
def update() -> None:
    """Bring this client to the version of your team's server."""
    client = _logged_in()
    before, version = kenning.__version__, str(client.call("GET", "/status", timeout=10).get("version"))
    result = {"server": client.url, "before": before, "version": version}
    if not re.fullmatch(r"[0-9][0-9a-z.+]{0,40}", version):
        raise click.ClickException(f"What answers at {client.url} names no version of Kenning.")
    if version == before:
        output.answer(result, f"Kenning {version} is the server's version already.")
        return
    if replacing.is_whole() and is_ahead_of(version):  # An earlier release may not open this one's store.
        output.answer(result | {"version": before}, f"Kenning {before} is ahead of its server's {version}, and stays.")
        return
    if replacing.is_whole():
        raise click.ClickException(
            f"The server has version {version}, and this is {before}. {_WHOLE}\n"
            f"{replacing.how_to_upgrade_whole(version)}\n"
            f"If you run no server here, the client from {client.url}/setup can take its place, and updates itself."
        )
    if sys.prefix == sys.base_prefix:
        raise click.ClickException(
            f"This client is in the system's Python, which is left alone. Install {version} from {client.url}/setup"
        )
    output.chatter(f"Fetching {version} from {client.url}")
    # The folder that the user is in could hold settings for the installer, or on Windows a program of its name.
    with TemporaryDirectory(prefix="kenning-update-") as folder, chdir(folder):
        wheel = Path(folder, f"kenning_client-{version}-py3-none-any.whl")
        wheel.write_bytes(_fetch(client, version))
        replacing.install(wheel, version)
        _renew_wiring()
    output.answer(result, f"Kenning is now {version}; it was {before}.")


def _logged_in() -> Client:
    """Code comes from no other server, so KENNING_URL, which a repository's tools can set, does not choose it."""
    login = stored_access("login.json")
    if not (url := login.get("url")):
        raise click.ClickException(
            f"{_WHOLE}\n{replacing.how_to_upgrade_whole(None)}"
            if replacing.is_whole()
            else "Updates come from a team's server, and this computer is not logged in. Run `kenning login URL`."
        )
    if os.environ.get("KENNING_URL", "").rstrip("/") not in ("", url.rstrip("/")):
        raise click.ClickException(f"Updates come only from {url}, where you logged in. Unset KENNING_URL.")
    if (parts := urlsplit(url)).scheme != "https" and not is_loopback(parts):
        raise click.ClickException(
            f"{url} has no TLS, so anyone on the way could swap the program. Log in at an https address."
        )
    return Client(url, login.get("agent_token", ""), is_team=True)


def _fetch(client: Client, version: str) -> bytes:
    status, content = client.send("GET", "/api/v1/client")
    if status != 200:
        read_answer(client, status, content)
    with suppress(zipfile.BadZipFile, zlib.error, KeyError, EOFError), zipfile.ZipFile(BytesIO(content)) as wheel:
        described = message_from_bytes(wheel.read(f"kenning_client-{version}.dist-info/METADATA"))
        if (described["Name"], described["Version"]) == (replacing.CLIENT, version) and not wheel.testzip():
            return content
    raise click.ClickException(f"What the server sent is not a whole client of version {version}. Nothing was changed.")


def _renew_wiring() -> None:
    """Only the new release knows what its hooks and plugins should be."""
    done = subprocess.run([sys.executable, "-I", "-m", "kenning", "doctor", "--fix", "--json"], capture_output=True)
    try:
        checks = json.loads(done.stdout)["checks"]
    except ValueError:
        output.warn("The agents' settings were not renewed. Run `kenning doctor --fix`.")
        return
    for check in checks:
        if not check["ok"]:
            output.warn(f"{check['detail']} {check['fix']}")
