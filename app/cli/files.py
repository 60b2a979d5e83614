"""Commands for a person's private files."""

import difflib
import time
from datetime import datetime
from pathlib import Path

import click

from kenning.agents import memory_folder, own_files
from kenning.agents.installation import Installation, agent_of
from kenning.cli import common, output, wiring
from kenning.cli.common import Json, project_option, server
from kenning.client import config, mirror_files, mirror_memory, switch
from kenning.client.http import Client, run_by_agent

_MOST_KB = mirror_files.MAX_BYTES // 1000

version_option = click.option("--version", type=click.IntRange(1), metavar="N", help="By default the last one.")


@click.group()
def files() -> None:
    """Take your skills and commands to every machine, and see and restore versions of your agents' files."""


@files.command()
@click.option("--off", is_flag=True, help="Stop. The files stay.")
def follow(off: bool) -> None:
    """Let your skills and commands follow you to and from this machine, once you have approved each change."""
    client = Client.from_home()
    if not off and run_by_agent():
        raise click.ClickException("A coding agent cannot agree to that. Run this in a terminal of your own.")
    if not off and not switch.sends_files(client):
        raise click.ClickException(
            f"Your files do not go to {client.url}. To agree to that, run `kenning init --files` first."
        )
    names = list(dict.fromkeys(map(agent_of, Installation().agents)))
    choices = config.load()
    config.save(choices | {"follow_on": choices.get("follow_on", {}) | {client.identity: not off}})
    if off:
        output.answer({"follows": False}, "Skills and commands no longer follow you to or from this machine.")
        return
    taken = [path for name in names for path in own_files.sync(name, client, time.monotonic() + 600, fetch=True)]
    waiting = client.call("GET", "/files")["waiting"]
    for path in taken:
        output.chatter(f"Updated {path}")
    staying = list(dict.fromkeys(str(file) for name in names for file in own_files.left_behind(name)))
    said = "Your skills and commands now follow you to and from this machine."
    output.answer({"follows": True, "updated": taken, "waiting": waiting, "left_behind": staying}, said)
    if staying:
        output.chatter(f"These stay here, as they are not UTF-8 text, are over {_MOST_KB} kB or hold a secret:")
    for file in staying:
        output.chatter(f"  {file}")
    if waiting:
        output.chatter(f"Files that wait for you to approve them: {waiting:,}. See {client.url}/queue/files")


@files.command("list")
@click.argument("path", required=False)
@project_option
def list_files(path: str | None, project: str | None) -> None:
    """List your files, those in a folder, or the versions of one."""
    found = _below(path, project)
    if path and [each["path"] for each in found] == [path]:
        found = server().call("GET", "/files", query=_about(path, project))["files"]
    output.answer({"files": found}, lambda: _show(found))


@files.command()
@click.argument("path")
@version_option
@project_option
def show(path: str, version: int | None, project: str | None) -> None:
    """Print a version of a file."""
    found = _read(path, version, project)
    output.answer(found, found["text"].replace("\r\n", "\n").removesuffix("\n"))


@files.command()
@click.argument("path")
@version_option
@wiring.yes_option
@click.option("--unapproved", is_flag=True, help="With --yes, also write texts that you have not approved, unread.")
@project_option
def restore(path: str, version: int | None, yes: bool, unapproved: bool, project: str | None) -> None:
    """Write a file, or all in a folder such as claude-code, to this machine. What it replaces is backed up."""
    found = [each["path"] for each in _below(path, project) if each["path"] == path or not each["deleted"]]
    if not found:
        raise click.ClickException(f"You have no file {path}. `kenning files list` shows those that you have.")
    if version and found != [path]:
        raise click.UsageError("--version needs the path of one file.")
    read = {each: _read(each, version, project) for each in found}
    planned = [(each, _target(each), read[each]["text"]) for each in found]
    planned = [(each, file, text) for each, file, text in planned if not _holds(file, text)]
    # Any of the person's agent tokens may have sent these.
    to_read = [each for each, _, _ in planned if not _is_memory(each) and read[each]["file"]["state"] != "approved"]
    left_out = to_read if yes and not (unapproved or version) else []
    planned = [(each, file, text) for each, file, text in planned if each not in left_out]
    for each, file, text in planned:
        heading = f"{'Replaces' if file.exists() else 'Creates'} {file}"
        if yes or each not in to_read:
            output.chatter(heading)
        else:
            click.secho(output.plain(f"{heading}, with a text that you have not approved:"), err=True, bold=True)
            _show_change(file, text)
    if planned and not yes:
        click.confirm("Go ahead?", abort=True, err=True)
    backups = own_files.new_backups_folder()
    for each, file, text in planned:
        try:
            _write(each, file, text, backups)
        except OSError as error:
            raise click.ClickException(f"{file} could not be written: {error.strerror}") from error
    kept = str(backups) if backups.exists() else None
    message = f"Restored {len(planned)} of {len(found)}." if planned or left_out else "Nothing differs."
    answer = {"restored": [str(file) for _, file, _ in planned], "backups": kept, "unapproved": left_out}
    output.answer(answer, message + (f" What was there is in {kept}." if kept else ""))
    if left_out:
        output.warn(
            f"Left out, because you have not approved them: {', '.join(left_out)}. Any of your agents may have sent "
            "them. Run this without --yes to read them first, or add --unapproved."
        )
        raise click.exceptions.Exit(1)


@files.command()
@click.argument("path")
@wiring.yes_option
@project_option
def erase(path: str, yes: bool, project: str | None) -> None:
    """Erase every version of a file or folder from the server. The files on your machines stay."""
    about = _about(path, project)
    if not yes:
        click.confirm(f"Erase every version of {path} from the server, for good?", abort=True, err=True)
    erased = server().call("DELETE", "/files", query=about)
    output.answer(erased, f"Versions erased: {erased['erased']}.")


def _is_memory(path: str) -> bool:
    return path.partition("/")[0] == mirror_memory.FOLDER


def _about(path: str, project: str | None) -> Json:
    return {"path": path.rstrip("/"), "project": common.needed(project) if _is_memory(path) else None}


def _below(path: str | None, project: str | None) -> list[Json]:
    shelves = [_about(path, project)["project"]] if path else dict.fromkeys([None, project])
    found = [each for shelf in shelves for each in server().call("GET", "/files", query={"project": shelf})["files"]]
    return [each for each in found if not path or f"{each['path']}/".startswith(f"{path.rstrip('/')}/")]


def _read(path: str, version: int | None, project: str | None) -> Json:
    return server().call("GET", "/files/text", query={**_about(path, project), "version": version})


def _target(path: str) -> Path:
    if _is_memory(path):
        folder = memory_folder.of(Path.cwd())
        file = folder and mirror_memory.target(folder, path)
    else:
        file = own_files.target(path)
    if file is None:
        raise click.ClickException(f"{path} has no place on this machine. `kenning files show` prints it.")
    return file


def _holds(file: Path, text: str) -> bool:
    return file.is_file() and own_files.own_part(mirror_files.read_text(file) or "") == text


def _write(path: str, file: Path, text: str, backups: Path) -> None:
    own_files.back_up(file, backups / path)
    if _is_memory(path) and (folder := memory_folder.of(Path.cwd())):
        mirror_memory.write(folder, file, text)
    else:
        own_files.write(file, text)


def _show_change(file: Path, text: str) -> None:
    present = own_files.own_part(mirror_files.read_text(file) or "")
    for line in list(difflib.unified_diff(present.splitlines(), text.splitlines(), lineterm=""))[2:]:
        click.echo(f"  {output.plain(line)}", err=True)


def _show(found: list[Json]) -> None:
    if not found:
        output.say("There are none. Hooks send them: to a team server, only after `kenning init --files`.")
        return
    output.table(
        ["version", "when", "machine", "bytes", "state", "path"],
        [
            [
                each["version"],
                f"{datetime.fromisoformat(each['at']).astimezone():%Y-%m-%d %H:%M}",
                each["machine"],
                "deleted" if each["deleted"] else f"{each['size']:,}",
                each["state"],
                each["path"],
            ]
            for each in found
        ],
    )
