"""What an OIDC provider's claims mean here. Authlib has checked the ID token that they came in."""

from dataclasses import replace
from datetime import timedelta
from typing import Any, cast, get_args

from kenning import clock
from kenning.accounts import admission, providers, ways
from kenning.accounts.admission import SignedIn
from kenning.core import Core
from kenning.errors import Forbidden
from kenning.fields import one_line
from kenning.settings import Settings
from kenning.store import events, people, projects
from kenning.store.database import Connection
from kenning.store.people import Identity, Person, Role

_ROLES = get_args(Role)
# The grants that name no brain. With a colon, no brain can have their key.
_FLAGS = {":admin": "is_admin", ":global": "reviews_global"}
# Time to set the provider right. Without an end, whoever is in too many groups could never lose a role.
_UNCONFIRMED = timedelta(days=7)


def sign_in(core: Core, claims: providers.Claims) -> SignedIn:
    settings = core.settings
    email, issuer, subject = providers.proven_address(settings, claims), str(claims["iss"]), str(claims["sub"])
    name = one_line(str(claims.get("name") or ""))[:200]
    groups = providers.groups(settings, claims) if settings.oidc_roles else set()
    with core.database.writing() as db:
        identity = people.identity_at(db, issuer, subject)
        if identity:
            person = people.by_id(db, identity.person_id)
            if person.disabled_at:
                raise admission.not_welcome()
            if people.by_email(db, email) is None:
                person = replace(person, email=email)
        else:
            person = admission.admit(db, settings, email, name)
            identity = people.identity_of(db, person.id)
            if identity and identity.subject and identity.issuer == issuer:
                # Addresses get handed on to new employees. Their predecessor's history must not be.
                raise Forbidden("Another account at your provider already signs in with this address.", "not_welcome")
        person, grants = replace(person, name=name or person.name), identity.grants if identity else {}
        until = None
        if groups is None:
            if identity and grants:
                until = identity.grants_until or clock.now(_UNCONFIRMED)
            events.add(db, "groups_unknown", None, subject=person.email or "")
        else:
            before, grants = grants, _grants(settings, groups)
            person = _apply(db, person, before, grants)
        people.save_identity(db, Identity(person.id, issuer, subject, grants, until))
        signed_in = admission.sign_in(db, people.save(db, person), ways.BY_OIDC)
        return replace(signed_in, groups_unknown=groups is None, roles_until=until)


def end_unconfirmed_roles(core: Core) -> None:
    """The background job."""
    with core.database.writing() as db:
        for identity in people.with_grants_ended(db, clock.now()):
            people.save(db, _apply(db, people.by_id(db, identity.person_id), identity.grants, {}))
            people.save_identity(db, replace(identity, grants={}, grants_until=None))


def _grants(settings: Settings, groups: set[str]) -> dict[str, str]:
    """By brain name or flag, the highest role that any of the person's groups gives."""
    pairs = []
    for rule in settings.oidc_roles:
        group, _, grant = (part.strip() for part in rule.rpartition("="))
        target, _, role = grant.lower().partition(":")
        if group in groups:
            pairs.append((target, role) if role else (f":{target}", "reviewer"))
    return dict(sorted(pairs, key=lambda pair: _ROLES.index(pair[1])))


def _apply(db: Connection, person: Person, before: dict[str, str], now: dict[str, str]) -> Person:
    """What no group ever gave is left as the admins set it."""
    for target in before.keys() | now.keys():
        if target in _FLAGS:
            changes: dict[str, Any] = {_FLAGS[target]: target in now}
            person = replace(person, **changes)
        elif brain := projects.brain_by_name(db, target):
            people.set_role(db, brain.id, person.id, cast(Role | None, now.get(target)))
    if before != now:
        listed = ", ".join(name[1:] if name in _FLAGS else f"{name}:{role}" for name, role in sorted(now.items()))
        events.add(db, "map_groups", None, subject=f"{person.email}: {listed or '–'}")
    return person
