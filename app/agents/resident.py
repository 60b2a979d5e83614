"""A process that has a hook's code loaded, and forks a copy of itself for each tool call.

Loading is most of a hook's cost. The copy takes over the hook's streams and then runs as any hook does, so it reads
every switch, token and lesson anew. The resident itself never sees a payload.
"""

import gc
import os
import select
import socket
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from kenning.agents import adapter, relay
from kenning.client import config, http, tool_calls
from kenning.client.paths import home

_IDLE_SECONDS = 300
_LOOK_SECONDS = 3
_LIFE_SECONDS = 3600  # It holds the certificate authorities, which may change.
_LOADED_LATE = ("kenning.agents.answering", "kenning.client.acting", "kenning.client.patterns")


def start(name: str, surroundings: bytes) -> None:
    code = f"import sys; sys.path[:] = {sys.path!a}; from {__name__} import serve; serve({name!a})"
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", code, home()],  # The folder is for whoever reads a list of processes.
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )
    if process.stdin:
        with process.stdin:
            process.stdin.write(surroundings)


def serve(name: str) -> None:
    """Ends when it is idle or old, when the code or the user's choices change, and if another has its address."""
    surroundings = Path("/dev/stdin").read_bytes()
    _load(name)
    files = [str(module.__file__) for each, module in sys.modules.items() if each.startswith("kenning")]
    files.append(str(config.path()))  # `off` and `uninstall` write it.
    version = _version(files)
    began = used = time.monotonic()
    gc.freeze()
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(relay.address(surroundings))
        listener.listen()
        while time.monotonic() < min(began + _LIFE_SECONDS, used + _IDLE_SECONDS):
            is_called = select.select([listener], [], [], _LOOK_SECONDS)[0]
            if _version(files) != version:
                return
            if is_called:
                used = time.monotonic()
                _fork_for_caller(listener, name, surroundings)
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass


def _load(name: str) -> None:
    for module in _LOADED_LATE:
        import_module(module)
    adapter.load(name)
    tool_calls.prepare()
    http.prepare()


def _version(files: list[str]) -> dict[str, int]:
    found = {}
    for file in files:
        with suppress(FileNotFoundError):
            found[file] = os.stat(file).st_ctime_ns  # noqa: PTH116
    return found


def _fork_for_caller(listener: socket.socket, name: str, surroundings: bytes) -> None:
    with listener.accept()[0] as connection:
        if relay.is_own(connection) and os.fork() == 0:
            try:
                listener.close()
                _take_over(connection, name, surroundings)
            finally:
                os._exit(0)


def _take_over(connection: socket.socket, name: str, surroundings: bytes) -> None:
    from kenning.agents.answering import answer

    connection.settimeout(_IDLE_SECONDS)
    if connection.recv(len(surroundings) + 1) != surroundings:
        return
    connection.send(relay.READY)
    request, streams, _, _ = socket.recv_fds(connection, 65536, 3)
    event, started, origin, folder = os.fsdecode(request).split("\0")
    if event not in relay.EVENTS:
        return
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    answer(name, event, float(started), origin)
