"""Personal memories, mirrored to a git remote of one's own."""

import shutil
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from kenning import clock
from kenning.accounts import administration
from kenning.brains.sync import personal
from kenning.documents import git
from kenning.errors import Conflict, Forbidden, Invalid
from kenning.settings import Settings
from tests.brains.support import Brain, Clone
from tests.support import PROJECT


@pytest.fixture
def clone(tmp_path):
    (tmp_path / "allowed").mkdir()
    return Clone(tmp_path / "allowed")


@pytest.fixture
def settings(tmp_path, request):
    is_team = "member" in request.fixturenames
    team = {"public_url": "https://kenning.example.com", "personal_remotes": str(tmp_path / "allowed")}
    return Settings(home=tmp_path / "kenning", model="none", **(team if is_team else {}))


@pytest.fixture
def member(team):
    member = team.person("member")
    member.write("I like short answers.", scope="personal")
    return member


def mirror(caller, url):
    personal.set_remote(caller.core, caller.actor, str(url), None, None)
    personal.mirror_now(caller.core, caller.actor)
    return personal.own(caller.core, caller.actor)


def timer(core):
    with core.database.writing() as db:
        db.execute("update personal_remotes set tried_at = ?", (clock.now(-timedelta(days=1)),))
    personal.mirror_due(core)


def everything(clone):
    return "\n".join(clone.files().values())


def test_only_the_persons_approved_personal_memories_go_and_they_come_back_personal(owner, agent, team, clone, shell):
    ids = [
        owner.write("I indent with tabs.", scope="personal", project=None),
        owner.write("My port here is 8123.", scope="personal"),
        owner.write("# Diary\n\nSlow week.", scope="personal", kind="neuron", path="notes/diary.md"),
    ]
    owner.write("zz for the project")
    owner.write("zz for everyone", scope="global")
    agent.write("zz only proposed", scope="personal")
    team.person("other").write("zz of someone else", scope="personal")
    owner.post(f"/memories/{owner.write('zz retired', scope='personal')}/retire")
    assert mirror(owner, clone.bare).state == "synced"
    assert "zz" not in everything(clone) + "".join(clone.files())

    def facts(found):
        return {(each["text"], each["scope"], each["project"], each["path"]) for each in found}

    before = facts(map(owner.memory, ids))
    for memory in ids:
        owner.delete(f"/memories/{memory}")
    shell.run("import", clone.folder)
    assert facts(owner.get("/memories", scope="personal", status="approved")["memories"]) == before
    assert [each["name"] for each in owner.get("/brains")["brains"]] == ["default"]


def test_the_timer_sends_changes_and_leaves_other_files_and_no_copy(owner, core, clone, monkeypatch):
    clone.push({"README.md": "Mine"})
    kept, erased = (owner.write(text, scope="personal") for text in ("I like tea.", "I dislike zzcoffee."))
    mirror(owner, clone.bare)
    clone.push({"notes/by-hand.md": "By hand"})
    owner.write("I like green tea.", revises=kept)
    owner.delete(f"/memories/{erased}")
    timer(core)
    assert [word in everything(clone) for word in ("green tea", "Mine", "By hand")] == [True] * 3
    assert [word in everything(clone) for word in ("I like tea", "zzcoffee")] == [False] * 2
    assert list((core.settings.home / "git").glob("*.git")) == []
    head = clone.head
    personal.mirror_now(core, owner.actor)
    assert clone.head == head
    shutil.rmtree(clone.bare)
    timer(core)  # with no change, the remote is not asked
    assert personal.own(core, owner.actor).state == "synced"


def test_a_push_that_was_not_seen_to_finish_is_still_cleared_up(owner, core, clone, monkeypatch):
    memory, push = owner.write("I dislike zzcoffee.", scope="personal"), git.Mirror.push

    def cut_off(*arguments):
        push(*arguments)
        raise git.Offline("Connection reset.")

    with monkeypatch.context() as patch:
        patch.setattr(git.Mirror, "push", cut_off)
        assert mirror(owner, clone.bare).state == "offline"
    owner.post(f"/memories/{memory}/retire")
    timer(core)
    assert "zzcoffee" not in everything(clone)


def test_a_repository_is_either_a_brains_or_a_persons(owner, clone, tmp_path):
    owner.write("I like tea.", scope="personal")
    brain, teams = Brain(owner), Clone(tmp_path)
    brain.write("notes/a.md", "The team's.")
    brain.mirror(teams).sync()
    assert mirror(owner, teams.bare).state == "unclaimed"
    assert "I like tea" not in everything(teams)
    mirror(owner, clone.bare)
    assert "personal memories" in brain.mirror(clone).sync("refused")["message"]
    assert (list(brain.served()), brain.queue()) == (["notes/a.md"], [])


def test_a_team_server_pushes_only_while_the_branch_names_the_person(member, core, clone):
    missing = mirror(member, clone.bare.with_name("missing.git"))
    empty = mirror(member, clone.bare)
    assert (missing.state, missing.message) == (empty.state, empty.message) == ("unclaimed", "")
    clone.push({"KENNING_OWNER": "other@example.com\n"})
    assert mirror(member, clone.bare).state == "unclaimed"
    assert list(clone.files()) == ["KENNING_OWNER"]
    clone.push({"KENNING_OWNER": "Member@example.com \r\n".encode("utf-16")})
    timer(core)
    assert "short answers" in everything(clone)
    clone.push({"KENNING_OWNER": None})
    member.write("I like zztea.", scope="personal")
    timer(core)
    assert "zztea" not in everything(clone)


@pytest.mark.parametrize("end", ["other/a.git", "allowed-not/a.git", "allowed/../a.git", "allowed/%2e%2e/a.git"])
def test_a_team_server_contacts_only_what_its_operator_allows_even_for_an_admin(member, team, tmp_path, end):
    for caller in (member, team.person("admin", admin=True)):
        with pytest.raises(Invalid, match="personal_remotes"):
            mirror(caller, f"{tmp_path}/{end}")


@pytest.mark.parametrize("what", ["disabled", "disallowed"])
def test_it_stops_when_the_person_or_the_address_is_no_longer_allowed(member, team, core, clone, what):
    clone.push({"KENNING_OWNER": "member@example.com"})
    mirror(member, clone.bare)
    member.write("I like zztea.", scope="personal")
    if what == "disabled":
        administration.set_disabled(core, team.person("admin", admin=True).actor, member.actor.person.id, True)
    else:
        core.settings = core.settings.model_copy(update={"personal_remotes": ()})
    timer(core)
    assert "zztea" not in everything(clone)


def test_neither_an_agent_nor_a_stale_page_changes_the_remote(owner, agent, core, clone):
    with pytest.raises(Forbidden):
        mirror(agent, clone.bare)
    mirror(owner, clone.bare)
    with pytest.raises(Conflict):
        personal.set_remote(core, owner.actor, "", None, [])


def test_the_page_sets_it_and_stops_it(page, owner, core, clone):
    owner.write("I like tea.", scope="personal", project=PROJECT)
    page.goto("/account/data")
    for address, shown in (("nonsense", "Give an https or ssh address"), (str(clone.bare), "Last synced")):
        page.locator("[name=url]").fill(address)
        page.get_by_role("button", name="Save and sync").click()
        expect(page.get_by_text(shown)).to_be_visible()
    assert "I like tea." in everything(clone)
    page.locator("[name=url]").fill("")
    page.get_by_role("button", name="Save and sync").click()
    expect(page.get_by_text("Last synced")).to_be_hidden()
    assert personal.own(core, owner.actor) is None


@pytest.mark.parametrize(("is_there", "told"), [(True, "its history still holds them"), (False, "not be removed")])
def test_erasing_them_all_reaches_the_remote_at_once_and_says_what_is_left(page, owner, clone, is_there, told):
    owner.write("I like zztea.", scope="personal")
    mirror(owner, clone.bare)
    assert "zztea" in everything(clone)
    if not is_there:
        shutil.rmtree(clone.bare)
    page.goto("/account/data")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Erase my personal memories").click()
    expect(page.get_by_text(told)).to_be_visible()
    assert owner.get("/memories", scope="personal")["memories"] == []
    if is_there:
        assert "zztea" not in everything(clone) + "".join(clone.files())
