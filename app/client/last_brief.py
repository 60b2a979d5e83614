"""The copy of each project's last brief, for a session that starts while the server is away.

The server gives each copy a stamp, which changes when something is erased, one of its memories ends, or the user's
access changes. A copy whose stamp has changed is deleted, whichever project the hook that learns of it runs in.
"""

import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from kenning.client import markers
from kenning.client.errors import KenningError, ServerError, Unreachable
from kenning.client.files import fits, read_record, write_object
from kenning.client.http import Client
from kenning.client.paths import home

MOST = 50
_KEPT_SECONDS = 3 * 24 * 3600  # It spans a weekend. For this long, a machine that is offline can miss a purge.
_ABOUT = {"agent": str, "project": (str, type(None)), "session": str}
_COPY = {"about": _ABOUT, "login": str, "at": float, "text": str, "memories": [str], "stamp": str}

Copy = dict[str, Any]


def means_away(error: KenningError) -> bool:
    """A proxy may answer for a server that is down. What Kenning itself answers is never overruled by a copy."""
    is_from_proxy = isinstance(error, ServerError) and error.code == "bad_answer" and error.status >= 500
    return is_from_proxy or isinstance(error, Unreachable)


def renew(client: Client, about: dict[str, Any], brief: dict[str, Any] | None, timeout: float) -> None:
    """Keeps the server's answer `brief`, if there is one, and deletes the copies that no longer hold."""
    copies = _copies(client)
    if brief:
        file = _file(client, about)
        file.unlink(missing_ok=True)
        copies.pop(file, None)
    if brief and "\n## " in brief["text"]:  # Without a section it only says how to use the server.
        ids = [each["id"] for each in brief.get("memories", [])]
        fresh = {"about": about, "login": _login(client), "at": time.time(), "text": brief["text"], "memories": ids}
        copies[file] = fresh
    if not copies:
        return
    asked = [{"project": copy["about"]["project"], "memories": copy["memories"]} for copy in copies.values()]
    stamps = client.call("POST", "/brief/stamps", {"briefs": asked}, timeout=timeout).get("stamps", [])
    for (file, copy), stamp in zip(copies.items(), stamps, strict=False):
        if stamp and "stamp" not in copy:
            write_object(file, copy | {"stamp": stamp})
        elif stamp != copy.get("stamp"):
            file.unlink(missing_ok=True)


def recall(client: Client, about: dict[str, Any]) -> tuple[str, str] | None:
    """The text for the agent, marked as old, and a notice for the user."""
    copy = _copies(client).get(_file(client, about))
    if not copy or copy["about"] | {"session": about["session"]} != about:
        return None
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(copy["at"]))
    warning = f"Kenning's server is away. This is an OLD brief, from {when}: some of it may no longer hold."
    text = copy["text"].replace(f"\nSession: {copy['about']['session']}\n", f"\nSession: {about['session']}\n", 1)
    notice = f"Kenning: {client.url} does not answer, so this session has the brief of {when}."
    return text.replace(markers.OPEN, f"{markers.OPEN}\n{warning}", 1), notice


def forget(folder: Path | None = None) -> None:
    """Deletes every copy in this Kenning folder, which is the user's by default."""
    for file in ((folder or home()) / "briefs").glob("*.json"):
        file.unlink(missing_ok=True)


def _copies(client: Client) -> dict[Path, Copy]:
    """This login's newest. Those beyond them, and any that is too old or damaged, are deleted."""
    found = {file: read_record(file, _COPY) for file in (home() / "briefs").glob("*.json")}
    kept: dict[Path, Copy] = {}
    for file, copy in sorted(found.items(), key=lambda item: -item[1].get("at", 0)):
        if not (fits(copy, _COPY) and abs(time.time() - copy["at"]) < _KEPT_SECONDS and len(kept) < MOST):
            with suppress(OSError):
                file.unlink()
        elif copy["login"] == _login(client):
            kept[file] = copy
    return kept


def _login(client: Client) -> str:
    return f"{client.identity} {zlib.crc32(client.token.encode()):08x}"


def _file(client: Client, about: dict[str, Any]) -> Path:
    key = f"{_login(client)} {about['agent']} {about['project']}"
    return home() / "briefs" / f"{zlib.crc32(key.encode()):08x}.json"
