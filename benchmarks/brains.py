"""Times git sync, the brain's commands and the map on a brain of linked neurons.

    python -m benchmarks.brains [NEURONS] [--against COMMAND]

Processor time is that of the server and of the git that it runs. `--against` names another version's `kenning` command.
Then only the first sync is measured, by turns with each version. The map's figure is the time from one frame to the
next while it is dragged, in headless Chromium.
"""

import argparse
import random
import shlex
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import sync_playwright

from tests.brains.support import Clone, neuron_file
from tests.browser import launch
from tests.support import KENNING, Server

TURNS = 3
DRAG = """async () => {
  const canvas = document.getElementById("map-canvas"), times = [];
  canvas.setPointerCapture = () => {};
  canvas.dispatchEvent(new PointerEvent("pointerdown", {clientX: 300, clientY: 300}));
  for (let frame = 0; frame < 120; frame++) {
    canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: 300 + 40 * Math.sin(frame / 9), clientY: 300}));
    times.push(await new Promise(requestAnimationFrame));
  }
  canvas.dispatchEvent(new PointerEvent("pointercancel"));
  return times.slice(1).map((time, index) => time - times[index]);
}"""


def linked_files(count: int) -> dict[str, str]:
    """Twelve lobes of six, with three links from each neuron, most of them to neighbours."""
    dice = random.Random(1)
    words = [f"word{number}" for number in range(3000)]
    paths = sorted(f"area-{dice.randrange(12)}/topic-{dice.randrange(6)}/note-{number}.md" for number in range(count))
    files = {}
    for number, path in enumerate(paths):
        near = [paths[(number + dice.randint(1, 20)) % count] for _ in range(2)]
        text = f"# Note {number}\n\n{' '.join(dice.choices(words, k=150))} [[{Path(dice.choice(paths)).stem}]]"
        files[path] = neuron_file(text, related=[f"../../{other}" for other in near])
    return files


class Brain:
    """The default brain of a server."""

    def __init__(self, server: Server) -> None:
        self.client, self._process = server.client(), psutil.Process(server.process.pid)

    def call(self, method: str, route: str, body: dict[str, Any] | None = None) -> Any:
        return self.client.call(method, f"/brains/default/{route}", body, timeout=3600)

    def processor_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:4]) for each in [self._process, *self._process.children(recursive=True)])

    def timed(self, label: str, action: Callable[[], Any]) -> Any:
        start, used = time.perf_counter(), self.processor_seconds()
        result = action()
        seconds, used = time.perf_counter() - start, self.processor_seconds() - used
        print(f"{label:<44}{seconds:8.2f} s, {used:.2f} s of processor time")
        return result


@contextmanager
def connected(clone: Clone, command: list[str]) -> Iterator[Brain]:
    """On a new server that has finished starting, and has not yet synced."""
    settings = {"KENNING_MODEL": "none", "KENNING_SYNC_SECONDS": "0", "KENNING_WORKERS": "1"}
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "home"), command=command, **settings) as server:
        brain, used = Brain(server), 0.0
        brain.call("PUT", "remote", {"url": str(clone.bare), "reviewed": True})
        while (now := brain.processor_seconds()) > used + 0.05:
            used = now
            time.sleep(1)
        yield brain


def compare(clone: Clone, count: int, other: list[str]) -> None:
    def first_sync(command: list[str]) -> float:
        with connected(clone, command) as brain:
            before = brain.processor_seconds()
            assert brain.call("POST", "sync")["received"] == count
            return brain.processor_seconds() - before

    ratios = []
    for _ in range(TURNS):
        theirs, ours = first_sync(other), first_sync(KENNING)
        print(f"first sync of {count:,} neurons: {ours:.2f} s of processor time, against {theirs:.2f} s")
        ratios.append(ours / theirs)
    print(f"median ratio: {statistics.median(ratios):.2f}")


def time_all(clone: Clone, count: int, map_file: Path) -> None:
    with connected(clone, KENNING) as brain:
        call, timed = brain.call, brain.timed
        assert timed(f"first sync of {count:,} neurons", lambda: call("POST", "sync"))["received"] == count
        timed("sync with no change", lambda: call("POST", "sync"))
        call("PUT", "neuron", {"path": "area-0/new.md", "text": "New"})
        assert timed("sync of one change", lambda: call("POST", "sync"))["sent"] == 1
        timed("wake-up after a change", lambda: call("GET", "wake-up"))
        timed("wake-up again", lambda: call("GET", "wake-up"))
        timed("dream --dry-run", lambda: call("POST", "dream", {"dry_run": True}))
        assert timed("dream, repairing nearly every neuron", lambda: call("POST", "dream", {}))["healthy"]
        timed("sync of those repairs", lambda: call("POST", "sync"))
        _, page = timed("mri --output", lambda: brain.client.send("GET", "/api/v1/brains/default/mri", timeout=3600))
    map_file.write_bytes(page)
    time_map(map_file)


def time_map(file: Path) -> None:
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1400, "height": 900})
        start = time.perf_counter()
        page.goto(file.as_uri())
        print(f"{'opening the offline map':<44}{time.perf_counter() - start:8.2f} s")
        for label in ("lobes", "every synapse"):
            frames = page.evaluate(DRAG)
            slow = statistics.quantiles(frames, n=20)[-1]
            print(f"{'a frame, showing ' + label:<44}{statistics.median(frames):8.1f} ms median, {slow:.1f} ms p95")
            page.get_by_label("Every synapse").check()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("neurons", type=int, nargs="?", default=2000)
    parser.add_argument("--against", type=shlex.split, metavar="COMMAND")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        clone = Clone(Path(scratch))
        clone.push(linked_files(arguments.neurons))
        if arguments.against:
            compare(clone, arguments.neurons, arguments.against)
        else:
            time_all(clone, arguments.neurons, Path(scratch, "map.html"))


if __name__ == "__main__":
    main()
