"""Unlocking the store, and converting it with its backups from one passphrase, or none, to another.

Each file is converted beside itself, compared, and then renamed into place. So a conversion can be killed at any point,
and run again. The caller makes sure that no server runs.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from pydantic import SecretStr

from kenning.backups import archives, destinations, keeping
from kenning.backups.archives import Backup
from kenning.client import sparing
from kenning.documents import git
from kenning.errors import Conflict, NotFound, Refusal
from kenning.settings import Settings
from kenning.store import keys, sessions, snapshots
from kenning.store.database import Fault
from kenning.store.keys import Key


def is_on(settings: Settings) -> bool:
    return keys.salt_in(settings.database_path) is not None


def given(settings: Settings, passphrase: str) -> Settings:
    """The settings with a passphrase that someone typed."""
    return settings.model_copy(update={"passphrase": SecretStr(passphrase.strip())})


def unlock(settings: Settings) -> None:
    """Call this before the store is opened. One that is yet to be made is encrypted if there is a passphrase."""
    path, passphrase, key = settings.database_path, settings.passphrase, None
    if is_on(settings):
        if passphrase is None:
            raise keys.locked(path.name)
        key = keys.opening(path, passphrase.get_secret_value())
    elif passphrase and not keys.is_plain(path):
        key = keys.new(passphrase.get_secret_value())
    _hold(settings, key)


def refuse_a_plain_store(settings: Settings) -> None:
    """Whoever starts a server with a passphrase believes that it encrypts."""
    if settings.passphrase and keys.is_plain(settings.database_path):
        raise Conflict(
            "A passphrase is set, but the store is not encrypted. Run `kenning admin encrypt`, or unset the passphrase."
        )


def convert(settings: Settings, passphrase: SecretStr | None) -> list[str]:
    """The store must be unlocked. Returns what had to be left as it was, each with the reason."""
    path = settings.database_path
    if not path.exists():
        raise NotFound("There is no database in %(home)s. Is KENNING_HOME the server's?", home=settings.home)
    old = keys.held.get(path)
    key = None
    if passphrase:
        key = old if old and passphrase == settings.passphrase else keys.new(passphrase.get_secret_value())
    passphrases = [each for each in (settings.passphrase, passphrase) if each]
    with keeping.workspace(settings) as folder:
        if old is None:  # from here on, a server that starts finishes the work
            _convert_store(settings, folder, key)
        try:
            found = keeping.listing(settings)
        except Refusal as refusal:
            found, left = _on_this_host(settings), [refusal.message]
        else:
            left = []
        left += _convert_backups(settings, found, folder, key, passphrases)
        _convert_store(settings, folder, key)
    if key:
        return left + _drop_copies(settings)
    _allow_copies(settings)
    return left


def tidy(settings: Settings) -> list[str]:
    """For an encrypted store that starts: removes what a killed command left readable. Returns what still is."""
    if not (key := keys.held.get(settings.database_path)):
        _allow_copies(settings)
        return []
    left = _drop_copies(settings)
    try:
        with keeping.workspace(settings) as folder:
            found = keeping.listing(settings) if settings.backup_kind == "folder" else _on_this_host(settings)
            plain = [backup for backup in found if not backup.is_encrypted]
            (settings.home / "backups" / ".arriving").unlink(missing_ok=True)
            return left + _convert_backups(settings, plain, folder, key, [])
    except Refusal as refusal:
        return [*left, refusal.message]


def _on_this_host(settings: Settings) -> list[Backup]:
    return archives.found_in(destinations.local(settings))


def _hold(settings: Settings, key: Key | None) -> None:
    keys.hold(settings.database_path, key)
    keys.hold(settings.home / sessions.FILE, key)


def _convert_store(settings: Settings, folder: Path, key: Key | None) -> None:
    path, running = settings.database_path, settings.home / sessions.FILE
    if keys.held.get(path) == key:
        return
    snapshots.recode(path, folder / path.name, key)
    is_kept = False
    if running.exists():
        with suppress(Refusal, Fault):  # a server starts it afresh if it is unfit
            snapshots.recode(running, folder / running.name, key)
            is_kept = True
    sessions.discard(settings.home)
    for suffix in ("-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    destinations.settle(folder / path.name, path)
    if is_kept:
        destinations.settle(folder / running.name, running)
    _hold(settings, key)


def _convert_backups(
    settings: Settings, found: list[Backup], folder: Path, key: Key | None, passphrases: list[SecretStr]
) -> list[str]:
    """Another server's backups in a shared place are its own affair.

    Those in the age format are converted too, as their passphrase may stand in the settings beside the store.
    """
    if not found:
        return []
    server, local, left = snapshots.server_id(settings.database_path), destinations.local(settings).label, []
    wanted = key and key.id
    done = {(each.name, each.destination.label) for each in found if each.key_id == wanted and each.is_whole}
    for backup in found:
        is_ours = backup.server == server or backup.destination.label == local
        if is_ours and backup.key_id != wanted:
            try:
                if (backup.name, backup.destination.label) not in done:  # by a run that was cut short
                    _convert_backup(settings, backup, folder / "backup", key, passphrases)
                for file in backup.files:
                    backup.destination.delete(file)
            except Refusal as refusal:
                left.append(f"{backup.files[0]} in {backup.destination.label}: {refusal.message}")
    return left


def _convert_backup(
    settings: Settings, backup: Backup, folder: Path, key: Key | None, passphrases: list[SecretStr]
) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    path = archives.fetch(backup, folder, settings.backup_passphrase)
    archives.unlock(path, keys.held.get(settings.database_path), passphrases)
    snapshots.recode(path, folder / "converted.db", key)
    wrapping = settings.backup_passphrase if backup.files[0].endswith(".age") else None
    archives.store(folder / "converted.db", backup.name, backup.destination, wrapping, key)


def _allow_copies(settings: Settings) -> None:
    sparing.end(settings.home)
    (settings.home / "git" / git.KEEP_NONE).unlink(missing_ok=True)


def _drop_copies(settings: Settings) -> list[str]:
    """Caches go. The others may be all that is left of something, so they are only named."""
    sparing.begin(settings.home)
    (settings.home / "git").mkdir(mode=0o700, exist_ok=True)
    (settings.home / "git" / git.KEEP_NONE).touch()  # git cannot encrypt its copy of a remote
    for copy in settings.home.glob("git/*.git"):
        shutil.rmtree(copy)
    kept = [file.parent for file in settings.home.glob("damaged-*/kenning.db") if not keys.salt_in(file)]
    return [f"{path} is not encrypted. Delete it." for path in [*kept, *settings.home.glob(".kenning.db-litestream")]]
