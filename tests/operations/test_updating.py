"""`kenning update`, in clients that uv and pipx really installed. They fetch a few libraries from the package index."""

import json
import sys
import zipfile
from io import BytesIO
from pathlib import Path

import pytest
from filelock import FileLock

import kenning
from kenning.accounts import client_wheel
from tests.agents.machine import Machine
from tests.operations.installed import for_packages, install, wired_brief

BIN = Path(sys.executable).parent
NOW, EARLIER = kenning.__version__, "0.0.9"
INSTALLERS = {"uv": [BIN / "uv", "tool", "install"], "pipx": [BIN / "pipx", "install", "--backend", "pip"]}


def altered(wheel, changes):
    """The wheel with each text replaced, in names and contents."""
    result = BytesIO()
    with zipfile.ZipFile(BytesIO(wheel)) as source, zipfile.ZipFile(result, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            for old, new in changes.items():
                name, content = name.replace(old, new), content.replace(old.encode(), new.encode())
            target.writestr(name, content)
    return result.getvalue()


class Laptop(Machine):
    """Has an earlier client, whose launcher differs from today's, and has wired Codex with it."""

    def __init__(self, root, installer, url, token):
        super().__init__(root)
        self.environment |= for_packages()
        if installer == "uv":
            (self.programs / "uv").symlink_to(BIN / "uv")
        marks = ("kenning_client-{}", "\nVersion: {}", '__version__ = "{}"')
        changes = {mark.format(NOW): mark.format(EARLIER) for mark in marks}
        wheel = altered(client_wheel.build(), changes | {"Installed by Kenning, which": "Installed long ago, which"})
        install(self, *INSTALLERS[installer], self.write(client_wheel.FILE_NAME.replace(NOW, EARLIER), wheel))
        self.connect(url, token, "login.json")
        self.be_patient()
        self.kenning("init", "--yes", "--agent", "codex")

    def kenning(self, *arguments, status=0, **options):
        done = self.run([self.home / ".local/bin/kenning", *arguments], **options)
        assert done.returncode == status, done.stderr.decode() + done.stdout.decode()
        return (done.stdout or done.stderr).decode()

    def failures(self):
        checks = json.loads(self.run([self.home / ".local/bin/kenning", "doctor"]).stdout)["checks"]
        return {check["name"]: check["fix"] for check in checks if not check["ok"] and check["name"] != "model"}


@pytest.mark.parametrize("installer", INSTALLERS)
def test_a_client_that_is_behind_is_told_so_and_updates(tmp_path, url, owner, agent, installer):
    owner.write("Never deploy on a Friday.", kind="lesson")
    laptop = Laptop(tmp_path, installer, url, agent.token)
    laptop.write(laptop.repository / "uv.toml", "not settings, and not to be read")
    assert laptop.failures() == {"version": "Run `kenning update`."}

    assert json.loads(laptop.kenning("update")) == {"server": url, "before": EARLIER, "version": NOW}

    assert NOW in laptop.kenning("--version")
    assert laptop.failures() == {}
    assert "long ago" not in laptop.read(laptop.data / "kenning-run.py")
    assert "Friday" in wired_brief(laptop)
    assert json.loads(laptop.kenning("update"))["before"] == NOW


def test_whatever_goes_wrong_the_client_and_its_hooks_go_on_working(tmp_path, url, owner, agent, monkeypatch):
    owner.write("Never deploy on a Friday.", kind="lesson")
    laptop, good = Laptop(tmp_path, "uv", url, agent.token), client_wheel.build()
    (tool,) = laptop.home.glob("**/tools/kenning-client")
    version = f'__version__ = "{NOW}"'
    for wheel, cause in [
        (good[:-500], "not a whole client"),
        (good[:5000] + bytes(50) + good[5050:], "not a whole client"),
        (altered(good, {"Name: kenning-client": "Name: other"}), "not a whole client"),
        (altered(good, {"Requires-Dist: click": "Requires-Dist: click<1\nRequires-Dist: click"}), "not be installed"),
        (altered(good, {version: "import absent"}), "does not start"),
        (altered(good, {version: f'{version}\nassert "site-packages" not in __file__'}), "does not start"),
    ]:
        monkeypatch.setattr(client_wheel, "build", lambda wheel=wheel: wheel)
        assert cause in laptop.kenning("update", status=1)
        assert EARLIER in laptop.kenning("--version")

    monkeypatch.setattr(client_wheel, "build", lambda: good)
    with FileLock(tool / "update.lock"):
        assert "Another `kenning update`" in laptop.kenning("update", status=1)
    assert "not on PATH" in laptop.kenning("update", status=1, PATH=str(tmp_path))
    assert [each.name for each in tool.glob("**/kenning_client-*")] == [f"kenning_client-{EARLIER}.dist-info"]
    assert "Friday" in wired_brief(laptop)
    assert json.loads(laptop.kenning("update"))["version"] == NOW


def test_code_comes_only_from_where_the_user_logged_in_and_only_over_tls(tmp_path, url, agent):
    machine = Machine(tmp_path)
    elsewhere = {"KENNING_URL": url, "KENNING_TOKEN": agent.token}
    assert "its installer upgrades" in machine.kenning("update", status=1, **elsewhere)
    machine.connect(f"{url}/team", agent.token, "login.json")
    assert "Unset KENNING_URL" in machine.kenning("update", status=1, **elsewhere)
    # The proxy is this test's own server, so not even a missing refusal could reach another host.
    machine.connect("http://kenning.invalid", agent.token, "login.json")
    assert "no TLS" in machine.kenning("update", status=1, HTTP_PROXY=url)


def test_the_whole_of_kenning_is_never_replaced_by_a_client(tmp_path, url, agent, monkeypatch):
    machine = Machine(tmp_path)
    machine.connect(url, agent.token, "login.json")
    monkeypatch.setattr(kenning, "__version__", "10.0.0")
    assert "to version 10.0.0, and run `make setup` there" in machine.kenning("update", status=1)
    monkeypatch.setattr(kenning, "__version__", EARLIER)
    assert json.loads(machine.kenning("update"))["version"] == NOW


@pytest.mark.parametrize(
    ("mark", "origin", "step"),
    [
        ("uv-receipt.toml", {"vcs_info": {}}, "Run `uv tool install --force git+https://example.com/k`."),
        ("pipx_metadata.json", {"archive_info": {}}, "run `pipx install --force WHEEL`."),
        ("pyvenv.cfg", {"dir_info": {}}, "-m pip install --upgrade .` there."),
    ],
)
def test_the_whole_of_kenning_names_the_command_that_upgrades_it(tmp_path, mark, origin, step):
    machine = Machine(tmp_path)
    machine.write(mark, "")
    machine.write("kenning-1.dist-info/METADATA", "Name: kenning\nVersion: 1\n")
    machine.write("kenning-1.dist-info/direct_url.json", json.dumps({"url": "https://example.com/k", **origin}))
    code = "import sys, kenning.cli; sys.prefix = sys.path[0] = sys.argv.pop(); kenning.cli.main()"

    assert step in machine.run([sys.executable, "-c", code, "update", machine.home]).stderr.decode()


@pytest.mark.parametrize(
    ("file", "server", "ok", "fix"),
    [
        ("login.json", "0.10.0", False, "Run `kenning update`."),
        ("login.json", EARLIER, True, ""),
        ("access.json", EARLIER, False, "Restart `kenning serve`."),
    ],
)
def test_doctor_compares_the_versions(tmp_path, url, agent, monkeypatch, file, server, ok, fix):
    machine = Machine(tmp_path)
    machine.connect(url, agent.token, file)
    monkeypatch.setattr(kenning, "__version__", server)
    checks = json.loads(machine.run([BIN / "kenning", "doctor"]).stdout)["checks"]
    assert [(check["ok"], check["fix"]) for check in checks if check["name"] == "version"] == [(ok, fix)]
