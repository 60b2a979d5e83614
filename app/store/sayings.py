"""SQL for sayings: each time that a person gave an instruction or stated a rule."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from kenning import clock, stamps
from kenning.store.database import IN_LIST, Connection, as_list
from kenning.store.history import Entry


@dataclass(frozen=True)
class Saying:
    id: int
    turn_seq: int
    session: str
    suggestion_id: int | None
    memory_seq: int | None
    is_manner: bool
    words: str
    quote: str
    text: str
    is_decided: bool  # its card


@dataclass(frozen=True)
class Quote:
    quote: str
    session: str
    turn: str
    at: str


@dataclass(frozen=True)
class Tally:
    """How often a memory was said again since its approved revision came into service."""

    memory_seq: int
    times: int
    people: int
    served: int
    saying_ids: list[int]

    @property
    def stamp(self) -> str:
        return stamps.of("miss", self.saying_ids)


@dataclass(frozen=True)
class Remit:
    """Whose misses: what was said in these projects since then, of memories in service at these places."""

    project_ids: Sequence[int]
    since: str
    places: Sequence[str]

    @property
    def values(self) -> tuple[str, ...]:
        return as_list(self.project_ids), self.since, as_list(self.places), clock.now()


_SELECT = """select s.id, turn_seq, h.session, suggestion_id, memory_seq, is_manner, words, quote, s.text,
    exists (select 1 from suggestions where id = suggestion_id and status != 'waiting')
    from sayings s cross join history h on h.seq = s.turn_seq"""
_SAID_AGAIN = f"""sayings s cross join history h on h.seq = s.turn_seq cross join memories m on m.seq = s.memory_seq
    cross join revisions r on r.id = m.revision_id
    where s.memory_seq is not null and s.project_id {IN_LIST} and m.status = 'approved' and h.at >= ?
    and not is_dismissed and unixepoch(h.at) >= unixepoch(coalesce(r.decided_at, r.created_at))"""
_IN_REMIT = f"{_SAID_AGAIN} and +m.place {IN_LIST} and (m.expires_at is null or m.expires_at > ?)"


def now(db: Connection, ids: Sequence[int]) -> list[Saying]:
    return [Saying(*row) for row in db.execute(f"{_SELECT} where s.id {IN_LIST} order by s.id desc", (as_list(ids),))]


def latest(db: Connection, person_id: int, project_id: int, limit: int) -> list[Saying]:
    """That many of the latest, and as many again of those that are on a card."""
    own = "select id from sayings where person_id = ?1 and project_id = ?2"
    rows = db.execute(
        f"""{_SELECT} where s.id in (
            select id from ({own} order by id desc limit ?3)
            union select id from ({own} and suggestion_id is not null order by id desc limit ?3)
        ) order by s.id desc""",
        (person_id, project_id, limit),
    )
    return [Saying(*row) for row in rows]


def add(db: Connection, turn: Entry, quote: str, text: str, words: Sequence[str], *, is_manner: bool) -> int:
    sql = """insert into sayings (turn_seq, person_id, project_id, is_manner, words, quote, text)
        values (?, ?, ?, ?, ?, ?, ?) returning id"""
    row = (turn.seq, turn.person_id, turn.project_id, is_manner, " ".join(words), quote, text)
    return int(db.execute(sql, row).fetchone()[0])


def put_on_card(db: Connection, ids: Sequence[int], suggestion_id: int | str) -> None:
    sql = f"update sayings set suggestion_id = ? where id {IN_LIST} and suggestion_id is null"
    db.execute(sql, (int(suggestion_id), as_list(ids)))


def tie_to_memory(db: Connection, ids: Sequence[int], memory_seq: int) -> None:
    db.execute(
        """update sayings set memory_seq = ?1, was_served = exists (
            select 1 from history h cross join deliveries d on (d.person_id, d.session) = (h.person_id, h.session)
            where h.seq = turn_seq and d.memory_seq = ?1 and d.via != 'mention' and unixepoch(d.at) < unixepoch(h.at)
        ) where id in (select value from json_each(?2)) and memory_seq is null""",
        (memory_seq, as_list(ids)),
    )


def on_card(db: Connection, suggestion_id: str) -> list[int]:
    return [row["id"] for row in db.execute("select id from sayings where suggestion_id = ?", (int(suggestion_id),))]


def quotes(db: Connection, suggestion_id: str, limit: int) -> list[Quote]:
    rows = db.execute(
        """select quote, h.session, h.id, h.at from sayings cross join history h on h.seq = turn_seq
        where suggestion_id = ? group by h.seq order by h.at desc, h.seq desc limit ?""",
        (int(suggestion_id), limit),
    )
    return [Quote(*row) for row in rows]


def tallies(db: Connection, remit: Remit, most: int, memory_seq: int | None = None) -> list[Tally]:
    """The most frequent first, or that of one memory."""
    rows = db.execute(
        f"""select s.memory_seq, count(distinct h.seq), count(distinct h.person_id),
            count(distinct iif(was_served, h.seq, null)), json_group_array(s.id)
        from {_IN_REMIT} and coalesce(s.memory_seq = ?, true)
        group by s.memory_seq order by 2 desc, s.memory_seq limit ?""",
        (*remit.values, memory_seq, most),
    )
    return [Tally(seq, times, people, served, sorted(json.loads(ids))) for seq, times, people, served, ids in rows]


def unserved(db: Connection, project_ids: Sequence[int], since: str) -> dict[int, int]:
    """By seq, for each tally: its times in sessions that had not been given the memory."""
    sql = f"""select s.memory_seq, count(distinct h.seq) - count(distinct h.seq) filter (where was_served)
        from {_SAID_AGAIN} group by s.memory_seq"""
    return dict(db.execute(sql, (as_list(project_ids), since)))


def said_again(db: Connection, remit: Remit, most: int) -> int:
    """How many memories have a tally. It stops counting at `most`."""
    sql = f"select count(*) from (select distinct s.memory_seq from {_IN_REMIT} limit ?)"
    return int(db.execute(sql, (*remit.values, most)).fetchone()[0])


def dismiss(db: Connection, ids: Sequence[int]) -> None:
    db.execute(f"update sayings set is_dismissed = 1 where id {IN_LIST}", (as_list(ids),))


def own_prompt(db: Connection, person_id: int, memory_seq: int) -> tuple[str, str] | None:
    """The project and words of the person's latest saying that the memory did not reach."""
    row = db.execute(
        """select (select key from projects where id = project_id), quote from sayings
        where memory_seq = ? and person_id = ? and not was_served and not is_dismissed order by id desc limit 1""",
        (memory_seq, person_id),
    ).fetchone()
    return (row[0], row[1]) if row else None


def talk(db: Connection, person_id: int, project_id: int, limit: int) -> list[str]:
    """The openings of those among the person's latest turns that are prompts here, and gave no instruction."""
    rows = db.execute(
        """select substr(text, 1, 400) from history where seq in (
            select seq from history where person_id = ? and kind = 'turn' order by at desc limit ?
        ) and +project_id = ? and role = 'user' and seq not in (select seq from undistilled where seq = history.seq)
        and not exists (select 1 from sayings where turn_seq = history.seq)""",
        (person_id, limit, project_id),
    )
    return [row[0] for row in rows]
