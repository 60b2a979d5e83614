"""Replacing the installed client with another release of it, or leaving it as it was.

It stays in the same environment, so the paths in agents' settings hold, whichever of uv and pipx made it.
"""

import importlib.util
import json
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution, distributions
from pathlib import Path

from filelock import FileLock, Timeout

import kenning
from kenning.cli import cli
from kenning.client.errors import KenningError

CLIENT = "kenning-client"
_SITE = Path(kenning.__file__).parent.parent
_TRY = "import sys; sys.path.insert(0, sys.argv[1]); from kenning.cli.replacing import try_out; try_out(sys.argv[2])"


def try_out(version: str) -> None:
    """Runs in the new release, called by name from any earlier one. It loads the hook, and every command."""
    if kenning.__version__ != version:
        sys.exit(f"It says that it is {kenning.__version__}.")
    importlib.import_module("kenning.agents.hook")
    cli(["--help"])


def is_whole() -> bool:
    """Whether the server is installed too. A client in its place would lose it."""
    here = {each.name for each in distributions(path=[str(_SITE)])}
    return "kenning" in here or CLIENT not in here


def how_to_upgrade_whole(version: str | None) -> str:
    """The steps for the installer and the source that it came from. No version stands for the newest."""
    origin = json.loads(distribution("kenning").read_text("direct_url.json") or "{}")
    tools = {"uv-receipt.toml": "uv tool install --force", "pipx_metadata.json": "pipx install --force"}
    tool = next((command for mark, command in tools.items() if Path(sys.prefix, mark).exists()), None)
    command = tool or f"{shlex.quote(sys.executable)} -m pip install --upgrade"
    release = f"version {version}" if version else "the newest version"
    if "vcs_info" in origin:
        step = f"Run `{command} {shlex.quote('git+' + origin['url'])}"
        step += f"@TAG`, with the tag of {release}." if version else "`."
    elif "dir_info" in origin:
        step = "run `make setup` there" if origin["dir_info"].get("editable") else f"run `{command} .` there"
        step = f"Bring the clone at {origin['url']} to {release}, and {step}."
    else:
        step = f"Get the wheel of {release}, and run `{command} WHEEL`."
    return f"{step} Then restart `kenning serve` if it runs here, and run `kenning doctor --fix`."


def install(wheel: Path, version: str) -> None:
    """First beside the wheel, on trial. Hooks meet only a release that has been seen to start."""
    installer, trial = _installer(), wheel.with_name("trial")
    try:
        with FileLock(Path(sys.prefix, "update.lock"), timeout=0):
            _run([*installer, "--target", str(trial), str(wheel)], f"Version {version} could not be installed")
            _run([sys.executable, "-I", "-S", "-c", _TRY, str(trial), version], f"Version {version} does not start")
            with _all_or_nothing(wheel.with_name("kept")):
                _run([*installer, str(wheel)], f"Version {version} could not be installed")
                _run([sys.executable, "-I", "-c", _TRY, str(_SITE), version], f"Version {version} does not start")
    except Timeout:
        raise KenningError("Another `kenning update` is running.") from None


def _installer() -> list[str]:
    """The one that installed the client, as that one knows the user's package index."""
    has_pip = importlib.util.find_spec("pip")
    was_uv = (distribution(CLIENT).read_text("INSTALLER") or "").strip() == "uv"
    if (was_uv or not has_pip) and (uv := shutil.which("uv")):
        return [uv, "pip", "install", "--quiet", "--python", sys.executable]
    if has_pip:
        return [sys.executable, "-I", "-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check"]
    raise KenningError("uv installed this client, and is not on PATH now. Put it there, and try again.")


def _run(command: list[str], failure: str) -> None:
    # In a session of its own, it outlasts a terminal that is closed.
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True)
    if done.returncode:
        said = "\n".join(done.stderr.decode(errors="replace").strip().splitlines()[-8:])
        raise KenningError(f"{failure}, so you still have {kenning.__version__}.\n{said}")


@contextmanager
def _all_or_nothing(kept: Path) -> Iterator[None]:
    """Puts the client's files back after a failure. Ctrl-C is ignored, as it would stop the installer half-way."""
    files = [Path(str(file.locate())) for file in distribution(CLIENT).files or ()]
    kept.mkdir()
    copies = {file: shutil.copy2(file, kept / str(number)) for number, file in enumerate(files) if file.is_file()}
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    except BaseException:
        for folder in (_SITE / "kenning", *_SITE.glob("kenning_client-*.dist-info")):
            shutil.rmtree(folder, ignore_errors=True)
        for file, copy in copies.items():
            if not file.exists() or file.read_bytes() != Path(copy).read_bytes():
                file.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(copy, file)
        raise
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
