import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from kenning.agents.pieces import BEGIN, END
from kenning.client import mirror_files
from kenning.memory import files
from tests.client.machines import Machine, put
from tests.support import PROJECT, fake_secret

NOTE = "---\nname: Tabs\ndescription: How the user indents\nmetadata:\n  type: user\n---\nTabs, à gogo.\n"

pytestmark = pytest.mark.settings(model="none")


@pytest.fixture
def laptop(url, core, tmp_path):
    return Machine(tmp_path / "laptop", core)


@pytest.fixture
def desktop(url, core, tmp_path):
    return Machine(tmp_path / "desktop", core)


def carry(source, destination):
    source.hook("stop")
    destination.hook("start")


def paths(caller, **query):
    return [each["path"] for each in caller.get("/files", **query)["files"]]


@pytest.mark.parametrize("where", [[], ["--repo"]])
def test_what_the_agent_noted_while_kenning_was_off_stays_on_the_machine(laptop, agent, where):
    laptop.remember("before.md", NOTE)
    os.utime(laptop.memory / "before.md", (0, 0))
    laptop.shell.run("off", *where)
    laptop.remember("during.md", "The user is looking for another job.\n")
    laptop.shell.run("on", *where)
    laptop.hook("stop")
    assert paths(agent, project=PROJECT) == ["memory/before.md"]


def test_a_memory_its_edit_and_its_deletion_reach_another_machine(laptop, desktop, agent):
    laptop.remember("tabs.md", NOTE)
    laptop.remember("MEMORY.md", "- [Only here](tabs.md)\n")
    desktop.remember("MEMORY.md", "# Mine\r\nA fact with no line end")
    subfolder = laptop.shell.folder / "src"
    subfolder.mkdir()
    laptop.hook("stop", subfolder)
    desktop.hook("start")
    assert desktop.memories() == {"tabs.md": NOTE}
    index = "# Mine\r\nA fact with no line end\r\n"
    assert desktop.index() == index + "- [Tabs](tabs.md) — How the user indents\r\n"
    assert paths(agent, project=PROJECT) == ["memory/tabs.md"]
    assert agent.recall("tabs") == []

    desktop.remember("tabs.md", "\ufeffSpaces.\r\n")
    carry(desktop, laptop)
    assert laptop.memories() == {"tabs.md": "\ufeffSpaces.\r\n"}
    assert laptop.index() == "- [Only here](tabs.md)\n"

    (laptop.memory / "tabs.md").unlink()
    carry(laptop, desktop)
    assert (desktop.memories(), desktop.index()) == ({}, index)
    desktop.shell.run("files", "restore", "memory/tabs.md", "--version", 1, "-y")
    assert desktop.memories() == {"tabs.md": NOTE}


def test_a_clash_keeps_both_sides_and_an_edit_beats_a_deletion(laptop, desktop):
    laptop.remember("a.md", "first")
    laptop.remember("b.md", "first")
    carry(laptop, desktop)
    laptop.remember("a.md", "laptop")
    laptop.remember("b.md", "edited")
    desktop.remember("a.md", "desktop")
    (desktop.memory / "b.md").unlink()
    carry(laptop, desktop)
    laptop.hook("start")
    copy = f"a.clash-{mirror_files.digest('desktop')[:8]}.md"
    assert laptop.memories() == desktop.memories() == {"a.md": "laptop", copy: "desktop", "b.md": "edited"}
    assert copy in laptop.index()


def test_a_file_with_a_secret_is_neither_sent_nor_overwritten(laptop, desktop, agent):
    laptop.remember("a.md", "clean")
    carry(laptop, desktop)
    laptop.remember("a.md", "changed")
    desktop.remember("a.md", fake_secret())
    put(desktop.claude / "CLAUDE.md", fake_secret())
    carry(laptop, desktop)
    assert desktop.memories() == {"a.md": fake_secret()}
    assert (paths(agent, project=PROJECT), paths(agent)) == (["memory/a.md"], [])
    change = {"path": "claude-code/CLAUDE.md", "text": fake_secret()}
    assert agent.post("/files", machine="m", changes=[change])["refused"] == [change["path"]]
    assert paths(agent) == []


def test_a_wiped_folder_is_filled_again(laptop):
    laptop.remember("a.md", "text")
    laptop.hook("stop")
    shutil.rmtree(laptop.claude)
    carry(laptop, laptop)
    assert laptop.memories() == {"a.md": "text"}


def test_a_server_that_went_back_in_time_overwrites_nothing(core, laptop):
    for text in ("old", "new"):
        laptop.remember("a.md", text)
        laptop.hook("stop")
    with core.database.writing() as db:
        db.execute("delete from file_versions where version = 2")
    laptop.hook("start")
    assert sorted(laptop.memories().values()) == ["new", "old"]


def test_a_folder_larger_than_one_request_arrives_whole(laptop, desktop):
    for number in range(120):
        laptop.remember(f"{number}.md", f"Note {number}. " * 300)
    carry(laptop, desktop)
    assert desktop.memories() == laptop.memories()


def test_nothing_is_written_outside_the_folder_whatever_the_server_holds(core, agent, laptop, tmp_path):
    outside = tmp_path / "outside"
    put(outside / "private.md", "private")
    laptop.remember("MEMORY.md", "")
    (laptop.memory / "linked").symlink_to(outside)
    (laptop.memory / "link.md").symlink_to(outside / "private.md")
    names = ["../up.md", "linked/in.md", "link.md", "memory.md", "run.sh", f"{outside}/absolute.md", "fine.md"]
    changes = [{"path": f"memory/{number}.md", "text": "new"} for number in range(len(names))]
    agent.post("/files/sync", project=PROJECT, machine="m", had={}, changes=changes)
    with core.database.writing() as db:
        for name, change in zip(names, changes, strict=True):
            db.execute("update file_versions set path = ? where path = ?", (f"memory/{name}", change["path"]))
    laptop.hook("start")
    assert sorted(file.name for file in laptop.memory.iterdir()) == ["MEMORY.md", "fine.md", "link.md", "linked"]
    assert list(laptop.memory.parent.iterdir()) == [laptop.memory]
    assert {file.name: file.read_text() for file in outside.iterdir()} == {"private.md": "private"}
    assert len(paths(agent, project=PROJECT)) == len(names)


def test_own_files_are_versioned_and_restored_only_on_request(laptop, desktop):
    names = ["CLAUDE.md", "agents/tester.md", "commands/ship.md", "skills/pdf/SKILL.md", "skills/pdf/run.sh"]
    for name in [*names, "settings.json", "agents/auth.json", "skills/kenning-default/SKILL.md", "skills/pdf/.env"]:
        put(laptop.claude / name, "#!first")
    laptop.hook("start")
    put(laptop.claude / "CLAUDE.md", f"{BEGIN}\nA lesson of the team's\n{END}\nthe second")
    carry(laptop, desktop)
    assert not (desktop.claude / "CLAUDE.md").exists()
    shell = desktop.shell
    assert [each["path"] for each in shell.json("files", "list")["files"]] == [f"claude-code/{name}" for name in names]
    assert [each["version"] for each in shell.json("files", "list", "claude-code/CLAUDE.md")["files"]] == [2, 1]
    assert shell.json("files", "show", "claude-code/CLAUDE.md", "--version", 1)["text"] == "#!first"

    put(desktop.claude / "CLAUDE.md", "never sent")
    shell.run("files", "restore", "claude-code", input="n\n", expect=1)
    assert (desktop.claude / "CLAUDE.md").read_text() == "never sent"
    backups = shell.json("files", "restore", "claude-code/", "--yes", "--unapproved")["backups"]
    assert (desktop.claude / "CLAUDE.md").read_text() == "the second"
    assert os.access(desktop.claude / "skills/pdf/run.sh", os.X_OK)
    assert (desktop.home / backups / "claude-code/CLAUDE.md").read_text() == "never sent"


def test_an_instruction_file_with_a_byte_order_mark_before_the_managed_section_is_versioned(laptop):
    section = "<!-- kenning:begin -->\r\nThe team's.\r\n<!-- kenning:end -->\r\n"
    put(laptop.claude / "CLAUDE.md", f"\ufeff{section}Mine.")
    laptop.hook("stop")
    assert laptop.shell.json("files", "show", "claude-code/CLAUDE.md")["text"] == "\ufeffMine."


def test_a_linked_skill_is_versioned_but_not_a_folder_that_it_links_to(laptop, agent, tmp_path):
    put(tmp_path / "dotfiles/pdf/SKILL.md", "a skill")
    put(tmp_path / "side project/plan.md", "private")
    (tmp_path / "dotfiles/pdf/examples").symlink_to(tmp_path / "side project")
    (laptop.claude / "skills").mkdir(parents=True)
    (laptop.claude / "skills/pdf").symlink_to(tmp_path / "dotfiles/pdf")
    laptop.hook("stop")
    assert paths(agent) == ["claude-code/skills/pdf/SKILL.md"]


def test_the_memory_folder_of_a_home_kept_in_git_belongs_to_no_project(laptop, agent):
    home = laptop.claude.parent
    subprocess.run(["git", "init", "--quiet"], cwd=home, check=True)
    put(laptop.claude / "projects" / re.sub("[^A-Za-z0-9]", "-", str(home)) / "memory/diary.md", "private")
    (home / "work").mkdir()
    laptop.shell.environment["KENNING_PROJECT"] = PROJECT
    laptop.hook("stop", home / "work")
    assert paths(agent, project=PROJECT) == []


@pytest.mark.parametrize("namesake", ["my-app/v2 é", "my_app.v2 è"])
def test_a_memory_folder_that_two_folders_share_is_not_mirrored_until_it_is_sorted_out(laptop, agent, namesake):
    side = laptop.shell.folder.parent / namesake
    side.mkdir(parents=True)
    laptop.remember("side.md", "private")
    laptop.remember("work.md", "shared")
    put(laptop.claude / "CLAUDE.md", "Mine.")
    change = {"path": "memory/elsewhere.md", "text": "From another machine."}
    agent.post("/files/sync", project=PROJECT, machine="m", had={}, changes=[change])
    laptop.shell.run("init", "--yes", "--agent=claude-code")

    laptop.hook("start")
    assert paths(agent) == ["claude-code/CLAUDE.md"]
    assert str(side) in laptop.shell.run("files", "restore", "memory", "--yes", expect=1).output
    side.rmdir()
    laptop.hook("start")
    assert paths(agent, project=PROJECT) == [change["path"]]
    assert sorted(laptop.memories()) == ["side.md", "work.md"]

    fix = laptop.shell.json("doctor", expect=1)["checks"][-1]["fix"]
    (laptop.memory / "side.md").unlink()
    Path(fix.partition("delete ")[2].removesuffix(".")).unlink()
    laptop.hook("stop")
    assert paths(agent, project=PROJECT) == [change["path"], "memory/work.md"]


def test_a_subfolder_of_another_repository_does_not_share_the_memory_folder(laptop, agent):
    other = laptop.shell.folder.parent / "my-app"
    (other / "v2 é").mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet"], cwd=other, check=True)
    laptop.remember("a.md", "text")
    laptop.hook("stop")
    assert paths(agent, project=PROJECT) == ["memory/a.md"]


def test_restore_never_writes_an_agents_settings(agent, laptop):
    agent.post("/files", machine="m", changes=[{"path": "claude-code/settings.json", "text": "{}"}])
    assert "has no place" in laptop.shell.run("files", "restore", "claude-code", "--yes", expect=1).output
    assert not laptop.claude.exists()


def test_erase_asks_unless_told_not_to(agent, laptop):
    agent.post("/files", machine="m", changes=[{"path": "pi/AGENTS.md", "text": "Mine."}])
    assert "for good?" in laptop.shell.run("files", "erase", "pi", input="n\n", expect=1).stderr
    assert paths(agent) == ["pi/AGENTS.md"]
    assert laptop.shell.json("files", "erase", "pi", "-y") == {"erased": 1}


def test_it_can_be_turned_off(laptop, agent):
    (laptop.home / "client.json").write_text('{"files": false}')
    laptop.remember("a.md", "text")
    laptop.hook("start")
    assert paths(agent, project=PROJECT) == []


def test_files_are_private_and_only_their_author_erases_them(core, team):
    author, admin = team.person("author", default="member"), team.person("admin", admin=True)
    path = "codex/AGENTS.md"
    team.agent_of(author).post("/files", machine="m", changes=[{"path": path, "text": "rather personal"}])
    assert paths(admin) == []
    admin.get("/files/text", 404, path=path)
    admin.delete("/files", 404, path=path)
    team.agent_of(author, [PROJECT]).get("/files/text", 403, path=path)
    team.agent_of(author).delete("/files", 403, path=path)
    assert author.delete("/files", path="codex")["erased"] == 1
    assert b"rather personal" not in core.settings.database_path.read_bytes()


@pytest.mark.parametrize("path", ["", "/etc/x", "a/../b", "a\\b", "C:/x", "a/.env", "a/nul.md", "a\nb"])
def test_the_server_refuses_a_path_that_could_leave_its_folder(agent, path):
    agent.post("/files", 422, machine="m", changes=[{"path": path, "text": "x"}])


def test_versions_and_space_are_bounded(agent, monkeypatch):
    changes = [{"path": "pi/AGENTS.md", "text": str(number)} for number in range(60)]
    agent.post("/files", machine="m", changes=changes)
    assert [each["version"] for each in agent.get("/files", path="pi/AGENTS.md")["files"]] == [*range(60, 10, -1)]
    monkeypatch.setattr(files, "MAX_BYTES_PER_PERSON", 1000)
    agent.post("/files", 429, machine="m", changes=[{"path": "pi/big.md", "text": "x" * 1000}])
    assert paths(agent) == ["pi/AGENTS.md"]
