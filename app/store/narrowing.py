"""SQL that keeps a restored database from opening anything that a later state of the same server had closed."""

from dataclasses import replace

from kenning import clock
from kenning.errors import Phrase
from kenning.store import aliases, people, personal_remotes, projects, remotes, state, tokens
from kenning.store.database import Connection
from kenning.store.people import Person, Role

_RANKS: tuple[Role | None, ...] = (None, "viewer", "member", "reviewer")


def keep_narrower_access(db: Connection, present: Connection) -> list[Phrase]:
    """Returns, in words, where `db` now gives less than it did."""
    _keep_identities(db, present)
    later = counterparts(db, present)
    # Before any brain is closed: an open one admits people without naming them.
    held = {person: people.roles(db, person) for person in people.everyone(db)}
    known = {brain.id for brain in projects.all_brains(db)}
    said = [*_close_brains(db, present), *_move_projects(db, present), *_drop_remotes(db, present)]
    for person, roles in held.items():
        if person.id in later:
            said += _drop_personal_remote(db, present, person, later[person.id])
            said += _lower(db, present, person, later[person.id], roles, known)
    return said


def counterparts(db: Connection, present: Connection) -> dict[int, Person]:
    """Who each person of `db` is in `present`. An address can change, and a restore can give a person another id."""
    everyone = people.everyone(present)
    by_birth = {(each.id, each.created_at): each for each in everyone}
    by_email = {each.email.lower(): each for each in everyone if each.email}
    found = {
        each.id: by_birth.get((each.id, each.created_at)) or by_email.get((each.email or "").lower())
        for each in people.everyone(db)
    }
    return {person_id: person for person_id, person in found.items() if person}


def keep_admin_signed_in(db: Connection, present: Connection, token_id: int) -> int | None:
    """Returns the id in `db` of the token's person, unless they are no admin there or the token is dead."""
    token = tokens.in_force_by_id(present, token_id)
    same = [then for then, now in counterparts(db, present).items() if token and now.id == token.person_id]
    admins = [each for each in (people.by_id(db, then) for then in same) if each.is_admin and not each.disabled_at]
    # A local server's owner has no way into a team's.
    if not (token and admins) or (state.get(db, "mode"), state.get(present, "mode")) == ("local", "team"):
        return None
    row = dict(present.execute("select * from tokens where id = ?", (token_id,)).fetchone())
    has_parent = db.execute("select 1 from tokens where id = :parent_id and created_at <= :created_at", row).fetchone()
    db.execute(
        """insert into tokens (hash, person_id, kind, name, expires_at, parent_id, created_at)
        values (:hash, :person_id, :kind, :name, :expires_at, :parent_id, :created_at) on conflict do nothing""",
        row | {"person_id": admins[0].id, "parent_id": row["parent_id"] if has_parent else None},
    )
    return admins[0].id


def _keep_identities(db: Connection, present: Connection) -> None:
    """Also of those who joined later: with no account, an e-mail code would let them in."""
    ids = {person.id: person_id for person_id, person in counterparts(db, present).items()}
    for person in people.everyone(present):
        if identity := people.identity_of(present, person.id):
            same = people.by_email(db, person.email or "")
            if person.id not in ids and same:
                continue  # the address was someone else's then
            person_id = ids.get(person.id) or people.add(db, person.name, person.email).id
            earlier = people.identity_of(db, person_id)
            # The next sign-in takes back whatever is listed here and no longer given.
            grants = (earlier.grants if earlier else {}) | identity.grants
            people.save_identity(db, replace(identity, person_id=person_id, grants=grants))


def _close_brains(db: Connection, present: Connection) -> list[Phrase]:
    """A private brain that was made later is made again, empty, for its projects to stay in."""
    said = []
    for now in projects.all_brains(present):
        then = projects.brain_by_name(db, now.name)
        if then is None and now.is_private:
            then = projects.add_brain(db, now.name, now.type, now.description)
        if then:
            said += [Phrase("%(brain)s is private", brain=now.name)] * (now.is_private > then.is_private)
            if now.needs_second_person > then.needs_second_person:
                said.append(Phrase("%(brain)s needs a second person", brain=now.name))
            rules = now.is_private or then.is_private, now.needs_second_person or then.needs_second_person
            people.set_brain_rules(db, then.id, *rules)
    return said


def _move_projects(db: Connection, present: Connection) -> list[Phrase]:
    """Also those that began later: their next use would put them in the default brain."""
    said, other_keys = [], aliases.by_project(present)
    for now in projects.all_projects(present):
        home = projects.brain_by_name(db, now.brain)
        if home and projects.brain_by_id(present, now.brain_id).is_private:
            main = projects.ensure(db, now.key)
            for key in (now.key, *other_keys[now.id]):
                then = projects.by_key(db, key)
                if then is None:
                    aliases.add(db, key, main.id)
                elif then.brain_id != home.id:
                    projects.update(db, then.id, home.id, then.purpose)
                    said.append(Phrase("%(project)s is in %(brain)s", project=then.key, brain=home.name))
    return said


def _drop_remotes(db: Connection, present: Connection) -> list[Phrase]:
    """Whoever can read a brain's git remote reads the brain."""
    said, urls = [], {brain_id: remote.url for brain_id, remote in remotes.every(present).items()}
    for brain_id, remote in remotes.every(db).items():
        now = projects.brain_by_name(present, projects.brain_by_id(db, brain_id).name)
        if now and urls.get(now.id) != remote.url:
            remotes.remove(db, brain_id)
            said.append(Phrase("%(name)s has no git remote", name=now.name))
    return said


def _drop_personal_remote(db: Connection, present: Connection, then: Person, now: Person) -> list[Phrase]:
    earlier, later = personal_remotes.of(db, then.id), personal_remotes.of(present, now.id)
    if earlier is None or (later and later.stamp == earlier.stamp):
        return []
    personal_remotes.remove(db, then.id)
    return [Phrase("%(name)s has no git remote", name=then.label)]


def _lower(
    db: Connection, present: Connection, then: Person, now: Person, held: dict[int, Role], known: set[int]
) -> list[Phrase]:
    said = [Phrase("%(name)s is no admin", name=then.label)] * (then.is_admin > now.is_admin)
    said += [Phrase("%(name)s is no global reviewer", name=then.label)] * (then.reviews_global > now.reviews_global)
    powers = replace(then, is_admin=then.is_admin and now.is_admin)
    person = people.save(db, replace(powers, reviews_global=then.reviews_global and now.reviews_global))
    later, standing = people.roles(present, now), people.roles(db, person)
    for brain in projects.all_brains(db):
        if same := projects.brain_by_name(present, brain.name):
            before = held.get(brain.id) if brain.id in known else later.get(same.id)
            role = min(before, later.get(same.id), key=_RANKS.index)
            if role != standing.get(brain.id):
                people.set_role(db, brain.id, person.id, role)
            if _RANKS.index(role) < _RANKS.index(standing.get(brain.id)):
                said.append(_lowered(person.label, role, brain.name))
    return said


def _lowered(name: str, role: Role | None, brain: str) -> Phrase:
    if role == "member":
        return Phrase("%(name)s is member of %(brain)s", name=name, brain=brain)
    if role == "viewer":
        return Phrase("%(name)s is viewer of %(brain)s", name=name, brain=brain)
    return Phrase("%(name)s is no member of %(brain)s", name=name, brain=brain)


def keep_audit_trail(db: Connection, present: Connection) -> None:
    """Copies what the trail says of people, tokens, access and erasures. Decisions on memories are undone, and go."""
    ids = {person.id: person_id for person_id, person in counterparts(db, present).items()}
    has_token = "select 1 from tokens where (id, created_at) = (?, ?)"
    for event in map(dict, present.execute(_LASTING_EVENTS)):
        if db.execute("select 1 from events where (id, at, action) = (:id, :at, :action)", event).fetchone():
            continue
        if event["person_id"] is not None:
            event["person_id"] = ids.get(event["person_id"]) or _name_only(db, event["person"])
        if not db.execute(has_token, (event["token_id"], event["token_made_at"])).fetchone():
            event["token_id"] = None
        db.execute(
            """insert into events (id, at, person_id, token_id, action, memory_id, subject) values (
                (select :id where not exists (select 1 from events where id = :id)),
                :at, :person_id, :token_id, :action, :memory_id, :subject
            )""",
            event,
        )


_LASTING_EVENTS = """select e.*, p.name as person, t.created_at as token_made_at
    from events e left join people p on p.id = e.person_id left join tokens t on t.id = e.token_id
    where e.memory_id is null or e.action = 'purge' order by e.id"""


def _name_only(db: Connection, name: str) -> int:
    """Stands for someone who joined after the backup. With no address, and disabled, it is no account."""
    sql = "select id from people where name = ? and email is null and disabled_at is not null"
    if row := db.execute(sql, (name,)).fetchone():
        return int(row["id"])
    return people.save(db, replace(people.add(db, name), disabled_at=clock.now())).id
