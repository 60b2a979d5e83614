"""Beside an encrypted store, hooks keep no conversation that they can do without. The server leaves a mark for them."""

from pathlib import Path

from kenning.client import last_brief
from kenning.client.http import Client
from kenning.client.paths import home
from kenning.client.state import GIVEN_TEXTS, SessionState, forget_given_texts

_MARK = "encrypted"


def is_on(client: Client) -> bool:
    return not client.is_team and (home() / _MARK).exists()


def end_turn(state: SessionState) -> None:
    """An agent that must be told again at every turn asks the server again."""
    for name in GIVEN_TEXTS:
        if state.get(name, str):
            state.drop(name)


def begin(folder: Path) -> None:
    """Marks this Kenning folder, and deletes the copies that hooks have left in it."""
    (folder / _MARK).touch()
    last_brief.forget(folder)
    forget_given_texts(folder)
    for file in folder.glob("sessions/*/*/reply"):
        file.unlink(missing_ok=True)


def end(folder: Path) -> None:
    (folder / _MARK).unlink(missing_ok=True)
