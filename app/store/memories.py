"""SQL for single memories, and for loading those that may be served."""

import json
import secrets
from collections.abc import Iterable, Sequence
from typing import Any, Literal, cast

from kenning import clock
from kenning.store import revisions
from kenning.store.database import IN_LIST, Connection, Row, as_list
from kenning.store.records import Audience, Kind, Memory, Place

_ID_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"  # none that look alike
_DECIDED = (
    "scope",
    "owner_id",
    "project_id",
    "brain_id",
    "place",
    "path",
    "pinned",
    "ended",
    "superseded_by",
    "doubtful_at",
)

SELECT = f"""select {revisions.COLUMNS}, m.id as m_id, m.kind, m.scope, m.owner_id, m.project_id as m_project_id,
    m.path, m.status as m_status, m.proposal_id, m.pinned, m.superseded_by, m.doubtful_at, m.updated_at,
    m.created_at as m_created_at, m.delivered_count, m.delivered_at,
    (select count(*) from events where memory_id = m.id) as changes,
    p.key as project, b.id as brain_id, b.name as brain
from memories m cross join revisions r on r.id = m.revision_id
left join projects p on p.id = m.project_id
left join brains b on b.id = iif(m.scope = 'project', p.brain_id, m.brain_id)"""


def from_row(found: Row) -> Memory:
    row = dict(zip(found.keys(), found, strict=True))  # a Row goes through its names for each one that is asked for
    return Memory(
        seq=row["memory_seq"],
        id=row["m_id"],
        kind=row["kind"],
        place=Place(row["scope"], row["owner_id"], row["m_project_id"], row["brain_id"], row["project"], row["brain"]),
        path=row["path"],
        status=row["m_status"],
        revision=revisions.from_row(row),
        proposal_id=row["proposal_id"],
        pinned=bool(row["pinned"]),
        superseded_by=row["superseded_by"],
        doubtful_at=row["doubtful_at"],
        created_at=row["m_created_at"],
        updated_at=row["updated_at"],
        delivered_count=row["delivered_count"],
        delivered_at=row["delivered_at"],
        changes=row["changes"],
    )


def select(db: Connection, where: str, parameters: Sequence[object]) -> list[Memory]:
    """For other store modules: `m` is the memory and `r` its revision."""
    return [from_row(row) for row in db.execute(f"{SELECT} where {where}", parameters)]


def by_seq(db: Connection, seq: int) -> Memory:
    return select(db, "m.seq = ?", (seq,))[0]


def by_seqs(db: Connection, seqs: Sequence[int]) -> list[Memory]:
    return _in_order(seqs, select(db, f"m.seq {IN_LIST}", (as_list(seqs),)))


def by_id(db: Connection, memory_id: str) -> Memory | None:
    return next(iter(select(db, "m.id = ?", (memory_id,))), None)


def by_path(db: Connection, place: str, path: str) -> Memory | None:
    # Most paths that a write asks for are free, and the wide query is slow even when it finds nothing.
    found = db.execute("select seq from memories where place = ? and path = ?", (place, path)).fetchone()
    return next(iter(select(db, "m.seq = ?", (found[0],))), None) if found else None


def successor(db: Connection, memory: Memory) -> Memory:
    """The last of the memories that took its place, or else itself."""
    seen = {memory.id}
    while memory.superseded_by and memory.superseded_by not in seen and (later := by_id(db, memory.superseded_by)):
        seen.add(later.id)
        memory = later
    return memory


def is_served(audience: Audience) -> tuple[str, list[object]]:
    """The condition on `m`, with its parameters, that everything on its way to an agent has to meet."""
    condition = f"m.place {IN_LIST} and m.status = 'approved' and (m.expires_at is null or m.expires_at > ?)"
    return condition, [as_list(audience.places), clock.now()]


def served(db: Connection, audience: Audience, seqs: Sequence[int]) -> list[Memory]:
    """Those of `seqs` that may be served, in the same order."""
    condition, parameters = is_served(audience)
    # The + keeps SQLite from walking the index of a whole place to find a few rows.
    return _in_order(seqs, select(db, f"m.seq {IN_LIST} and +{condition}", [as_list(seqs), *parameters]))


def _in_order(seqs: Iterable[int], memories: list[Memory]) -> list[Memory]:
    found = {memory.seq: memory for memory in memories}
    return [found[seq] for seq in seqs if seq in found]


def _place_columns(place: Place) -> tuple[object, ...]:
    brain_id = place.brain_id if place.scope == "brain" else None
    return place.scope, place.owner_id, place.project_id, brain_id, place.key


def add(db: Connection, kind: Kind, place: Place, path: str | None, created_at: str | None = None) -> tuple[int, str]:
    """Returns the seq and the id of a memory that still needs its first revision."""
    while True:
        base = len(_ID_LETTERS)
        drawn = secrets.randbelow(base**8)
        memory_id = kind[0] + "-" + "".join(_ID_LETTERS[drawn // base**digit % base] for digit in range(8))
        now = clock.now()
        added = db.execute(
            """insert into memories
            (id, kind, scope, owner_id, project_id, brain_id, place, path, created_at, updated_at)
            values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) on conflict (id) do nothing""",
            (memory_id, kind, *_place_columns(place), path, created_at or now, now),
        )
        if added.rowcount:
            return cast(int, added.lastrowid), memory_id


def move(db: Connection, seq: int, place: Place, path: str | None) -> None:
    db.execute(
        """update memories set scope = ?, owner_id = ?, project_id = ?, brain_id = ?, place = ?, path = ?
        where seq = ?""",
        (*_place_columns(place), path, seq),
    )


def set_ended(db: Connection, seq: int, ended: Literal["retired", "superseded"] | None, by: str | None = None) -> None:
    sql = "update memories set ended = ?1, superseded_by = ?2 where seq = ?3 and (ended, superseded_by) is not (?1, ?2)"
    db.execute(sql, (ended, by, seq))


def set_pinned(db: Connection, seq: int, pinned: bool) -> None:
    db.execute("update memories set pinned = ? where seq = ?", (pinned, seq))


def settle(db: Connection, seq: int) -> None:
    """Recomputes what follows from a memory's revisions."""
    rows = db.execute(
        "select id, status, expires_at, tags from revisions where memory_seq = ? order by number desc", (seq,)
    ).fetchall()
    latest = {row["status"]: row for row in reversed(rows)}
    proposal = latest.get("proposed")
    shown = latest.get("approved") or proposal or next((row for row in rows if row["status"] != "superseded"), rows[0])
    db.execute(
        """update memories set status = coalesce(ended, ?), revision_id = ?, proposal_id = ?, expires_at = ?,
        updated_at = ? where seq = ?""",
        (shown["status"], shown["id"], proposal and proposal["id"], shown["expires_at"], clock.now(), seq),
    )
    db.execute("delete from memory_tags where memory_seq = ?", (seq,))
    if tags := json.loads(shown["tags"]):
        db.executemany("insert or ignore into memory_tags values (?, ?)", [(seq, tag) for tag in tags])


def snapshot(db: Connection, seq: int) -> dict[str, Any]:
    """All that a decision can change, for `put_back`. It holds no text."""
    memory = db.execute(f"select {', '.join(_DECIDED)} from memories where seq = ?", (seq,)).fetchone()
    states = db.execute("select status, decided_by, decided_at, id from revisions where memory_seq = ?", (seq,))
    return {"memory": list(memory), "revisions": [list(row) for row in states]}


def put_back(db: Connection, seq: int, state: dict[str, Any]) -> bool:
    """Revisions added since the snapshot stay on record, as superseded. False if its path has been taken."""
    columns = ", ".join(f"{column} = ?" for column in _DECIDED)
    if not db.execute(f"update or ignore memories set {columns} where seq = ?", (*state["memory"], seq)).rowcount:
        return False
    db.execute(
        "update revisions set status = 'superseded', decided_by = null, decided_at = null where memory_seq = ?", (seq,)
    )
    db.executemany("update revisions set status = ?, decided_by = ?, decided_at = ? where id = ?", state["revisions"])
    return True


def delete(db: Connection, memory: Memory) -> None:
    """A trigger keeps the receipts of the sessions that hold it, with only its id."""
    db.execute("delete from memories where seq = ?", (memory.seq,))
    db.execute("update events set before = null where memory_id = ?", (memory.id,))
