"""SQL for the versions of a person's private files."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from kenning import clock
from kenning.store.database import Connection

KEPT_VERSIONS = 50
State = Literal["waiting", "approved", "kept", "undone"]


@dataclass(frozen=True)
class Shelf:
    """One person's files of one project, or those that belong to no project."""

    person_id: int
    project_id: int | None


@dataclass(frozen=True)
class Version:
    id: int
    path: str
    version: int
    digest: str | None
    size: int
    machine: str
    at: str
    state: State | None

    @property
    def deleted(self) -> bool:
        return self.digest is None


_SELECT = f"select {', '.join(Version.__dataclass_fields__)} from file_versions left join file_states using (id)"
_ON_SHELF = "person_id = :person_id and project_id is :project_id"


def latest(db: Connection, shelf: Shelf) -> list[Version]:
    sql = f"{_SELECT} where id in (select max(id) from file_versions where {_ON_SHELF} group by path) order by path"
    return [Version(**row) for row in db.execute(sql, vars(shelf))]


def versions(db: Connection, shelf: Shelf, path: str) -> list[Version]:
    """The newest first."""
    sql = f"{_SELECT} where {_ON_SHELF} and path = :path order by id desc"
    return [Version(**row) for row in db.execute(sql, {**vars(shelf), "path": path})]


def below(db: Connection, shelf: Shelf, folder: str) -> list[Version]:
    """Every version of every file in a folder, by path, and the newest first."""
    sql = f"{_SELECT} where {_ON_SHELF} and instr(path, :folder || '/') = 1 order by path, id desc"
    return [Version(**row) for row in db.execute(sql, {**vars(shelf), "folder": folder})]


def waiting(db: Connection, person_id: int) -> list[Version]:
    """By path, and the oldest first."""
    sql = f"""{_SELECT} where id in (select id from file_states where state = 'waiting') and +person_id = ?
        order by path, id"""
    return [Version(**row) for row in db.execute(sql, (person_id,))]


def last_approved(newest_first: Iterable[Version]) -> Version | None:
    return next((each for each in newest_first if each.state == "approved"), None)


def set_state(db: Connection, version_id: int, state: State) -> None:
    db.execute("insert or replace into file_states (id, state) values (?, ?)", (version_id, state))


def start_waiting(db: Connection, version: Version, left_behind: int) -> None:
    """A version that was decided on or erased meanwhile is left out."""
    sql = "insert or ignore into file_states select id, 'waiting', ? from file_versions where id = ?"
    db.execute(sql, (left_behind, version.id))


def left_behind(db: Connection, version: Version) -> int:
    return int(db.execute("select total(left_behind) from file_states where id = ?", (version.id,)).fetchone()[0])


def stop_waiting(db: Connection, found: Iterable[Version]) -> None:
    db.executemany("delete from file_states where id = ? and state = 'waiting'", [(each.id,) for each in found])


def text_of(db: Connection, version: Version) -> str:
    return str(db.execute("select text from file_versions where id = ?", (version.id,)).fetchone()["text"])


def add(
    db: Connection, shelf: Shelf, path: str, digest: str | None, text: str, machine: str, state: State | None
) -> None:
    """Adds a version, and keeps only the latest ones and the last that was approved."""
    values = {**vars(shelf), "path": path, "digest": digest, "text": text, "machine": machine, "at": clock.now()}
    db.execute(
        f"""insert into file_versions
            (person_id, project_id, path, version, digest, size, machine, at, text, file_id)
        select :person_id, :project_id, :path, coalesce(max(version), 0) + 1, :digest, octet_length(:text), :machine,
            :at, :text, coalesce(max(file_id), lower(hex(randomblob(8))))
        from file_versions where {_ON_SHELF} and path = :path""",
        values,
    )
    if state:
        set_state(db, versions(db, shelf, path)[0].id, state)
    every = versions(db, shelf, path)
    dropped = [(old.id,) for old in every[KEPT_VERSIONS:] if old != last_approved(every)]
    db.executemany("delete from file_versions where id = ?", dropped)


def bytes_of(db: Connection, person_id: int) -> int:
    return int(db.execute("select total(size) from file_versions where person_id = ?", (person_id,)).fetchone()[0])


def delete(db: Connection, shelf: Shelf, path: str) -> int:
    """Deletes every version of a file, or of all files in a folder."""
    sql = f"delete from file_versions where {_ON_SHELF} and (path = :path or instr(path, :path || '/') = 1)"
    return db.execute(sql, {**vars(shelf), "path": path}).rowcount
