"""Restoring from the Backups page of a real server."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest
import requests
from filelock import FileLock

from kenning.backups import keeping, requested, restoring
from kenning.client.errors import ServerError
from kenning.errors import Conflict
from kenning.settings import Settings
from kenning.store import state
from kenning.store.database import connect
from tests.browser import scrolls_sideways, serious_violations
from tests.operations.helpers import faults_in, fetch
from tests.operations.test_platforms import SERVE
from tests.support import PROJECT, Server, wait_for

KEPT, LATER, AFTER = "Deploys go out on Tuesdays.", "Invoices are rounded half up.", "The cache is flushed at midnight."
QUICK = {"KENNING_MODEL": "none", "KENNING_WORKERS": "1"}


def write(server, text):
    return server.client().call("POST", "/memories", {"text": text, "project": PROJECT})["memory"]["id"]


def texts(server):
    return {memory["text"] for memory in server.client().call("GET", "/memories")["memories"]}


def found(server, query):
    """The best hit, asked for so often at once that each worker answers some."""
    asked = {"query": query, "project": PROJECT}
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda _: server.client().call("POST", "/recall", asked)["results"], range(12))
        return {tuple(hit["id"] for hit in hits[:1]) for hits in answers}


def back_up(server):
    return keeping.back_up(Settings(home=server.home), "manual").name


class Tab:
    """The Backups page as it was when this was made."""

    def __init__(self, server):
        self.server, self.browser = server, requests.Session()
        self.browser.trust_env = False
        self.browser.get(server.client().call("POST", "/sign-in-links")["url"])
        self.fields = dict(re.findall(r'name="(csrf_token|once|seen)" value="(.*?)"', self.read()))

    def read(self):
        return self.browser.get(f"{self.server.url}/backups").text

    def restore(self, name):
        return self.browser.post(f"{self.server.url}/backups/restore", self.fields | {"name": name})

    def outcome(self):
        def shown():
            with suppress(requests.ConnectionError):  # a connection that was kept open ends with its worker
                return "The last restore" in (text := self.read()) and text

        return wait_for(shown)


def test_an_admin_restores_in_the_browser_and_every_process_follows(server, chromium):
    kept = write(server, KEPT)
    purged = write(server, "The quokka cluster is in the basement.")
    server.settle()
    name = back_up(server)
    later = write(server, LATER)
    server.client().call("DELETE", f"/memories/{purged}")
    server.settle()
    assert found(server, "how are invoices rounded") == {(later,)}
    prompt = {"prompt": "which day do deploys go out?", "project": PROJECT, "session": "running"}
    assert KEPT in server.client("agent").call("POST", "/inject", prompt)["text"]
    before = psutil.Process(server.process.pid).children(recursive=True)

    with closing(chromium.new_context(base_url=server.url)) as context:
        page = context.new_page()
        page.set_default_timeout(180_000)
        page.goto(server.sign_in_url)  # after the backup, which so knows nothing of this browser
        page.goto("/backups")
        page.get_by_role("button", name="Restore…").click()
        assert serious_violations(page) == []
        page.get_by_role("button", name="Restore now").dblclick()
        page.get_by_role("heading", name="The last restore").wait_for()
        saved, restored = keeping.listing(Settings(home=server.home))
        assert (saved.reason, restored.name) == ("restore", name)
        assert saved.name in page.locator("dl").first.inner_text()
        page.set_viewport_size({"width": 390, "height": 800})
        assert serious_violations(page) == [] and not scrolls_sideways(page)

    assert not [each for each in before if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
    with closing(connect(server.home / "sessions.db", writable=False)) as db:
        assert db.execute("select count(*) from held").fetchone()[0] == 0
    assert texts(server) == {KEPT}
    after = write(server, AFTER)
    server.settle()  # only the jobs' process embeds
    assert (later,) not in found(server, "how are invoices rounded")
    assert found(server, "which day do we release") == {(kept,)}
    assert found(server, "when is the cache emptied") == {(after,)}
    assert server.stop() == 0
    assert faults_in(server.home / "kenning.db") == []


@pytest.mark.parametrize("runner", ["gunicorn", "waitress"])
def test_a_restore_says_that_it_is_under_way_happens_once_and_can_be_taken_back(tmp_path, runner):
    with Server(tmp_path / "home", command=[sys.executable, "-c", SERVE.format(runner)], **QUICK) as server:
        write(server, KEPT)
        name = back_up(server)
        write(server, LATER)
        tab, other = Tab(server), Tab(server)
        with FileLock(server.home / "backup.lock"):  # as a backup that is still being taken does
            tab.restore(name)
            wait_for(lambda: fetch(f"{server.url}/api/v1/ready")[0] == 503)
            assert fetch(f"{server.url}/api/v1/health")[0] == 200
            with pytest.raises(ServerError, match="being restored"):
                write(server, AFTER)
        tab.outcome()
        assert texts(server) == {KEPT}
        assert "Sign in" in other.read()

        write(server, AFTER)
        assert tab.restore(name).status_code == 409
        assert texts(server) == {KEPT, AFTER}
        undoing = Tab(server)
        undoing.restore(keeping.listing(Settings(home=server.home))[0].name)
        undoing.outcome()
        assert texts(server) == {KEPT, LATER}


def test_a_restore_that_fails_or_is_killed_changes_nothing_and_says_so(tmp_path):
    with Server(tmp_path / "home", **QUICK) as server:
        sound, cut = back_up(server), back_up(server)
        file = server.home / "backups" / f"{cut}.db.gz"
        file.write_bytes(file.read_bytes()[:200])
        write(server, LATER)
        tab = Tab(server)
        tab.restore(cut)
        assert f"{cut} is damaged or cut short." in tab.outcome()
        assert texts(server) == {LATER}

        with FileLock(server.home / "backup.lock"):
            Tab(server).restore(sound)
            wait_for(lambda: f"Restoring {sound}" in server.log.read_text())
            server.kill()
        server.start()
        assert "The server stopped before it was finished." in Tab(server).outcome()
        assert texts(server) == {LATER}


def test_a_restore_does_not_shut_out_the_admin_who_asks(core, team):
    team.person("first", admin=True)
    backup = keeping.back_up(core.settings, "manual")
    newcomer = team.person("newcomer", admin=True)
    token_id = newcomer.actor.token_id
    core.close()
    with pytest.raises(Conflict, match="You were no admin"):
        restoring.restore(core.settings, backup, token_id)
    assert newcomer.actor.is_admin


def test_a_teams_admin_cannot_go_back_to_when_the_server_was_local(core, owner):
    backup, token_id = keeping.back_up(core.settings, "manual"), owner.actor.token_id
    with core.database.writing() as db:
        state.put(db, "mode", "team")
    core.close()
    with pytest.raises(Conflict, match="would shut you out"):
        restoring.restore(core.settings, backup, token_id)


def test_the_page_says_in_the_readers_language_what_stayed_narrow(core, owner, team):
    team.brain("payments")
    backup = keeping.back_up(core.settings, "manual")
    with core.database.writing() as db:
        db.execute("update brains set is_private = 1 where name = 'payments'")
    core.close()
    restoring.restore(core.settings, backup)
    assert "payments is private" in owner.browser().get("/backups").text
    assert "payments 仍为私有" in owner.browser().get("/backups", headers={"Accept-Language": "zh"}).text


def test_a_restore_waits_for_other_programs_to_let_go_of_the_database(core, owner):
    backup, token_id = keeping.back_up(core.settings, "manual"), owner.actor.token_id
    later = owner.write(LATER)
    core.close()
    with closing(connect(core.settings.database_path, writable=False)) as other:
        other.execute("select count(*) from memories").fetchone()
        with pytest.raises(Conflict, match="has the database open"):
            restoring.restore(core.settings, backup, token_id)
    assert owner.memory(later)["text"] == LATER


def test_another_servers_backup_is_left_to_the_command(core, owner):
    name = keeping.back_up(core.settings, "manual").name
    file, foreign = core.settings.home / "backups" / f"{name}.db.gz", f"{name[:-8]}0badcafe"
    file.rename(file.with_name(f"{foreign}.db.gz"))
    shown = owner.browser().get("/backups").text
    assert f"kenning backup restore {foreign}" in shown and "Restore now" not in shown
    with pytest.raises(Conflict, match="another server's"):
        requested.ask(core, owner.actor, foreign, None)
