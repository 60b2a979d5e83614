"""Who may come in, once their e-mail address is proven."""

import re
from dataclasses import dataclass

from kenning.accounts import tokens, ways
from kenning.accounts.ways import BY_CODE, BY_HANDED_LINK, BY_MAILED_LINK, BY_OIDC
from kenning.errors import Forbidden
from kenning.settings import Settings
from kenning.store import events, people
from kenning.store import tokens as stored_tokens
from kenning.store.database import Connection
from kenning.store.people import Person

# Narrower than the standard: no quoting, and none of the `%`, `!` or `=?` that some mail servers reroute or decode.
_ADDRESS = re.compile(r"[a-z0-9_+'.-]{1,64}@[a-z0-9-]+(\.[a-z0-9-]+)*")


@dataclass(frozen=True)
class SignedIn:
    browser_token: str
    revoked_earlier: bool = False  # all earlier tokens, since someone else may have used the account
    groups_unknown: bool = False  # the provider left them out, so no role was given or taken
    roles_until: str | None = None  # when the roles that groups gave earlier then end


def read_address(given: object) -> str | None:
    """An e-mail address as it is stored, or None if this is not one."""
    text = given.strip() if isinstance(given, str) else ""
    return text.lower() if text.isascii() and len(text) <= 254 and _ADDRESS.fullmatch(text.lower()) else None


def is_welcome(db: Connection, settings: Settings, email: str) -> bool:
    if person := people.by_email(db, email):
        return person.disabled_at is None
    return email.rpartition("@")[2] in settings.allowed_domains


def may_use_code(db: Connection, settings: Settings, email: str) -> bool:
    person = people.by_email(db, email)
    is_tied = person and ways.goes_round_provider(db, settings, person.id, BY_CODE)
    return is_welcome(db, settings, email) and not is_tied


def admit(db: Connection, settings: Settings, email: str, name: str = "") -> Person:
    """Nobody becomes an admin by arriving."""
    if not is_welcome(db, settings, email):
        raise not_welcome()
    if person := people.by_email(db, email):
        return person
    person = add_person(db, email, name)
    events.add(db, "join", person.id, subject=email)
    return person


def not_welcome() -> Forbidden:
    return Forbidden("This address may not sign in here. Ask an admin for an invitation.", "not_welcome")


def add_person(db: Connection, email: str, name: str = "") -> Person:
    return people.add(db, name or email.partition("@")[0], email)


def sign_in(db: Connection, person: Person, way: str) -> SignedIn:
    """An admin could have used a link that passed through their hands. So the first proof ends what it led to."""
    earlier = stored_tokens.browser_names(db, person.id)
    proofs = {BY_OIDC, BY_CODE, BY_MAILED_LINK}
    is_first_proof = way in proofs and BY_HANDED_LINK in earlier and not earlier & proofs
    if is_first_proof:
        tokens.revoke_all(db, person.id)
        events.add(db, "first_proof", person.id, subject=person.label)
    return SignedIn(tokens.issue(db, person.id, "browser", way, lifetime=tokens.BROWSER_LIFETIME), is_first_proof)
