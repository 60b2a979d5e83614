"""A second thread for the part of a search that needs no interpreter lock."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")


class Beside:
    """Making one starts no thread."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "query")
        self._under_way: list[None] = []

    @contextmanager
    def doing(self, work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
        """Call what it gives for the result. With other searches under way no core is spare, so that call does it."""
        self._under_way.append(None)
        try:
            yield self._pool.submit(work).result if len(self._under_way) == 1 else work
        finally:
            self._under_way.pop()
