"""Turns that stay in their transcripts while the spool is full, or would lie beside an encrypted store.

A file says where one stretch of them lies.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path

from kenning.client import sparing, spool, transcripts
from kenning.client.contract import Transcript
from kenning.client.conversation import Conversation
from kenning.client.files import fits, read_record, write_object
from kenning.client.http import Client
from kenning.client.transcripts import Bookmark, Source

_STRETCH = {"agent": str, "session": str, "project": str, "path": str, "since": str, "start": [int], "end": [int]}


def waiting(client: Client) -> list[Path]:
    return sorted(_folder(client).glob("*.json"))


def is_needed(client: Client) -> bool:
    """Also while earlier turns wait here, so that a session reaches the server in its order."""
    return sparing.is_on(client) or bool(waiting(client)) or spool.is_full(client)


def add(conversation: Conversation, source: Source, start: Bookmark, end: Bookmark) -> None:
    stretch = {**conversation.about, "path": str(source.path), "since": source.since, "start": start, "end": end}
    write_object(_folder(conversation.client) / f"{time.time_ns()}-{os.getpid()}.json", stretch)


def send(client: Client, transcript_of: Callable[[str], Transcript | None], until: float) -> None:
    """Send what waits, oldest first, until the spool is full again or the monotonic clock reaches `until`."""
    for file in waiting(client):
        if time.monotonic() >= until or spool.is_full(client):
            return
        if sparing.is_on(client):  # This raises unless the server can take them at once.
            client.call("GET", "/ready", timeout=max(until - time.monotonic(), 0.01))
        stretch = read_record(file, _STRETCH)
        if fits(stretch, _STRETCH) and (transcript := transcript_of(stretch["agent"])):
            source = Source(Path(stretch["path"]), transcript, stretch["session"], stretch["since"])
            turns = transcripts.between(source, stretch["start"], stretch["end"])
            Conversation(client, stretch["agent"], stretch["session"], stretch["project"]).keep(turns)
        file.unlink(missing_ok=True)
        spool.flush(client, until)


def _folder(client: Client) -> Path:
    return spool.folder(client) / "in-transcripts"
