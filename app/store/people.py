"""SQL for people and their roles."""

import json
from dataclasses import dataclass
from typing import Literal

from kenning import clock, stamps
from kenning.store.database import Connection, Row

Role = Literal["viewer", "member", "reviewer"]

# A row with no address that is disabled only names an author, such as a git remote.
_REAL = "select * from people where (email is not null or disabled_at is null)"


@dataclass(frozen=True)
class Person:
    id: int
    email: str | None
    name: str
    is_admin: bool
    reviews_global: bool
    created_at: str
    disabled_at: str | None

    @property
    def stamp(self) -> str:
        return stamps.of(f"person-{self.id}", self.is_admin, self.reviews_global)

    @property
    def label(self) -> str:
        """Only a local owner has no address."""
        return self.email or self.name


@dataclass(frozen=True)
class Identity:
    person_id: int
    issuer: str
    subject: str | None
    grants: dict[str, str]
    grants_until: str | None = None  # only while the provider does not confirm them


def from_row(row: Row) -> Person:
    return Person(**{**dict(row), "is_admin": bool(row["is_admin"]), "reviews_global": bool(row["reviews_global"])})


def by_id(db: Connection, person_id: int) -> Person:
    return from_row(db.execute("select * from people where id = ?", (person_id,)).fetchone())


def find(db: Connection, person_id: int) -> Person | None:
    row = db.execute(f"{_REAL} and id = ?", (person_id,)).fetchone()
    return from_row(row) if row else None


def by_email(db: Connection, email: str) -> Person | None:
    row = db.execute("select * from people where email = ?", (email,)).fetchone()
    return from_row(row) if row else None


def everyone(db: Connection) -> list[Person]:
    rows = db.execute(f"{_REAL} order by disabled_at is not null, name collate nocase, id")
    return [from_row(row) for row in rows]


def save(db: Connection, person: Person) -> Person:
    db.execute(
        """update people set email = :email, name = :name, is_admin = :is_admin, reviews_global = :reviews_global,
        disabled_at = :disabled_at where id = :id""",
        vars(person),
    )
    return person


def add(db: Connection, name: str, email: str | None = None, *, is_admin: bool = False) -> Person:
    sql = "insert into people (name, email, is_admin, created_at) values (?, ?, ?, ?) returning *"
    return from_row(db.execute(sql, (name, email, is_admin, clock.now())).fetchone())


def roles(db: Connection, person: Person) -> dict[int, Role]:
    """By brain id. A brain that is not private admits everyone: admins as reviewers, others as members."""
    rows = db.execute(
        """select b.id, coalesce(m.role, iif(:admin, 'reviewer', 'member')) as role
        from brains b left join members m on m.brain_id = b.id and m.person_id = :person
        where m.role is not null or not b.is_private""",
        {"person": person.id, "admin": person.is_admin},
    )
    return {row["id"]: row["role"] for row in rows}


def set_role(db: Connection, brain_id: int, person_id: int, role: Role | None) -> None:
    db.execute("delete from members where brain_id = ? and person_id = ?", (brain_id, person_id))
    if role:
        db.execute("insert into members values (?, ?, ?)", (brain_id, person_id, role))


def members(db: Connection, brain_id: int) -> dict[int, Role]:
    """By person id: those who were given a role."""
    return dict(db.execute("select person_id, role from members where brain_id = ?", (brain_id,)).fetchall())


def set_brain_rules(db: Connection, brain_id: int, is_private: bool, needs_second_person: bool) -> None:
    sql = "update brains set is_private = ?, needs_second_person = ? where id = ?"
    db.execute(sql, (is_private, needs_second_person, brain_id))


def _identity(row: Row | None) -> Identity | None:
    return Identity(**{**dict(row), "grants": json.loads(row["grants"])}) if row else None


def identity_at(db: Connection, issuer: str, subject: str) -> Identity | None:
    return _identity(
        db.execute("select * from identities where (issuer, subject) = (?, ?)", (issuer, subject)).fetchone()
    )


def identity_of(db: Connection, person_id: int) -> Identity | None:
    return _identity(db.execute("select * from identities where person_id = ?", (person_id,)).fetchone())


def save_identity(db: Connection, identity: Identity) -> None:
    values = (identity.person_id, identity.issuer, identity.subject, json.dumps(identity.grants), identity.grants_until)
    db.execute("insert or replace into identities values (?, ?, ?, ?, ?)", values)


def with_grants_ended(db: Connection, now: str) -> list[Identity]:
    return list(filter(None, map(_identity, db.execute("select * from identities where grants_until <= ?", (now,)))))
