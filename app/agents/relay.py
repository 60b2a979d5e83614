"""Hands a tool call's hook to the resident process, if one runs. Each import here is paid for on every action."""

import _imp
import _socket
import os
import sys

READY = b"ready"
EVENTS = ("action", "acted", "failed")
_PATIENCE = 0.2  # seconds for the resident to take the hook
_LONGEST = 10  # The resident's copy keeps the hook's own deadline, which is shorter.
_CHANGING = (b"PWD", b"OLDPWD", b"_")
_LIMITS = (b"Umask:", b"Uid:", b"Gid:", b"Groups:", b"NoNewPrivs:", b"Seccomp")

unanswered = b""  # this process's surroundings, if no resident runs in them


def hand_over(name: str, event: str, started: float, origin: str) -> bool:
    """False if this process must run the hook itself. Standard input is then still unread."""
    global unanswered
    if sys.platform != "linux" or event not in EVENTS:
        return False
    try:
        here = _surroundings(name)
        connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        connection.settimeout(_PATIENCE)
        if connection.connect_ex(address(here)):
            unanswered = here
            return False
        if not is_own(connection):
            return False
        connection.send(here)
        if connection.recv(len(READY)) != READY:
            return False
        streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1, 2))
        request = b"\0".join([event.encode(), b"%r" % started, os.fsencode(origin), os.getcwdb()])  # noqa: PTH109
        connection.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
    except OSError:
        return False
    try:
        connection.settimeout(_LONGEST)
        connection.recv(1)  # It closes as the hook ends.
    finally:
        os._exit(0)


def address(surroundings: bytes) -> bytes:
    """In Linux's abstract namespace, where a socket has no file and goes with its process.

    Every user can list these names, and variables hold secrets. This is SipHash, without the cost of loading hashlib.
    """
    return b"\0kenning-" + _imp.source_hash(0, surroundings).hex().encode()


def is_own(connection: _socket.socket) -> bool:
    """Whether the other end is a process of this user's, and neither end is in a sandbox that the other is not in."""
    credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    process, user = (int.from_bytes(credentials[at : at + 4], sys.byteorder) for at in (0, 4))
    try:
        return user == os.geteuid() and _confinement(str(process)) == _confinement("self")
    except OSError:  # It has ended, or is hidden from this one.
        return False


def _confinement(process: str) -> bytes:
    """What the kernel says of a process's rights, and of the files that it sees."""
    with open(f"/proc/{process}/status", "rb") as status:  # noqa: PTH123
        limits = [line for line in status if line.startswith(_LIMITS)]
    views = [os.stat(f"/proc/{process}/{view}") for view in ("ns/mnt", "ns/user", "root")]  # noqa: PTH116
    return b"%a" % [limits, [(view.st_dev, view.st_ino) for view in views]]


def _surroundings(name: str) -> bytes:
    """A resident serves only hooks that would see what it sees: the same code, variables, files and rights."""
    variables = sorted(b"%s=%s" % each for each in os.environb.items() if each[0] not in _CHANGING)
    return b"\0".join([b"%a" % [name, __file__], _confinement("self"), *variables])
