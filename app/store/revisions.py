"""SQL for revisions. After any write here, `memories.settle` must run."""

import json
from typing import Any

from kenning import clock
from kenning.store.database import IN_LIST, Connection, Row, as_list
from kenning.store.records import Content, Origin, Revision, RevisionStatus

COLUMNS = """r.*, (select name from people where id = r.author_id) as author,
    (select name from people where id = r.decided_by) as decider"""
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def from_row(row: Row | dict[str, Any]) -> Revision:
    return Revision(
        id=row["id"],
        memory_seq=row["memory_seq"],
        number=row["number"],
        status=row["status"],
        fingerprint=row["fingerprint"],
        content=Content(
            text=row["text"],
            title=row["title"],
            tags=tuple(json.loads(row["tags"])),
            category=row["category"],
            expires_at=row["expires_at"],
            details=json.loads(row["details"]),
        ),
        origin=Origin(
            author_id=row["author_id"],
            token_id=row["token_id"],
            agent=row["agent"],
            session=row["session"],
            project_id=row["project_id"],
            import_id=row["import_id"],
            why=row["why"],
        ),
        author=row["author"],
        supersedes=row["supersedes"],
        created_at=row["created_at"],
        people=row["people"],
        repeats=row["repeats"],
        decided_by=row["decider"],
        decided_at=row["decided_at"],
        reason=row["reason"] if row["status"] in ("rejected", "approved") else "",  # kept meanwhile, for undo
    )


def of_memory(db: Connection, seq: int) -> list[Revision]:
    """Oldest first."""
    rows = db.execute(f"select {COLUMNS} from revisions r where memory_seq = ? order by number", (seq,))
    return [from_row(row) for row in rows]


def waiting(db: Connection, seq: int) -> list[Revision]:
    """Oldest first."""
    sql = f"select {COLUMNS} from revisions r where memory_seq = ? and +status = 'proposed' order by number"
    return [from_row(row) for row in db.execute(sql, (seq,))]


def by_ids(db: Connection, ids: list[int]) -> dict[int, Revision]:
    rows = db.execute(f"select {COLUMNS} from revisions r where id {IN_LIST}", (as_list(ids),))
    return {row["id"]: from_row(row) for row in rows}


def with_text(db: Connection, fingerprint: str, kind: str, place: str, path: str | None) -> list[Revision]:
    """The revisions, but for replaced ones, that say the same; an approved one first, then the newest."""
    if not db.execute("select 1 from revisions where fingerprint = ?", (fingerprint,)).fetchone():
        return []  # as for most texts, and far sooner than the wide query says so
    rows = db.execute(
        f"""select {COLUMNS} from revisions r indexed by revisions_by_fingerprint
        cross join memories m on m.seq = r.memory_seq
        where r.fingerprint = ? and m.kind = ? and m.place = ? and m.path is ? and r.status != 'superseded'
        order by r.status != 'approved', m.ended is not null, r.id desc""",
        (fingerprint, kind, place, path),
    )
    return [from_row(row) for row in rows]


def add(
    db: Connection,
    seq: int,
    content: Content,
    fingerprint: str,
    origin: Origin,
    *,
    supersedes: str | None = None,
    created_at: str | None = None,
) -> int:
    """Adds a proposed revision, and returns its number."""
    now = clock.now()
    (last,) = db.execute("select max(number) from revisions where memory_seq = ?", (seq,)).fetchone()
    number: int = (last or 0) + 1
    db.execute(
        """insert into revisions (
            memory_seq, number, status, fingerprint, author_id, token_id, agent, session, project_id, import_id, why,
            supersedes, created_at, opened_at, category, expires_at, tags, title, details, text
        ) values (
            :seq, :number, 'proposed', :fingerprint, :author_id, :token_id, :agent, :session, :project_id, :import_id,
            :why, :supersedes, :created_at, :now, :category, :expires_at, :tags, :title, :details, :text
        )""",
        {
            **vars(origin),
            **vars(content),
            "tags": _as_json(content.tags),
            "details": _as_json(content.details),
            "seq": seq,
            "number": number,
            "fingerprint": fingerprint,
            "supersedes": supersedes,
            "created_at": created_at or now,
            "now": now,
        },
    )
    return number


def decide(
    db: Connection, seq: int, number: int, status: RevisionStatus, person_id: int | None, reason: str = ""
) -> None:
    """Approving a revision supersedes the one in service, and any earlier proposal."""
    if status == "approved":
        db.execute(
            """update revisions set status = 'superseded'
            where memory_seq = ? and (status = 'approved' or status = 'proposed' and number < ?)""",
            (seq, number),
        )
    db.execute(
        """update revisions set status = ?, decided_by = ?, decided_at = ?, reason = ?
        where memory_seq = ? and number = ?""",
        (status, person_id, clock.now(), reason, seq, number),
    )


def put_reason(db: Connection, revision_id: int, reason: str) -> None:
    """Why the memory of this approved revision is retired. A trigger clears it when the memory is served again."""
    db.execute("update revisions set reason = ? where id = ?", (reason, revision_id))


def carry_over(db: Connection, revision: Revision) -> None:
    """Adds a proposal again as the newest revision, with those who repeated it and the time that it has waited."""
    seq, content, origin = revision.memory_seq, revision.content, revision.origin
    number = add(db, seq, content, revision.fingerprint, origin, supersedes=revision.supersedes)
    (copy,) = db.execute(
        """update revisions set (created_at, opened_at, people, repeats)
            = (select created_at, opened_at, people, repeats from revisions where id = ?)
        where memory_seq = ? and number = ? returning id""",
        (revision.id, seq, number),
    ).fetchall()
    sql = "insert into repeats select ?, person_id, session from repeats where revision_id = ?"
    db.execute(sql, (copy["id"], revision.id))


def reopen(db: Connection, seq: int, number: int) -> None:
    db.execute(
        """update revisions set status = 'proposed', opened_at = ?, decided_by = null, decided_at = null
        where memory_seq = ? and number = ?""",
        (clock.now(), seq, number),
    )


def add_repeat(db: Connection, revision: Revision, person_id: int, session: str | None) -> None:
    if (person_id, session) == (revision.origin.author_id, revision.origin.session):
        return
    db.execute("insert or ignore into repeats values (?, ?, ?)", (revision.id, person_id, session or ""))
    db.execute(
        """update revisions set opened_at = :now,
            repeats = (select count(*) from repeats where revision_id = :id),
            people = 1 + (
                select count(distinct person_id) from repeats where revision_id = :id and person_id != author_id
            )
        where id = :id""",
        {"id": revision.id, "now": clock.now()},
    )


def count_open(db: Connection, token_id: int) -> int:
    sql = "select count(*) from revisions where token_id = ? and status = 'proposed' and import_id is null"
    return int(db.execute(sql, (token_id,)).fetchone()[0])


def opened_before(db: Connection, cutoff: str, limit: int) -> list[Revision]:
    sql = f"select {COLUMNS} from revisions r where status = 'proposed' and opened_at < ? limit ?"
    return [from_row(row) for row in db.execute(sql, (cutoff, limit))]


def memories_from(db: Connection, places: list[str], token_id: int | None, session: str | None) -> list[int]:
    """The seqs of the memories with a revision from this token, this session, or both."""
    rows = db.execute(
        f"""select distinct m.seq from revisions r cross join memories m on m.seq = r.memory_seq
        where (? is null or r.token_id = ?) and (? is null or r.session = ?) and m.place {IN_LIST} order by m.seq""",
        (token_id, token_id, session, session, as_list(places)),
    )
    return [row["seq"] for row in rows]
