"""Embedding a batch of texts. A backlog is shared among the cores that have nothing else to do."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from kenning.index.model import Model
from kenning.store.vectors import Vector

Item = TypeVar("Item")

_SECONDS = 0.5
_AT_ONCE, _LEAST_LENGTH = 2000, 200  # characters that a thread takes, and that a text counts as
_LAST_SECONDS = 0.05  # in which it takes single texts, so that all threads end together
_BACKLOG = 32
_SPARE_CORES = min(os.cpu_count() or 1, 4) - 1
_NICENESS = 10
_LEAST_SHARE = 0.6  # of a core; with less the machine is full, and the batch would wait for a starved thread

_share = 1.0  # what the last batch got


def some(model: Model, items: Mapping[int, Item], views: Callable[[Item], list[str]]) -> dict[int, Vector]:
    """The first ones, as many as there is time for, so that what is written meanwhile does not wait long."""
    global _share
    started, used_before = time.monotonic(), time.thread_time()
    deadline, left = started + _SECONDS, deque(items)
    made: dict[int, Vector] = {}

    def embed_next() -> bool:
        taken: dict[int, list[str]] = {}
        room = _AT_ONCE if time.monotonic() < deadline - _LAST_SECONDS else 1
        while room > 0:
            try:
                key = left.popleft()
            except IndexError:
                break
            taken[key] = views(items[key])
            room -= max(sum(map(len, taken[key])), _LEAST_LENGTH)
        if taken:
            made.update(zip(taken, model.embed_each(list(taken.values())), strict=True))
        return bool(left) and time.monotonic() < deadline

    def on_spare_core() -> None:
        if sys.platform == "linux":  # elsewhere this would lower the whole process
            with suppress(PermissionError):
                os.nice(_NICENESS)
        while time.monotonic() < deadline and embed_next():
            pass

    is_shared = len(left) > _BACKLOG and _share >= _LEAST_SHARE
    with ThreadPoolExecutor(thread_name_prefix="embed") as pool:
        others = [pool.submit(on_spare_core) for _ in range(_SPARE_CORES if is_shared else 0)]
        while embed_next():
            pass
        if (seconds := time.monotonic() - started) > _SECONDS / 10:  # less says little
            _share = (time.thread_time() - used_before) / seconds
    for other in others:
        other.result()
    return made
