"""Signing in with a real browser, a real OIDC provider and a real SMTP server."""

import pytest
from playwright.sync_api import expect

from kenning.store import people
from tests.browser import scrolls_sideways, serious_violations

pytestmark = pytest.mark.settings(allowed_domains="example.com")
anywhere = pytest.mark.parametrize("sub_path", ["", "/tools/kenning"])


def verified(name, /, **claims):
    return {"email": f"{name}@example.com", "email_verified": True, **claims}


@pytest.fixture
def through_provider(open_page, url, provider):
    def sign_in(account, claims, path="/account"):
        if claims is not None:
            provider.account(account, **claims)
        page = open_page(url + path)
        page.get_by_role("link", name="Continue with single sign-on").click()
        page.locator("[name=account]").fill(account)
        page.get_by_role("button", name="Go").click()
        page.wait_for_url(f"{url}/**")
        return page

    return sign_in


def person(core, name):
    with core.database.reading() as db:
        found = people.by_email(db, f"{name}@example.com")
        return found, found and people.roles(db, found)


@anywhere
def test_oidc_signs_in_and_returns_to_the_page_asked_for(through_provider, url, core):
    page = through_provider("first", verified("first", name="First Engineer"), "/memories?kind=lesson")
    assert page.url == f"{url}/memories?kind=lesson"
    expect(page.locator(".sidebar")).to_contain_text("First Engineer")
    assert not person(core, "first")[0].is_admin

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_oidc_refuses_what_the_provider_does_not_vouch_for(through_provider, core):
    for account, claims, message in [
        ("unverified", verified("unverified", email_verified=False), "did not confirm"),
        ("silent", {"email": "silent@example.com"}, "xms_edov in Microsoft Entra"),
        ("stranger", {"email": "stranger@example.com.example.org", "email_verified": True}, "may not sign in"),
        ("unknown", None, "did not sign you in"),
    ]:
        expect(through_provider(account, claims).locator("main")).to_contain_text(message)
    with core.database.reading() as db:
        assert people.everyone(db) == []


def test_an_address_that_was_handed_on_does_not_open_its_former_account(through_provider):
    assert through_provider("former", verified("shared")).url.endswith("/account")
    expect(through_provider("successor", verified("shared")).locator("main")).to_contain_text("Another account")
    expect(through_provider("former", verified("renamed")).locator("main")).to_contain_text("renamed@example.com")


@pytest.mark.settings(oidc_roles="Platform Team=admin, pay=payments:member, pay-leads=payments:reviewer, arch=global")
def test_groups_give_roles_and_leaving_them_takes_only_those_back(through_provider, team, core):
    team.brain("payments", private=True)
    team.person("lead", default="viewer")
    through_provider("lead", verified("lead", groups=["pay-leads", "pay", "Platform Team", "arch", "other"]))
    lead, roles = person(core, "lead")
    assert (lead.is_admin, lead.reviews_global, roles) == (True, True, {1: "viewer", 2: "reviewer"})

    page = through_provider("lead", {"email": "lead@example.com", "xms_edov": True, "hasgroups": True})
    expect(page.locator("main")).to_contain_text("your roles here were not updated")
    expect(page.locator("main")).to_contain_text("the roles that your groups gave you end on 2")
    assert person(core, "lead") == (lead, roles)
    page.goto(page.url.replace("/account", "/admin/audit"))
    expect(page.locator("main")).to_contain_text("Too many groups")

    through_provider("lead", verified("lead", groups=["arch"]))
    lead, roles = person(core, "lead")
    assert (lead.is_admin, lead.reviews_global, roles) == (False, True, {1: "viewer"})


@anywhere
def test_an_email_code_signs_in(open_page, url, mailbox):
    page = open_page(f"{url}/queue", viewport={"width": 390, "height": 800})
    assert not serious_violations(page)
    page.get_by_label("E-mail address").fill("New.Engineer@Example.com")
    page.get_by_role("button", name="Send me a code").click()
    code = mailbox.code_for("new.engineer@example.com")
    page.get_by_label("Code").fill(f"{(int(code) + 1) % 10**6:06}")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    assert not serious_violations(page) and not scrolls_sideways(page)
    page.get_by_label("Code").fill(f"{code[:3]} {code[3:]}")
    page.keyboard.press("Enter")
    page.wait_for_url(f"{url}/queue")


@anywhere
def test_an_admin_invites_by_mail_and_gives_a_role(open_page, url, mailbox, admin, core):
    page = open_page(admin.post("/sign-in-links")["url"] + "?next=/admin/people")
    page.get_by_role("button", name="Invite people").click()
    page.get_by_label("E-mail addresses").fill("Contractor <contractor@example.org>")
    page.get_by_role("button", name="Send invitations").click()
    expect(page.locator("main")).to_contain_text("A link was mailed to contractor@example.org")
    assert "/invitation/" not in page.content()

    guest = open_page(mailbox.next_for("contractor@example.org", r"^http\S+$"))
    guest.get_by_label("Your name").fill("The contractor")
    guest.get_by_role("button", name="Sign in").click()
    guest.wait_for_url(f"{url}/setup")

    page.get_by_role("link", name="contractor", exact=True).click()
    page.get_by_label("Role of The contractor in default", exact=True).select_option("viewer")
    page.get_by_role("button", name="Save the role of The contractor in default").click()
    expect(page.locator("main")).to_contain_text("Saved.")
    assert not serious_violations(page)
    guest.goto(f"{url}/account")
    expect(guest.get_by_role("listitem").filter(has_text="default")).to_contain_text("Viewer")
