"""How the time of an import grows with its size.

    python -m benchmarks.importing [SMALL LARGE]

Each size is a CSV file that `kenning import` sends to a new server, which embeds in the background as usual.
Exits 1 if the time grows more than 1.1 times as fast as the rows.
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import KENNING, PROJECT, Server

ALLOWED_GROWTH = 1.1


def write_rows(path: Path, count: int) -> None:
    """Sentences of made-up words, some common and most rare, as in real text."""
    chance = random.Random(1)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(20_000)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "type", "tags", "created_at"])
        for number in range(count):
            text = " ".join(words[int(len(words) ** chance.random()) - 1] for _ in range(15))
            writer.writerow([f"{text} {number}", "decision", chance.choice(words[:50]), "2026-01-31"])


def seconds_to_import(count: int) -> float:
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "home")) as server:
        write_rows(Path(scratch, "rows.csv"), count)
        server.settle()
        environment = {"PATH": os.environ["PATH"], "KENNING_HOME": str(server.home), "KENNING_PROJECT": PROJECT}
        started = time.monotonic()
        done = subprocess.run(
            [*KENNING, "import", "rows.csv"], cwd=scratch, env=environment, stdout=subprocess.PIPE, check=True
        )
        seconds = time.monotonic() - started
    if (imported := json.loads(done.stdout)["imported"]) != count:
        raise SystemExit(f"Only {imported} of {count} rows were imported.")
    return seconds


def main(small: int = 10_000, large: int = 100_000) -> bool:
    seconds = {count: seconds_to_import(count) for count in (small, large)}
    ratio = seconds[large] / seconds[small]
    print(json.dumps({"seconds": {count: round(each, 1) for count, each in seconds.items()}, "ratio": round(ratio, 1)}))
    return ratio > ALLOWED_GROWTH * large / small


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
