"""The store, encrypted at rest."""

import gzip
import json
import shutil
import subprocess
import sys
import zlib
from contextlib import closing, suppress
from pathlib import Path

import pytest
from pydantic import SecretStr

from kenning import settings as settings_module
from kenning.agents.installation import launcher
from kenning.backups import destinations, encryption, keeping, restoring
from kenning.client.errors import ServerError
from kenning.core import Core
from kenning.errors import Conflict, Invalid
from kenning.server import factory
from kenning.settings import Settings
from kenning.store import keys, snapshots
from kenning.store.database import connect
from kenning.store.driver import sqlite3
from tests.agents.machine import Machine, StandIn
from tests.agents.test_following import append, row
from tests.backups.test_restore_page import QUICK, Tab, texts, write
from tests.brains.support import Brain, Clone, neuron_file
from tests.browser import serious_violations
from tests.operations.helpers import PASSPHRASE, faults_in, fetch
from tests.support import PROJECT, Server, Shell, embed, wait_for

WORD = "quokkaberry"
TEXT = f"The {WORD} cluster is deployed on Tuesdays."
GIVEN, WRONG = {"KENNING_PASSPHRASE": PASSPHRASE}, {"KENNING_PASSPHRASE": "not the passphrase"}


def readable(folder, word=WORD[:-1]):  # the keyword index holds its stem
    """The files in which the word can be read, also once they are unpacked."""

    def holds(file):
        with suppress(FileNotFoundError):
            content = file.read_bytes()
            for unpack in (gzip.decompress, zlib.decompress):
                with suppress(OSError, EOFError, zlib.error):
                    content += unpack(content)
            return word.encode() in content

    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file() and holds(file))


def everything(path):
    """Every row of every table, those behind the keyword indexes and the vectors too."""
    with closing(connect(path, writable=False)) as db:
        tables = db.execute("select name from pragma_table_list where type in ('table', 'shadow', 'virtual')")
        names = [name for (name,) in tables if not name.endswith(("_schema", "_words"))]
        rows = {name: sorted(repr(tuple(row)) for row in db.execute(f'select * from "{name}"')) for name in names}
        return rows, sorted(map(repr, map(tuple, db.execute("select type, name, sql from sqlite_schema"))))


def fill(owner, agent):
    memory_id = owner.write(TEXT)
    agent.post("/history/turns", project=PROJECT, session="s", turns=[{"id": "1", "role": "user", "text": TEXT}])
    embed(owner.core)
    agent.post("/inject", project=PROJECT, session=f"{WORD}-session", prompt=f"when is the {WORD} cluster deployed?")
    return memory_id


@pytest.fixture
def encrypted(shell, core, owner, agent):
    """A store that was converted, with one backup from before."""
    fill(owner, agent)
    shell.run("backup", "now")
    core.close()
    shell.run("admin", "encrypt", **GIVEN)
    return core.settings.database_path


def test_a_store_converts_both_ways_with_its_backups_and_loses_nothing(shell, core, owner, agent, tmp_path):
    home, path = core.settings.home, core.settings.database_path
    memory_id = fill(owner, agent)
    Brain(owner).mirror(clone := Clone(tmp_path)).sync()
    name = shell.json("backup", "now")["name"]
    core.close()
    assert {file.split("/")[0] for file in readable(home)} == {"kenning.db", "sessions.db", "backups", "git"}
    before = everything(path), everything(home / "sessions.db")

    assert "Left" not in shell.run("admin", "encrypt", input=f"{PASSPHRASE}\n{PASSPHRASE}\n").output
    assert readable(home) == []
    assert (everything(path), everything(home / "sessions.db")) == before
    assert [(each["name"], each["encrypted"]) for each in shell.json("backup", "list")["backups"]] == [(name, True)]
    with closing(sqlite3.connect(path)) as db:  # as the sqlcipher program opens it
        db.execute(f"pragma key = '{PASSPHRASE}'")
        assert db.execute("select count(*) from memories").fetchone() == (1,)

    other = "a quite différent one"
    shell.run("admin", "encrypt", "--change", input=f"{other}\n{other}\n", **GIVEN)
    assert "does not open" in shell.run("admin", "decrypt", expect=1, **GIVEN).output
    shell.run("backup", "verify", name, KENNING_PASSPHRASE=other)
    shell.run("admin", "decrypt", KENNING_PASSPHRASE=other.replace("é", "e\u0301"))
    assert keys.is_plain(path) and (everything(path), everything(home / "sessions.db")) == before
    assert not shell.json("backup", "verify", name)["encrypted"]
    assert owner.recall("which day do we release the cluster") == [memory_id] and WORD in str(clone.files())


def test_nothing_that_an_encrypted_store_does_leaves_text(encrypted, shell, core, owner, agent, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    Brain(owner).mirror(clone := Clone(tmp_path)).sync()
    clone.push({"ops/map.md": neuron_file("# Ops"), "ops/ports.md": neuron_file(f"# Ports\n\n{WORD} listens on 99.")})
    Brain(owner).sync()
    purged = owner.write(f"{WORD} has a basement.")
    embed(core)
    owner.delete(f"/memories/{purged}")
    assert len(owner.recall(WORD)) == 2 and agent.post("/history/search", project=PROJECT, query=WORD)["results"]
    name = shell.json("backup", "now", **GIVEN)["name"]
    assert readable(core.settings.home) == [] and not list(core.settings.home.glob("git/*.git"))
    assert not list(scratch.iterdir())
    core.close()
    shell.run("backup", "restore", name, **GIVEN)
    assert readable(core.settings.home) == [] and faults_in(encrypted) == []


def test_a_wrong_passphrase_is_never_taken_for_damage(encrypted, shell, core):
    [name], before = [each.name for each in keeping.listing(core.settings)], encrypted.read_bytes()
    commands = [("backup", "now"), ("backup", "verify"), ("backup", "restore", name), ("admin", "decrypt")]
    for command in commands:
        assert "That passphrase does not open" in shell.run(*command, expect=1, **WRONG).output
        keys.held.clear()
        assert "is encrypted. Give its passphrase" in shell.run(*command, expect=1).output
    with pytest.raises(keys.StoreLocked):
        snapshots.server_id(encrypted)
    assert encrypted.read_bytes() == before and not list(core.settings.home.glob("damaged-*"))
    assert keeping.verdicts(core.settings) == {}


@pytest.mark.parametrize("harm", ["salt", "first page", "cut short", "lost"])
def test_damage_is_never_taken_for_a_wrong_passphrase(encrypted, shell, core, owner, harm):
    whole = encrypted.read_bytes()
    harmed = {"salt": b"..." + whole[3:], "first page": whole[:99] + bytes(99) + whole[198:], "cut short": whole[:999]}
    if harm in harmed:
        encrypted.write_bytes(harmed[harm])
        assert "kenning.db is damaged" in shell.run("backup", "now", expect=1, **GIVEN).output
    else:
        encrypted.unlink()
    shell.run("backup", "restore", keeping.listing(core.settings)[0].name, **GIVEN)
    assert owner.recall(WORD) and readable(core.settings.home) == []


def test_a_plain_backup_is_encrypted_as_it_is_restored(shell, core, owner, tmp_path):
    owner.write(TEXT)
    file = shutil.copy(core.settings.home / "backups" / keeping.back_up(core.settings, "manual").files[0], tmp_path)
    core.close()
    shell.run("admin", "encrypt", **GIVEN)
    shell.run("backup", "restore", file, **GIVEN)
    assert owner.recall(WORD) and readable(core.settings.home) == []


def test_an_encrypted_backup_stays_so_where_a_server_has_made_a_plain_store(encrypted, shell, core, tmp_path):
    [backup], new = keeping.listing(core.settings), Core(Settings(home=tmp_path / "new", model="none"))
    with closing(new):
        factory.prepare(new)
    file = core.settings.home / "backups" / backup.files[0]
    said = shell.run("backup", "restore", file, KENNING_HOME=str(new.settings.home), **GIVEN).output
    assert "The store is encrypted" in said and readable(new.settings.home) == []
    assert encryption.is_on(new.settings) and [each.is_encrypted for each in keeping.listing(new.settings)] == [True]


def test_a_backup_under_a_former_passphrase_is_restored_with_it(encrypted, shell, core, owner, tmp_path):
    file = shutil.copy(core.settings.home / "backups" / keeping.listing(core.settings)[0].files[0], tmp_path)
    other = "a quite different one"
    shell.run("admin", "encrypt", "--change", input=f"{other}\n{other}\n", **GIVEN)
    later, token_id = owner.write("Invoices are rounded half up."), owner.actor.token_id
    core.close()
    with pytest.raises(Conflict, match="`kenning backup restore` asks for it"):
        restoring.restore(encryption.given(core.settings, other), keeping.find_file(Path(file)), token_id)
    assert (
        "does not open" in shell.run("backup", "restore", file, input="no\n", expect=1, KENNING_PASSPHRASE=other).output
    )
    shell.run("backup", "restore", file, input=f"{PASSPHRASE}\n", KENNING_PASSPHRASE=other)
    assert keys.opening(encrypted, other) == keys.held[encrypted]
    assert owner.recall(WORD) and owner.get(f"/memories/{later}", expect=404)


def test_backups_that_the_settings_would_open_are_converted_too(shell, core, owner, tmp_path, monkeypatch):
    subprocess.run(["git", "init", "--quiet", "--bare", remote := tmp_path / "backups.git"], check=True)
    (core.settings.home / "kenning.toml").write_text(f'backup_to = "{remote}"\nbackup_passphrase = "beside the store"')
    owner.write(TEXT)
    name = shell.json("backup", "now")["name"]
    core.close()
    with monkeypatch.context() as patch:  # cut short between storing the new one and deleting the old
        patch.setattr(destinations.Repository, "delete", lambda *_: sys.exit(9))
        shell.run("admin", "encrypt", expect=9, **GIVEN)
    assert shell.json("admin", "encrypt", **GIVEN)["left"] == []
    assert [each["name"] for each in shell.json("backup", "list")["backups"]] == [name]
    keys.held.clear()
    assert "Give its passphrase" in shell.run("backup", "verify", expect=1).output
    assert shell.json("backup", "verify", **GIVEN)["holds"]["memories"] == 1


def test_what_cannot_be_converted_is_kept_and_named(shell, core, owner):
    broken = core.settings.home / "backups" / keeping.back_up(core.settings, "manual").files[0]
    broken.write_bytes(broken.read_bytes()[:500])
    core.close()
    assert "12 characters at least" in shell.run("admin", "encrypt", input="short\nshort\n", expect=1).output
    [left] = shell.json("admin", "encrypt", **GIVEN)["left"]
    assert broken.name in left and broken.exists()


# Each run ends at once, as after kill -9, just before the next of the steps that change a folder.
KILLED = """
import itertools, os, shutil, sys
from pathlib import Path
from pydantic import SecretStr
from kenning.backups import encryption
from kenning.settings import Settings
from kenning.store import keys
keys._ROUNDS = 10
source, passphrase, wanted = Path(sys.argv[1]), SecretStr(sys.argv[2]), sys.argv[3] == "encrypt"
encryption.unlock(Settings(home=source, passphrase=passphrase))
for step in itertools.count():
    home = shutil.copytree(source, source.with_name(f"killed-{step}"))
    if os.fork() == 0:
        steps = itertools.count()
        def watch(event, arguments):
            is_step = event == "os.rename" or (event == "os.remove" and os.path.exists(arguments[0]))
            if is_step and "backup-work" not in str(arguments[event == "os.rename"]) and next(steps) == step:
                os._exit(9)
        settings = Settings(home=home, passphrase=passphrase)
        encryption.unlock(settings)
        sys.addaudithook(watch)
        encryption.convert(settings, passphrase if wanted else None)
        os._exit(0)
    if (status := os.waitstatus_to_exitcode(os.wait()[1])) != 9:
        sys.exit(status)
"""


@pytest.mark.parametrize("direction", ["encrypt", "decrypt"])
def test_a_conversion_can_be_killed_at_every_step(shell, core, owner, agent, tmp_path, direction, monkeypatch):
    monkeypatch.setattr(keys, "_ROUNDS", 10)
    fill(owner, agent)
    name = shell.json("backup", "now")["name"]
    core.close()
    before = everything(core.settings.database_path)
    if direction == "decrypt":
        shell.run("admin", "encrypt", **GIVEN)
    subprocess.run([sys.executable, "-c", KILLED, core.settings.home, PASSPHRASE, direction], check=True)
    homes, states = sorted(tmp_path.glob("killed-*")), set()
    assert len(homes) >= 6
    for home in homes:
        settings = Settings(home=home, passphrase=PASSPHRASE)
        encryption.unlock(settings)
        assert everything(settings.database_path) == before
        states.add(encryption.is_on(settings))
        if encryption.is_on(settings):  # as a server does when it starts
            with closing(Core(settings)) as started:
                factory.prepare(started)
            assert encryption.tidy(settings) == [] and readable(home) == []
        assert encryption.convert(settings, SecretStr(PASSPHRASE) if direction == "encrypt" else None) == []
        assert [(each.name, each.is_encrypted) for each in keeping.listing(settings)] == [
            (name, direction == "encrypt")
        ]
        assert bool(readable(home)) == (direction == "decrypt")
    assert states == {True, False}


def test_the_passphrase_comes_from_a_variable_or_a_file_but_not_from_beside_the_store(tmp_path):
    (file := tmp_path / "secret").write_bytes(f"\ufeff{PASSPHRASE}\r\n".encode())
    assert settings_module.load(home=tmp_path, passphrase_file=file).passphrase.get_secret_value() == PASSPHRASE
    file.write_text("\n")
    with pytest.raises(Invalid, match="passphrase"):
        settings_module.load(home=tmp_path, passphrase_file=file)
    with pytest.raises(Invalid, match="cannot be read"):
        settings_module.load(home=tmp_path, passphrase_file=tmp_path / "missing")
    (tmp_path / "kenning.toml").write_text(f'passphrase = "{PASSPHRASE}"')
    with pytest.raises(Invalid, match="may not hold its passphrase"):
        settings_module.load(home=tmp_path)


def test_a_server_does_not_take_a_passphrase_for_a_plain_store(shell, core):
    said = shell.run("serve", "--port", "0", expect=1, **GIVEN).output
    assert "the store is not encrypted" in said


# Every process of the server, whether forked or started anew, notes each slow derivation.
COUNTING = """
import hashlib, os
def counted(name, password, salt, rounds, size=None, real=hashlib.pbkdf2_hmac):
    if rounds > 1000:
        os.write(2, b"derived a key\\n")
    return real(name, password, salt, rounds, size)
hashlib.pbkdf2_hmac = counted
"""


def test_a_server_starts_locked_and_once_unlocked_does_all_its_work_on_one_derived_key(tmp_path, chromium, model):
    home, shell = tmp_path / "home", Shell(tmp_path / "home", tmp_path / "work")
    with Server(home, **QUICK, **GIVEN) as server:
        memory_id = write(server, TEXT)
        link = server.sign_in_url.removeprefix(server.url)
    (tmp_path / "sitecustomize.py").write_text(COUNTING)
    server = Server(home, PYTHONPATH=str(tmp_path), KENNING_LOG_REQUESTS="1")
    with server, closing(chromium.new_context(base_url=server.url)) as context:
        assert [fetch(f"{server.url}/api/v1/{path}")[0] for path in ("health", "ready")] == [200, 503]
        page, late = context.new_page(), context.new_page()
        for each in (page, late):
            each.set_default_timeout(180_000)
            each.goto(link if each is page else "/backups")
        assert serious_violations(page) == []
        page.get_by_label("Passphrase").fill("not the passphrase")
        page.get_by_role("button", name="Unlock").click()
        page.get_by_text("That passphrase does not open").wait_for()
        page.get_by_label("Passphrase").fill(PASSPHRASE)
        page.get_by_role("button", name="Unlock").click()
        page.get_by_role("link", name="Backups").wait_for()
        late.get_by_label("Passphrase").fill(PASSPHRASE)
        late.get_by_role("button", name="Unlock").click()
        late.get_by_role("button", name="Back up now").click()

        server.settle()
        hits = server.client().call("POST", "/recall", {"query": "which day do we release", "project": PROJECT})
        assert [hit["id"] for hit in hits["results"]] == [memory_id]
        [backup] = wait_for(lambda: keeping.listing(Settings(home=home)))
        write(server, f"{WORD} invoices are rounded half up.")
        tab = Tab(server)
        tab.restore(backup.name)
        assert "restore failed" not in tab.outcome() and texts(server) == {TEXT}
        assert shell.json("admin", "unlock") == {"locked": False}
        server.kill()
    assert readable(home) == [] and readable(home, PASSPHRASE) == []
    log = server.log.read_text()
    assert log.count("derived a key") == 2 and WORD not in log and PASSPHRASE not in log


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.be_patient()
    machine.write(machine.data / "kenning-run.py", launcher()["launcher"][0].value)
    return machine


def test_hooks_pass_quietly_while_it_is_locked_and_their_turns_arrive_later(machine, tmp_path):
    shell = Shell(machine.data, tmp_path / "work")
    with Server(machine.data, **QUICK, **GIVEN) as server:
        write(server, TEXT)
    with Server(machine.data, **QUICK) as server:
        machine.connect(server.url, server.client("agent").token, person_token=server.client().token)
        for event in ("start", "prompt", "stop"):
            ended = machine.hook(event, prompt=f"when is {WORD} deployed?", last_assistant_message="On Tuesdays.")
            assert (ended.returncode, ended.stderr, ended.stdout.strip() in (b"", b"{}")) == (0, b"", True)
        with pytest.raises(ServerError, match="Kenning is locked"):
            texts(server)
        assert shell.json("ui", "--no-open") == {"url": f"{server.url}/"}
        assert "does not open" in shell.run("admin", "unlock", input="not the passphrase\n", expect=1).output
        shell.run("admin", "unlock", input=f"{PASSPHRASE}\n")
        asked = {"query": WORD, "project": PROJECT}
        wait_for(lambda: machine.hook("stop") and server.client().call("POST", "/history/search", asked)["results"])
        assert machine.hook("start").returncode == 0 and not list(machine.data.glob("briefs/*"))
    assert "No server is running" in shell.run("admin", "unlock", expect=1).output


@pytest.fixture
def stand_in(machine):
    with StandIn() as server:
        machine.connect(server.url)
        yield server


def test_hooks_keep_no_conversation_beside_an_encrypted_store(machine, stand_in):
    def converse():
        said = [row("user", f"is {WORD} deployed?"), row("assistant", f"{WORD} is.")]
        machine.hook("stop", **append(machine, *said))
        machine.hook("prompt", "goose", message=f"and {WORD} two?")
        machine.hook("stop", "goose", last_assistant_message=f"{WORD} two is too.")

    stand_in.answers["brief"] = {"text": TEXT}
    converse()
    assert {Path(file).name for file in readable(machine.data)} == {"brief", "reply"}
    shell = Shell(machine.data, machine.home / "work")
    with closing(Core(Settings(home=machine.data, model="none"))) as core:
        factory.prepare(core)
    shell.run("admin", "encrypt", **GIVEN)
    assert readable(machine.data) == []
    stand_in.requests.clear()
    converse()
    assert readable(machine.data) == [] and len(stand_in.said()) == 4

    stand_in.fault = 503
    machine.hook("stop", **append(machine, row("user", f"{WORD}, while locked")))
    assert readable(machine.data) == []
    stand_in.fault, stand_in.requests = None, []
    machine.hook("start", session_id="s2")
    assert stand_in.said() == [("user", f"{WORD}, while locked")]

    shell.run("admin", "decrypt", **GIVEN)
    converse()
    assert readable(machine.data)


@pytest.mark.settings(passphrase=PASSPHRASE)
def test_a_short_answer_is_read_with_the_reply_that_the_store_has(core, owner, agent):
    def injected(session):
        return [
            each["id"] for each in agent.post("/inject", project=PROJECT, session=session, prompt="yes")["memories"]
        ]

    memory_id = owner.write("Invoices are numbered without gaps, so a cancelled invoice keeps its number.")
    embed(core)
    offer = {"id": "1", "role": "assistant", "text": "Shall I also renumber the invoices when one is cancelled?"}
    agent.post("/history/turns", project=PROJECT, session="open", turns=[offer])
    agent.post(
        "/history/turns", project=PROJECT, session="over", turns=[offer, {"id": "2", "role": "user", "text": "no"}]
    )
    assert (injected("other"), injected("over"), injected("open")) == ([], [], [memory_id])


SCRUBBED = """
import sys, pathlib
from kenning.store.database import Database
database = Database(pathlib.Path(sys.argv[1]))
with database.writing() as db:
    db.execute("create table large (content)")
    db.executemany("insert into large values (zeroblob(100000))", [()] * 500)
    db.execute("pragma hard_heap_limit = 30000000")
database.scrub()
"""


def test_scrubbing_a_plain_store_does_not_copy_it_into_memory(tmp_path):
    subprocess.run([sys.executable, "-c", SCRUBBED, tmp_path / "kenning.db"], check=True)


def test_guessing_is_limited_and_a_locked_server_stops_cleanly(encrypted, core):
    with Server(core.settings.home, **QUICK) as server:
        guess = lambda body, **headers: fetch(f"{server.url}/api/v1/unlock", "POST", body, **headers)[0]  # noqa: E731
        assert guess(json.dumps({"passphrase": PASSPHRASE}), Origin="https://example.com") == 403
        bodies = ["", "[]", '{"passphrase": 1}', '{"passphrase": "\\ud800"}', *['{"passphrase": "no"}'] * 7]
        assert [guess(body) for body in bodies] == [403] * 10 + [429]
        assert server.stop() == 0
