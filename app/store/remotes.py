"""SQL for git remotes, the files in common with them, and their conflicts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from kenning import clock, stamps
from kenning.store import events, people, state
from kenning.store.database import IN_LIST, Connection, as_list

State = Literal["new", "synced", "conflicts", "offline", "refused"]
ConflictKind = Literal["clash", "unreviewed", "refused"]
Choice = Literal["ours", "theirs", "file"]


@dataclass(frozen=True)
class Remote:
    brain_id: int
    url: str
    branch: str | None
    reviewed: bool
    head: str | None
    event_id: int
    pushing: str | None
    state: State
    message: str
    failures: int
    tried_at: str | None
    synced_at: str | None

    @property
    def stamp(self) -> str:
        return stamps.of("remote", self.url, self.branch, self.reviewed)


@dataclass(frozen=True)
class Tracked:
    file: str
    memory_id: str
    project: str | None
    path: str | None
    blob: str | None
    digest: str
    event_id: int
    proposed_revision: int | None = None
    proposed_blob: str | None = None
    proposed_digest: str | None = None


@dataclass(frozen=True)
class SyncConflict:
    file: str
    memory_id: str | None
    kind: ConflictKind
    reason: str
    version: str = ""
    ours: str | None = None
    theirs: str | None = None
    draft: str | None = None
    choice: Choice | None = None
    chosen_text: str | None = None
    chosen_by: int | None = None


def every(db: Connection) -> dict[int, Remote]:
    rows = db.execute("select * from remotes")
    return {row["brain_id"]: Remote(**{**dict(row), "reviewed": bool(row["reviewed"])}) for row in rows}


def add(db: Connection, brain_id: int, url: str, branch: str | None, reviewed: bool) -> None:
    remove(db, brain_id)
    db.execute(
        "insert into remotes (brain_id, url, branch, reviewed, event_id) values (?, ?, ?, ?, ?)",
        (brain_id, url, branch, reviewed, last_event(db)),
    )


def remove(db: Connection, brain_id: int) -> None:
    db.execute("delete from remotes where brain_id = ?", (brain_id,))


def update(db: Connection, brain_id: int, **columns: object) -> None:
    assignments = ", ".join(f"{name} = ?" for name in columns)
    db.execute(f"update remotes set {assignments} where brain_id = ?", (*columns.values(), brain_id))


def has_proposed(db: Connection, memory_id: str, number: int) -> bool:
    sql = "select 1 from sync_files where memory_id = ? and proposed_revision = ?"
    return db.execute(sql, (memory_id, number)).fetchone() is not None


def tracked(db: Connection, brain_id: int) -> list[Tracked]:
    rows = db.execute("select * from sync_files where brain_id = ? order by file", (brain_id,))
    return [Tracked(*tuple(row)[1:]) for row in rows]


def track(db: Connection, brain_id: int, rows: Iterable[Tracked], forget: Iterable[str] = ()) -> None:
    db.executemany("delete from sync_files where brain_id = ? and file = ?", [(brain_id, file) for file in forget])
    for row in rows:
        _put(db, "sync_files", brain_id, row)


def conflicts(db: Connection, brain_id: int) -> list[SyncConflict]:
    rows = db.execute("select * from sync_conflicts where brain_id = ? order by kind, file", (brain_id,))
    return [SyncConflict(*tuple(row)[1:]) for row in rows]


def count_conflicts(db: Connection, brain_ids: Iterable[int]) -> int:
    """Those that wait for a choice, and the remotes that refuse."""
    sql = f"""select (select count(*) from sync_conflicts where choice is null and brain_id {IN_LIST})
        + (select count(*) from remotes where state = 'refused' and brain_id {IN_LIST})"""
    return int(db.execute(sql, [as_list(brain_ids)] * 2).fetchone()[0])


def replace_conflicts(db: Connection, brain_id: int, found: Iterable[SyncConflict]) -> None:
    db.execute("delete from sync_conflicts where brain_id = ?", (brain_id,))
    for conflict in found:
        if (
            conflict.memory_id is None
            or db.execute("select 1 from memories where id = ?", (conflict.memory_id,)).fetchone()
        ):
            _put(db, "sync_conflicts", brain_id, conflict)


def _put(db: Connection, table: str, brain_id: int, row: Tracked | SyncConflict) -> None:
    values = (brain_id, *vars(row).values())
    db.execute(f"insert or replace into {table} values ({', '.join('?' * len(values))})", values)


def backdate(db: Connection, seq: int, created_at: str) -> None:
    db.execute("update memories set created_at = ?1 where seq = ?2 and created_at > ?1", (created_at, seq))


def last_event(db: Connection) -> int:
    return int(db.execute("select coalesce(max(id), 0) from events").fetchone()[0])


def events_of(db: Connection, memory_id: str) -> list[events.Event]:
    """Oldest first."""
    return events.of_memory(db, memory_id, -1)[::-1]


def author(db: Connection) -> people.Person:
    """Who is named as the author of what arrives from a remote. Nobody can sign in as them."""
    if known := state.get(db, "git_author"):
        return people.by_id(db, int(known))
    person = people.add(db, "Git remote")
    db.execute("update people set disabled_at = ? where id = ?", (clock.now(), person.id))
    state.put(db, "git_author", str(person.id))
    return people.by_id(db, person.id)
