"""Claims in the shapes that Google, Entra, Keycloak and Okta give them."""

from datetime import timedelta

import pytest

from kenning import clock
from kenning.accounts import providers, single_sign_on
from kenning.errors import Forbidden
from kenning.server import jobs
from kenning.settings import Settings
from kenning.store import people

pytestmark = pytest.mark.settings(allowed_domains="example.com", oidc_roles="platform=admin, /eng/leads=global")

GOOGLE = "https://accounts.google.com"
ENTRA = "https://login.microsoftonline.com/00000000-0000-0000-0000-000000000000/v2.0"
KEYCLOAK = "https://id.example.com/realms/staff"
OKTA = "https://example.okta.com"


def sign_in(core, issuer, email="engineer@example.com", **claims):
    single_sign_on.sign_in(core, {"iss": issuer, "sub": email, "email": email, **claims})
    with core.database.reading() as db:
        return people.by_email(db, email)


@pytest.mark.parametrize("issuer", [GOOGLE, "accounts.google.com"])
def test_a_consumer_account_at_google_neither_joins_nor_takes_over_an_account(core, team, issuer):
    team.person("admin", admin=True)
    for email in ("engineer@example.com", "admin@example.com"):
        with pytest.raises(Forbidden, match="personal Google account"):
            sign_in(core, issuer, email, email_verified=True)
    assert sign_in(core, issuer, "admin@example.com", email_verified=True, hd="example.com").is_admin
    assert sign_in(core, issuer, email_verified=True, hd="example.org")  # a second domain of one Workspace


@pytest.mark.settings(allowed_domains="gmail.com")
def test_google_is_believed_about_its_own_addresses(core):
    assert sign_in(core, GOOGLE, "guest@gmail.com", email_verified=True)


@pytest.mark.parametrize("word", [True, "true", "True", "1", 1])
def test_entra_vouches_with_a_claim_of_its_own(core, word):
    assert sign_in(core, ENTRA, xms_edov=word)


@pytest.mark.parametrize(
    ("claims", "remedy"),
    [
        ({}, "xms_edov.*oidc_trust_email"),
        ({"xms_edov": False}, "Verify it there"),
        ({"xms_edov": True, "email_verified": "false"}, "Verify it there"),
        ({"email": None}, "claim email"),
    ],
)
def test_a_refusal_names_its_remedy(core, claims, remedy):
    with pytest.raises(Forbidden, match=remedy):
        sign_in(core, ENTRA, **claims)


@pytest.mark.settings(oidc_trust_email=True)
def test_trust_stands_in_for_silence_and_for_nothing_else(core):
    assert sign_in(core, ENTRA)
    for issuer, claims in [(ENTRA, {"xms_edov": "0"}), (GOOGLE, {"email_verified": True})]:
        with pytest.raises(Forbidden):
            sign_in(core, issuer, **claims)


def test_userinfo_about_another_address_vouches_for_nothing():
    more = {"email": "other@example.com", "email_verified": True, "xms_edov": True, "groups": ["a"]}
    assert providers.completed({"email": "a@example.com"}, more) == {"email": "a@example.com", "groups": ["a"]}


@pytest.mark.parametrize("left_out", [{"_claim_names": {"groups": "src1"}}, {"hasgroups": True}])
def test_groups_that_were_left_out_give_and_take_nothing(core, left_out):
    assert not sign_in(core, ENTRA, xms_edov=True, **left_out).is_admin
    assert sign_in(core, ENTRA, xms_edov=True, groups=["platform"]).is_admin
    assert sign_in(core, ENTRA, xms_edov=True, **left_out).is_admin
    assert not sign_in(core, ENTRA, xms_edov=True).is_admin  # someone in no group gets no claim at all


def test_roles_that_no_groups_confirm_end_after_a_week_however_often_one_signs_in(core, team, monkeypatch):
    now = clock.now

    def is_admin_on(day, **claims):
        monkeypatch.setattr(clock, "now", lambda offset=timedelta(): now(offset + timedelta(days=day)))
        if claims:
            sign_in(core, ENTRA, xms_edov=True, **claims)
        next(job for job in jobs.JOBS if job.name == "expire-roles").run(core)
        with core.database.reading() as db:
            return people.by_email(db, "engineer@example.com").is_admin

    team.person("by-hand", admin=True)
    sign_in(core, ENTRA, "by-hand@example.com", xms_edov=True, hasgroups=True)
    assert is_admin_on(0, groups=["platform"])
    assert [is_admin_on(day, hasgroups=True) for day in (40, 46)] == [True, True]
    assert (is_admin_on(48), is_admin_on(49, hasgroups=True)) == (False, False)
    assert is_admin_on(50, groups=["platform"])
    assert is_admin_on(51, hasgroups=True)
    assert (is_admin_on(52, groups=["platform"]), is_admin_on(90)) == (True, True)
    assert sign_in(core, ENTRA, "by-hand@example.com", xms_edov=True, hasgroups=True).is_admin


@pytest.mark.parametrize(
    ("issuer", "groups", "rights"),
    [
        (KEYCLOAK, ["/platform", "/eng/leads"], (True, True)),
        (KEYCLOAK, ["platform"], (True, False)),
        (KEYCLOAK, ["/guests/platform", "/leads", {"name": "platform"}], (False, False)),
        (OKTA, ["/platform"], (False, False)),
    ],
)
def test_keycloaks_groups_match_by_their_whole_path(core, issuer, groups, rights):
    person = sign_in(core, issuer, email_verified=True, groups=groups)
    assert (person.is_admin, person.reviews_global) == rights


@pytest.mark.parametrize(
    ("issuer", "offered", "chosen", "is_asked"),
    [
        (OKTA, ["groups"], {}, True),
        (f"{OKTA}/oauth2/default", [], {}, False),
        (KEYCLOAK, ["groups"], {}, False),
        (OKTA, ["groups"], {"oidc_scopes": "openid email"}, False),
        (OKTA, ["groups"], {"oidc_roles": ()}, False),
    ],
)
def test_the_groups_scope_is_asked_for_where_it_is_needed_and_known(tmp_path, issuer, offered, chosen, is_asked):
    settings = Settings(home=tmp_path, **{"oidc_roles": "platform=admin"} | chosen)
    metadata = {"issuer": issuer, "scopes_supported": ["openid", *offered]}
    assert ("groups" in providers.scopes(settings, metadata)) == is_asked
