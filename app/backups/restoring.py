"""Checking a backup, and making it the server's database."""

import shutil
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from kenning import clock
from kenning.backups import archives, destinations, keeping, requested
from kenning.backups.archives import Backup
from kenning.errors import Conflict, Invalid, Phrase, Refusal
from kenning.settings import Settings
from kenning.store import events, keys, narrowing, people, schema, sessions, snapshots
from kenning.store.database import Damaged, Database, connect, explaining_faults


@dataclass(frozen=True)
class Restored:
    name: str
    holds: dict[str, int]
    saved_as: str | None  # the state before: a backup's name or, if it was damaged, a folder
    removed: dict[str, int] | None  # None where no later state of the same server could be read
    narrowed: list[Phrase]  # access that was taken away since, and stays so
    known_until: str | None  # without the present state, the time of the backup that stood in for it
    has_admin: bool


def verify(settings: Settings, backup: Backup) -> dict[str, int]:
    """Does all that a restore does, short of putting it in place, and checks the indexes. Returns what it holds."""
    try:
        with keeping.workspace(settings) as folder, closing(Database(_unpack(settings, backup, folder))) as database:
            with database.reading() as db:
                problems, holds = snapshots.disagreements(db), snapshots.counts(db)
            if problems:
                raise Invalid(
                    "%(name)s can be restored, but in it %(faults)s.",
                    "bad_backup",
                    name=backup.name,
                    faults=", ".join(problems),
                )
    except (keys.StoreLocked, keys.WrongPassphrase):
        raise  # that says nothing of the backup
    except Refusal as error:
        keeping.note_verdict(settings, backup, error.message)
        raise
    keeping.note_verdict(settings, backup, None)
    return holds


def restore(settings: Settings, backup: Backup, token_id: int | None = None) -> Restored:
    """The caller makes sure that nothing else has the database open. It is not replaced until the new one is complete.

    `token_id` is that of an admin who asked in a browser, and may have no other way in. The store stays encrypted if it
    is, and becomes so if the backup is: a server that lost its database makes a plain one before anyone can restore.
    """
    present = settings.database_path
    with keeping.workspace(settings) as folder:
        try:
            path = _unpack(settings, backup, folder)
        except (keys.StoreLocked, keys.WrongPassphrase):
            if token_id is None:
                raise
            raise Conflict(
                "%(name)s is under a passphrase that this server lacks. `kenning backup restore` asks for it.",
                name=backup.name,
            ) from None
        if (key := keys.held.get(present)) and key != keys.held.get(path):
            snapshots.recode(path, folder / present.name, key)
            path.unlink()
            path = folder / present.name
        saved_as, removed, known_until, is_damaged = None, None, None, False
        narrowed: list[Phrase] = []
        with closing(Database(path)) as database:
            if present.exists():
                try:
                    removed, narrowed = _carry_over(present, database)
                    saved_as = keeping.take(settings, "restore", destinations.local(settings), folder).name
                except Damaged:
                    is_damaged = True
            if removed is None and (newest := _newest_since(settings, backup, folder)):
                known_until = clock.stamp(newest[0].at)
                removed, narrowed = _carry_over(newest[1], database)
            person_id = None if token_id is None else _keep_signed_in(present, database, token_id)
            aside = settings.home / f"damaged-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
            with database.writing() as db:
                snapshots.drop_single_use_secrets(db)
                events.add(db, "restore_backup", person_id, subject=backup.name)
                holds = snapshots.counts(db)
                has_admin = any(each.is_admin and not each.disabled_at for each in people.everyone(db))
                saved_as = str(aside) if is_damaged else saved_as
                restored = Restored(backup.name, holds, saved_as, removed, narrowed, known_until, has_admin)
                requested.note(db, requested.Record(backup.name, outcome=asdict(restored)))
            database.scrub()
        if is_damaged:
            _set_aside(settings, aside)
        elif present.exists():
            connect(present, writable=True).close()  # folds the log into the file, in case the swap is cut short
            # The last connection removes the log. Whoever is left would go on with the old file, unnoticed.
            if token_id and present.with_name(f"{present.name}-wal").exists():
                raise Conflict("Another program, such as Litestream, has the database open. Stop it, then restore.")
        for suffix in ("-wal", "-shm"):
            present.with_name(present.name + suffix).unlink(missing_ok=True)
        destinations.settle(path, present)
        # Every job is due again: the backup may hold history that has expired since.
        shutil.rmtree(settings.home / "jobs", ignore_errors=True)
        sessions.discard(settings.home)
    return restored


def _keep_signed_in(present: Path, database: Database, token_id: int) -> int:
    with explaining_faults(present), closing(connect(present, writable=False)) as later, database.writing() as db:
        person_id = narrowing.keep_admin_signed_in(db, later, token_id)
    if person_id is None:
        raise Conflict(
            "You were no admin when this backup was taken, so it would shut you out. "
            "Ask someone who was, or use `kenning backup restore`."
        )
    return person_id


def _unpack(settings: Settings, backup: Backup, folder: Path) -> Path:
    path = archives.fetch(backup, folder, settings.backup_passphrase)
    archives.unlock(path, keys.held.get(settings.database_path), [settings.passphrase] if settings.passphrase else [])
    with explaining_faults(path), closing(connect(path, writable=False)) as db:
        if found := snapshots.damage(db):
            raise Invalid("%(name)s is damaged: %(fault)s", "bad_backup", name=backup.name, fault=found[0])
    if not schema.applied(path):
        raise Invalid("%(name)s does not hold a database of Kenning's.", "bad_backup", name=backup.name)
    schema.migrate(path)
    return path


def _carry_over(present: Path, database: Database) -> tuple[dict[str, int] | None, list[Phrase]]:
    if not schema.applied(present):
        raise Damaged("%(name)s is empty.", name=present.name)
    if snapshots.server_id(present) != snapshots.server_id(database.path):
        return None, []
    with closing(connect(present, writable=False)) as later, database.writing() as db:
        carried = snapshots.take_removals(db, later), narrowing.keep_narrower_access(db, later)
        narrowing.keep_audit_trail(db, later)
    return carried


def _newest_since(settings: Settings, backup: Backup, folder: Path) -> tuple[Backup, Path] | None:
    """The same server's latest backup that opens, unpacked, if it is later than this one."""
    with suppress(Refusal):  # the destination may be out of reach
        for later in keeping.listing(settings):
            if later.server == backup.server and later.at > backup.at:
                with suppress(Refusal):
                    return later, _unpack(settings, later, folder)
    return None


def _set_aside(settings: Settings, folder: Path) -> None:
    folder.mkdir(mode=0o700)
    for file in list(settings.home.glob("kenning.db*")):
        file.rename(folder / file.name)
