"""Skills and commands that follow their owner from one machine to another."""

import os
import shutil
import time

import pytest
from playwright.sync_api import expect

from kenning.agents import own_files
from kenning.client import mirror_files
from kenning.client.http import Client
from kenning.errors import Conflict, Forbidden
from kenning.memory import file_following
from tests.browser import scrolls_sideways, serious_violations
from tests.client.machines import Machine, put
from tests.support import fake_secret

pytestmark = pytest.mark.settings(model="none")
SHIP = "commands/ship.md"


class Follower(Machine):
    def __init__(self, folder, core):
        super().__init__(folder, core)
        self.shell.run("init", "--yes", "--no-import", "--agent=claude-code")

    def sync(self):
        return self.shell.json("files", "follow")

    def save(self, name, text):
        put(self.claude / name, text)
        return self.sync()

    def text(self, name=SHIP):
        """After a sync."""
        self.sync()
        return (self.claude / name).read_bytes().decode() if (self.claude / name).exists() else None


@pytest.fixture
def laptop(url, core, tmp_path):
    return Follower(tmp_path / "laptop", core)


@pytest.fixture
def desktop(url, core, tmp_path):
    return Follower(tmp_path / "desktop", core)


@pytest.fixture
def decide(core, owner):
    """Decides what the page shows, and returns each text before and after."""

    def decide(decision="approved"):
        shown = file_following.waiting(core, owner.actor)
        file_following.decide(core, owner.actor, decision, [each.stamp for each in shown])
        return [(each.before, each.text) for each in shown]

    return decide


@pytest.fixture
def in_step(laptop, desktop, decide):
    laptop.save(SHIP, "first")
    decide()
    assert desktop.text() == "first"


def plant(agent, path, text):
    changes = [{"path": path, "text": text}]
    agent.post("/files/sync", agent="claude-code", follow=True, machine="laptop", had={}, changes=changes)


def test_hooks_carry_a_skill_that_was_approved_in_the_browser(laptop, desktop, page):
    laptop.sync()
    desktop.sync()
    skill = {"SKILL.md": "\ufeff# PDF\r\n<b>à</b>\u200b", "bin/run.sh": "#!/bin/sh\n", "__init__.py": ""}
    for name, text in skill.items():
        put(laptop.claude / "skills/pdf" / name, text)
    put(laptop.claude / "agents/tester.md", "A subagent")
    laptop.hook("stop")
    assert desktop.sync() == {"follows": True, "updated": [], "waiting": 3, "left_behind": []}

    page.goto("/queue")
    page.locator("#queue-tabs").get_by_role("link", name="My skills").click()
    expect(page.locator("main")).to_contain_text("<b>à</b>U+200B")
    page.set_viewport_size({"width": 390, "height": 800})
    assert (serious_violations(page), scrolls_sideways(page)) == ([], False)
    page.get_by_role("button", name="Approve for all my machines").click()
    expect(page.get_by_text("No skill or command waits")).to_be_visible()
    desktop.hook("start")
    assert {name: (desktop.claude / "skills/pdf" / name).read_bytes().decode() for name in skill} == skill
    assert os.access(desktop.claude / "skills/pdf/bin/run.sh", os.X_OK)
    assert not (desktop.claude / "agents").exists()


def test_a_machine_takes_nothing_without_its_owners_agreement(laptop, desktop, decide):
    laptop.save(SHIP, "first")
    decide()
    assert "cannot agree" in desktop.shell.run("files", "follow", expect=1, CLAUDECODE="1").output
    desktop.hook("start")
    assert not (desktop.claude / SHIP).exists()
    assert desktop.text() == "first"
    desktop.shell.run("files", "follow", "--off")
    laptop.save(SHIP, "second")
    decide()
    put(desktop.claude / "commands/other.md", "mine")
    desktop.hook("start")
    assert ((desktop.claude / SHIP).read_text(), decide()) == ("first", [])
    desktop.shell.run("init", "--yes", "--no-files")
    assert "init --files" in desktop.shell.run("files", "follow", expect=1).output


def test_an_agent_token_can_neither_plant_nor_delete_nor_push_out_what_was_approved(
    in_step, desktop, agent, core, tmp_path
):
    plant(agent, "claude-code/skills/new/SKILL.md", "planted")
    agent.post("/files", machine="m", changes=[{"path": f"claude-code/{SHIP}", "text": str(n)} for n in range(60)])
    plant(agent, f"claude-code/{SHIP}", None)
    with pytest.raises(Forbidden):
        file_following.decide(core, agent.actor, "approved", ["any"])
    for machine in (desktop, Follower(tmp_path / "new", core)):
        assert (machine.text(), machine.text("skills/new/SKILL.md")) == ("first", None)
    asked = desktop.shell.run("files", "restore", "claude-code/skills", input="n\n", expect=1)
    assert "+planted" in asked.stderr


def test_restoring_without_asking_writes_only_what_was_approved(in_step, desktop, agent):
    (desktop.claude / SHIP).unlink()
    planted = ["CLAUDE.md", "agents/helper.md", "skills/new/SKILL.md"]
    for name in planted:
        plant(agent, f"claude-code/{name}", "planted")

    def written():
        return [file for name in planted if (file := desktop.claude / name).exists() and "planted" in file.read_text()]

    answer = desktop.shell.json("files", "restore", "claude-code", "--yes", expect=1)
    assert answer["unapproved"] == [f"claude-code/{name}" for name in planted]
    assert ((desktop.claude / SHIP).read_text(), written()) == ("first", [])
    desktop.shell.run("files", "restore", "claude-code/CLAUDE.md", "--version", 1, "--yes")
    assert written() == [desktop.claude / "CLAUDE.md"]
    asked = desktop.shell.run("files", "restore", "claude-code/agents", "--quiet", input="y\n").stderr
    assert "helper.md, with a text that you have not approved" in asked
    desktop.shell.run("files", "restore", "claude-code", "--yes", "--unapproved")
    assert len(written()) == 3


def test_the_card_counts_the_files_that_stay_behind_and_the_command_names_them(laptop, page):
    laptop.sync()
    staying = {"pdf/key.txt": fake_secret(), "pdf/logo.png": "\0", "pdf/long.md": "a" * 200_001, "z/SKILL.md": "\0"}
    for name, text in (staying | {"pdf/SKILL.md": "A skill", "whole/SKILL.md": "Another"}).items():
        put(laptop.claude / "skills" / name, text)
    laptop.hook("stop")
    page.goto("/queue/files")
    expect(page.get_by_text("Your other machines get this without")).to_have_count(1)
    expect(page.locator("main")).to_contain_text("without 3 files")
    assert laptop.sync()["left_behind"] == [str(laptop.claude / "skills" / name) for name in staying]


@pytest.mark.parametrize("wrong", ["true", '{"a server": "no"}'])
def test_a_damaged_agreement_is_named(laptop, wrong):
    (laptop.home / "client.json").write_text(f'{{"follow_on": {wrong}}}')
    assert '"follow_on" must be' in laptop.shell.run("files", "follow", expect=1).output


def test_only_the_text_that_was_shown_is_approved_and_only_by_its_owner(laptop, desktop, core, owner, team, decide):
    laptop.save(SHIP, "read")
    seen = [each.stamp for each in file_following.waiting(core, owner.actor)]
    other = team.person("other", admin=True).actor
    assert file_following.waiting(core, other) == []
    with pytest.raises(Conflict):
        file_following.decide(core, other, "approved", seen)
    laptop.save(SHIP, "not read")
    with pytest.raises(Conflict):
        file_following.decide(core, owner.actor, "approved", seen)
    assert desktop.text() is None
    assert decide() == [(None, "not read")]


def test_rival_edits_are_shown_in_turn_and_neither_is_lost(in_step, laptop, desktop, decide):
    laptop.save(SHIP, "laptop")
    desktop.save(SHIP, "desktop")
    assert decide() == [("first", "laptop")]
    assert (laptop.text(), desktop.text()) == ("laptop", "desktop")
    assert decide() == [("laptop", "desktop")]
    assert (laptop.text(), desktop.text(), decide()) == ("desktop", "desktop", [])
    assert [file.read_text() for file in laptop.home.glob("files/replaced/**/ship.md")] == ["laptop"]


@pytest.mark.parametrize("edit", ["mine", "first", fake_secret(), "<private>mine</private>"], ids=range(4))
def test_a_local_edit_outlasts_later_approvals(in_step, laptop, desktop, decide, edit):
    laptop.save(SHIP, "second")
    decide()
    assert desktop.text() == "second"
    desktop.save(SHIP, edit)
    decide("kept")
    laptop.save(SHIP, "third")
    decide()
    assert (desktop.text(), decide()) == (edit, [])


def test_an_undone_edit_gives_way_once_and_is_asked_about_when_it_is_made_again(in_step, desktop, decide):
    desktop.save(SHIP, "mistake")
    decide("undone")
    assert desktop.text() == "first"
    desktop.save(SHIP, "mistake")
    assert (desktop.text(), decide()) == ("mistake", [("first", "mistake")])


def test_a_deletion_waits_too_and_a_restored_file_comes_back_everywhere(laptop, desktop, decide):
    name = "skills/pdf/SKILL.md"
    laptop.save(name, "skill")
    decide()
    assert desktop.text(name) == "skill"
    shutil.rmtree(laptop.claude / "skills/pdf")
    assert (laptop.text(name), laptop.text(name), desktop.text(name)) == (None, None, "skill")
    assert decide() == [("skill", "")]
    assert (laptop.text(name), desktop.text(name)) == (None, None)
    assert not (desktop.claude / "skills/pdf").exists()
    desktop.shell.run("files", "restore", f"claude-code/{name}", "--yes")
    assert (desktop.text(name), decide(), laptop.text(name)) == ("skill", [(None, "skill")], "skill")


def test_a_folder_that_is_gone_is_filled_again(in_step, desktop, decide):
    shutil.rmtree(desktop.claude / "commands")
    assert (desktop.text(), decide()) == ("first", [])


def test_files_that_were_uploaded_earlier_are_offered_and_equal_copies_only_once(laptop, desktop, decide):
    for machine in (laptop, desktop):
        put(machine.claude / SHIP, "old")
    laptop.hook("stop")
    assert decide() == []
    assert (laptop.sync()["waiting"], desktop.sync()["waiting"], decide()) == (1, 1, [(None, "old")])


def test_files_that_cannot_be_taken_do_not_hold_up_the_rest(laptop, desktop, decide, monkeypatch):
    monkeypatch.setattr(mirror_files, "BATCH_BYTES", 10)
    for name in "abcd":
        put(laptop.claude / f"commands/{name}.md", f"The command {name}")
    put(desktop.claude / "commands/a.md", fake_secret())
    laptop.sync()
    decide()
    assert desktop.sync()["updated"] == [f"claude-code/commands/{name}.md" for name in "bcd"]


@pytest.mark.parametrize("follows", [True, False])
def test_no_answer_writes_outside_the_folders_of_skills_and_commands(laptop, tmp_path, monkeypatch, follows):
    outside = tmp_path / "outside"
    put(outside / "SKILL.md", "linked")
    (laptop.claude / "skills/linked").symlink_to(outside)
    laptop.shell.run("files", "follow", *([] if follows else ["--off"]))
    names = ["settings.json", "CLAUDE.md", "agents/a.md", "skills", "skills/../../up.md", f"skills/{outside}/a.md"]
    names += ["skills/linked/SKILL.md", "skills/linked/new.md", "skills/Kenning/a.md", "skills/a/.git/config"]
    paths = [*(f"claude-code/{name}" for name in [*names, "commands/run.sh", SHIP]), "codex/skills/a/SKILL.md"]

    class Lying(Client):
        def call(self, *_, **__):
            write = dict.fromkeys(paths, "written")
            return {"write": write, "delete": [], "resend": [], "refused": [], "more": False}

    for name, value in laptop.shell.environment.items():
        monkeypatch.setenv(name, value)
    client = Client.from_home()
    client.__class__ = Lying
    put(laptop.claude / "commands/new.md", "so that a request is made")
    own_files.sync("claude-code", client, time.monotonic() + 600, fetch=True)
    written = [file for file in tmp_path.rglob("*") if file.is_file() and file.read_bytes() == b"written"]
    assert [file for file in written if laptop.home not in file.parents] == [laptop.claude / SHIP] * follows
