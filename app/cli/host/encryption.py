"""Commands that encrypt, decrypt and unlock the store."""

import sys
import time
from typing import TYPE_CHECKING

import click

from kenning.cli import output
from kenning.cli.host import load_settings
from kenning.client import files
from kenning.client.errors import ServerError
from kenning.client.http import Client
from kenning.errors import Conflict, Invalid

if TYPE_CHECKING:
    from kenning.settings import Settings


def with_passphrase(settings: "Settings") -> "Settings":
    """At a terminal, it asks for one that is not set."""
    from kenning.backups import encryption

    if settings.passphrase or not sys.stdin.isatty():
        return settings
    return encryption.given(settings, ask("Passphrase"))


def unlocked(settings: "Settings") -> "Settings":
    from kenning.backups import encryption

    if encryption.is_on(settings):
        settings = with_passphrase(settings)
    encryption.unlock(settings)
    return settings


@click.command()
@click.option("--change", is_flag=True, help="Ask for a new passphrase for a store that is encrypted already.")
def encrypt(change: bool) -> None:
    """Encrypt the store and its backups under a passphrase. Stop the server first."""
    left = _convert(encrypting=True, change=change)
    output.answer({"encrypted": True, "left": left}, "The store is encrypted.")
    output.chatter("Keep the passphrase somewhere safe: nothing opens the store or its backups without it.")


@click.command()
def decrypt() -> None:
    """Turn an encrypted store and its backups back into plain ones. Stop the server first."""
    left = _convert(encrypting=False, change=False)
    output.answer({"encrypted": False, "left": left}, "The store is not encrypted.")


@click.command()
def unlock() -> None:
    """Give the passphrase to a server that started locked."""
    from kenning.server import running, unlocking

    chosen = load_settings()
    try:
        running.hold_home(chosen, 0).release()
    except Conflict:
        pass
    else:
        raise Conflict("No server is running on %(home)s. Start it with `kenning serve`.", home=chosen.home)
    if url := files.read_record(unlocking.address_file(chosen), {}).get("url"):
        passphrase = chosen.passphrase.get_secret_value() if chosen.passphrase else ask("Passphrase")
        client = Client(url, "")
        client.call("POST", "/unlock", {"passphrase": passphrase})
        while _is_starting(client):
            time.sleep(0.2)
    output.answer({"locked": False}, "Kenning is unlocked." if url else "Kenning is not locked.")


def _is_starting(client: Client) -> bool:
    try:
        client.call("GET", "/ready")
    except ServerError as error:
        if error.code == "starting":
            return True
        raise
    return False


def _convert(*, encrypting: bool, change: bool) -> list[str]:
    from kenning.backups import encryption
    from kenning.server.running import hold_home

    chosen = load_settings()
    try:
        lock = hold_home(chosen)
    except Conflict:
        raise Conflict("A server is running on %(home)s. Stop it first.", home=chosen.home) from None
    try:
        chosen, passphrase = unlocked(chosen), None
        if encrypting:
            wanted = chosen if chosen.passphrase and not change else encryption.given(chosen, _ask_for_new())
            passphrase = wanted.passphrase
        left = encryption.convert(chosen, passphrase)
    finally:
        lock.release()
    for line in left:
        output.warn(f"Left as it was: {line}")
    return left


def ask(prompt: str, twice: bool = False) -> str:
    return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True)).strip()


def _ask_for_new() -> str:
    from kenning.settings import SHORTEST_PASSPHRASE

    if len(passphrase := ask("New passphrase", twice=True)) < SHORTEST_PASSPHRASE:
        raise Invalid("A passphrase needs %(least)s characters at least.", least=SHORTEST_PASSPHRASE)
    return passphrase
