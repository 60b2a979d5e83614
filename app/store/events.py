"""SQL for the audit trail."""

import json
from dataclasses import dataclass
from typing import Any, cast

from kenning import clock
from kenning.store.database import Connection, Row


@dataclass(frozen=True)
class Event:
    id: int
    at: str
    person_id: int | None
    person: str | None
    token_id: int | None
    action: str
    memory_id: str | None
    revision: int | None
    subject: str
    part_of: int | None
    before: dict[str, Any] | None


SELECT = "select e.*, (select name from people where id = e.person_id) as person from events e"


def from_row(row: Row) -> Event:
    return Event(**{**dict(row), "before": row["before"] and json.loads(row["before"])})


def add(
    db: Connection,
    action: str,
    person_id: int | None,
    token_id: int | None = None,
    *,
    subject: str = "",
    memory_id: str | None = None,
    revision: int | None = None,
    part_of: int | None = None,
    before: dict[str, Any] | None = None,
) -> int:
    added = db.execute(
        """insert into events (at, person_id, token_id, action, memory_id, revision, subject, part_of, before)
        values (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            clock.now(),
            person_id,
            token_id,
            action,
            memory_id,
            revision,
            subject,
            part_of,
            before and json.dumps(before),
        ),
    )
    return cast(int, added.lastrowid)  # `returning` would fill a temporary table, which takes longer than the insert


def of_memory(db: Connection, memory_id: str, limit: int = 100) -> list[Event]:
    """Newest first."""
    rows = db.execute(f"{SELECT} where memory_id = ? order by id desc limit ?", (memory_id, limit))
    return [from_row(row) for row in rows]


def of_decision(db: Connection, event: Event) -> list[Event]:
    """Every event of the decision that this one belongs to, newest first."""
    first = event.part_of or event.id
    return [from_row(row) for row in db.execute(f"{SELECT} where id = ?1 or part_of = ?1 order by id desc", (first,))]


def approved_revisions(db: Connection, memory_id: str) -> set[int]:
    sql = "select revision from events where memory_id = ? and action in ('write', 'approve', 'merge')"
    return {row["revision"] for row in db.execute(sql, (memory_id,))}
