"""Commands for backups. They use the server's settings and files, and no token."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kenning import clock
from kenning.cli import output
from kenning.cli.host import load_settings
from kenning.cli.host.encryption import ask, unlocked, with_passphrase
from kenning.errors import Conflict

if TYPE_CHECKING:
    from kenning.backups.archives import Backup
    from kenning.backups.restoring import Restored
    from kenning.settings import Settings


@click.group()
def backup() -> None:
    """Take, check and restore backups, on the server's host."""


@backup.command()
def now() -> None:
    """Take a backup. The server may be running."""
    from kenning.backups import keeping

    taken = keeping.back_up(unlocked(load_settings()), "manual")
    assert taken
    output.answer(_facts(taken), f"Saved {taken.name} in {taken.destination.label}")


@backup.command("list")
def list_backups() -> None:
    """List the backups, the newest first."""
    from rich.filesize import decimal

    from kenning.backups import keeping

    chosen = load_settings()
    found = keeping.listing(chosen)
    if error := keeping.state(chosen).get("error"):
        output.warn(f"The last backup failed. {error}")
    rows = [
        [each.name, each.size and decimal(each.size), "yes" if each.is_encrypted else "no", each.destination.label]
        for each in found
    ]
    output.answer(
        {"backups": [_facts(each) for each in found]},
        (lambda: output.table(["name", "size", "encrypted", "destination"], rows))
        if found
        else "There are no backups yet.",
    )


@backup.command()
@click.argument("name", required=False)
def verify(name: str | None) -> None:
    """Check that a backup can be restored. NAME may be a file; without it, the newest is checked."""
    from kenning.backups import restoring

    chosen = load_settings()
    found = _find(chosen, name)
    holds = restoring.verify(with_passphrase(chosen) if found.key_id else chosen, found)
    output.answer(_facts(found) | {"holds": holds}, f"{found.name} is sound. {_contents(holds)}")


@backup.command()
@click.argument("name")
def restore(name: str) -> None:
    """Save the present state, and replace it with a backup. NAME may be a file. Stop the server first."""
    from kenning.server.running import hold_home

    chosen = load_settings()
    found = _find(chosen, name)
    try:
        lock = hold_home(chosen)
    except Conflict:
        raise Conflict("A server is running on %(home)s. Stop it, then restore.", home=chosen.home) from None
    try:
        restored = _restore(chosen, found)
    finally:
        lock.release()
    if restored.removed is None or restored.known_until:
        since = f"the newest backup ({restored.known_until})" if restored.known_until else "the backup"
        output.warn(
            "The present state of this server could not be read. Tokens revoked, people disabled, access taken away "
            f"and data erased since {since} are back: remove them again."
        )
    if not restored.has_admin:
        output.warn("Nobody who was an admin then is one still. `kenning admin create EMAIL` makes one.")
    facts = asdict(restored) | {"narrowed": [str(line) for line in restored.narrowed]}
    output.answer(facts, lambda: _show_restored(restored))


def _restore(settings: "Settings", found: "Backup") -> "Restored":
    from kenning.backups import encryption, restoring
    from kenning.store.keys import WrongPassphrase

    was_encrypted = encryption.is_on(settings)
    settings = unlocked(with_passphrase(settings) if found.key_id else settings)
    try:
        restored = restoring.restore(settings, found)
    except WrongPassphrase:
        if not was_encrypted:
            raise
        output.warn(f"{found.name} is under another passphrase than the store, which keeps its own.")
        restored = restoring.restore(encryption.given(settings, ask("The backup's passphrase")), found)
    if encryption.is_on(settings) and not was_encrypted:
        output.chatter("The store is encrypted under that passphrase.")
        encryption.unlock(settings)
        for line in encryption.tidy(settings):
            output.warn(f"Left as it was: {line}")
    return restored


def _find(settings: "Settings", name: str | None) -> "Backup":
    from kenning.backups import keeping

    return keeping.find_file(Path(name)) if name and Path(name).is_file() else keeping.find(settings, name)


def _facts(backup: "Backup") -> dict[str, Any]:
    return {
        "name": backup.name,
        "at": clock.stamp(backup.at),
        "reason": backup.reason,
        "bytes": backup.size,
        "encrypted": backup.is_encrypted,
        "destination": backup.destination.label,
    }


def _contents(counts: dict[str, int]) -> str:
    labels = {"history": "history entries", "files": "file versions"}
    return ", ".join(f"{labels.get(what, what)}: {count:,}" for what, count in counts.items()).capitalize() + "."


def _show_restored(restored: "Restored") -> None:
    output.say(f"Restored {restored.name}. {_contents(restored.holds)}")
    if restored.removed and any(restored.removed.values()):
        output.say(f"What was erased, revoked or disabled since stays so. {_contents(restored.removed)}")
    if restored.narrowed:
        output.say("Access that was taken away since stays so:")
        for line in restored.narrowed:
            output.say(f"  {line}")
    if restored.saved_as:
        output.say(f"The state before is saved as {restored.saved_as}")
    output.chatter("Start the server again.")
