"""Delay, memory and size on disk as one project grows.

    python -m benchmarks.scale DATA [--sizes 10000 100000 1000000] [--home FOLDER]

DATA holds filler.txt, a sentence a line, and prompts.jsonl. Each memory is two of the sentences. Its vector is made up
as the mean of their vectors, because embedding a million texts takes hours. `--home` keeps the store, and a later run
goes on from it. Exits 1 if the delay or the size grows faster than the store. Memory is measured on Linux only.
`with_context` is for prompts in sessions that have earlier prompts and actions, from a person who has habits.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.load import actions
from kenning.access import rights
from kenning.accounts import owner
from kenning.core import Core
from kenning.index import indexing
from kenning.index.model import load
from kenning.server import factory
from kenning.settings import DEFAULT_MODEL, Settings
from kenning.store import memories, projects, revisions, vectors
from kenning.store.records import Content, Origin
from tests.support import PROJECT, Server, embed

ALLOWED_GROWTH = 1.2
AT_ONCE = 5000
PROMPTS_A_SESSION = 7


def grow(home: Path, size: int, sentences: list[str], sentence_vectors: np.ndarray) -> int:
    core = Core(Settings(home=home))
    factory.prepare(core)
    owner.prepare(core, "http://localhost")
    embed(core)
    while True:
        with core.database.writing() as db:
            stored = db.execute("select count(*) from memories").fetchone()[0]
            if stored >= size:
                break
            chance, place = random.Random(stored), rights.project_place(projects.ensure(db, PROJECT))
            made = {}
            for _ in range(min(AT_ONCE, size - stored)):
                pair = chance.sample(range(len(sentences)), 2)
                seq, memory_id = memories.add(db, "engram", place, None)
                revisions.add(db, seq, Content(" ".join(sentences[each] for each in pair)), memory_id, Origin(1))
                revisions.decide(db, seq, 1, "approved", 1)
                memories.settle(db, seq)
                indexing.index_memories(db, [seq])
                mean = sentence_vectors[pair].sum(axis=0)
                made[db.execute("select max(id) from passages").fetchone()[0]] = mean / np.linalg.norm(mean)
            vectors.add(db, made, {})
    core.close()
    return stored


def private_megabytes(pid: int) -> int | None:
    """What the server and its workers hold that is not a mapped file, counting a shared page once."""
    children = Path(f"/proc/{pid}/task/{pid}/children")
    if not children.exists():
        return None
    reports = [Path(f"/proc/{each}/smaps_rollup").read_text() for each in [pid, *children.read_text().split()]]
    return sum(int(report.split("Pss_Anon:")[1].split()[0]) for report in reports) // 1024


def measure(home: Path, prompts: list[str], sentences: list[str]) -> dict[str, Any]:
    figures, run = {"disk_mb": (home / "kenning.db").stat().st_size // 2**20}, random.random()
    with Server(home) as server:
        server.settle()

        def timed(path: str, body: dict[str, Any], kind: str = "agent") -> float:
            client, start = server.client(kind), time.perf_counter()
            client.call("POST", path, body, timeout=300)
            return (time.perf_counter() - start) * 1000

        def ask(prompt: str, session: str = "") -> float:
            return timed("/inject", {"prompt": prompt, "project": PROJECT, "session": session or str(random.random())})

        def ask_while_working(number: int, prompt: str) -> float:
            where = {"project": PROJECT, "session": f"{run}-{number // PROMPTS_A_SESSION}"}
            for action in actions(random.Random(number)) if number % PROMPTS_A_SESSION == 0 else ():
                timed("/inject/action", where | action)
            return ask(prompt, where["session"])

        with ThreadPoolExecutor(16) as pool:
            list(pool.map(ask, prompts[:64]))  # until every worker has read its catalogue
            start = time.perf_counter()
            list(pool.map(ask, prompts))
            figures["per_second_16_clients"] = round(len(prompts) / (time.perf_counter() - start), 1)
        alone = [ask(prompt) for prompt in prompts]
        figures["p50_ms"] = round(statistics.median(alone), 1)
        figures["p95_ms"] = round(statistics.quantiles(alone, n=20)[-1], 1)
        figures["p50_ms_with_context"] = round(statistics.median(starmap(ask_while_working, enumerate(prompts))), 1)

        items = [{"text": " ".join(random.sample(sentences, 2)), "project": PROJECT} for _ in range(500)]
        figures["batch_of_500_ms"] = round(timed("/memories/batch", {"items": items}, "person"))
        figures["p50_ms_while_embedding"] = round(statistics.median(map(ask, prompts[:40])), 1)
        figures["private_mb"] = private_megabytes(server.process.pid)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--home", type=Path)
    args = parser.parse_args()
    sentences = (args.data / "filler.txt").read_text("utf-8").splitlines()
    rows = map(json.loads, (args.data / "prompts.jsonl").read_text("utf-8").splitlines())
    prompts = [row["prompt"] for row in rows if row["style"] != "chatter"]
    model, results = load(DEFAULT_MODEL, download=True), []
    with tempfile.TemporaryDirectory() as scratch:
        home = args.home or Path(scratch, "kenning")
        home.mkdir(exist_ok=True)
        if not (kept := home / "sentences.npy").exists():
            np.save(kept, [model.embed([sentence]) for sentence in sentences])
        for size in sorted(args.sizes):
            stored = grow(home, size, sentences, np.load(kept))
            results.append({"memories": stored, **measure(home, prompts, sentences)})
            print(json.dumps(results[-1]), flush=True)
    for small, large in pairwise(results):
        for figure in ("p50_ms", "p95_ms", "disk_mb"):
            if large[figure] / small[figure] > ALLOWED_GROWTH * large["memories"] / small["memories"]:
                sys.exit(f"{figure} grows faster than the store")


if __name__ == "__main__":
    main()
