"""Processor time of a search on an encrypted store, against the same store when plain.

    python -m benchmarks.encrypted DATA [--size 10000]

The store and DATA are as for `benchmarks.scale`. The two stores take turns, prompt by prompt. A write comes before
each search, as on a server in use: it makes SQLite drop the pages that it has decrypted.
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from pydantic import SecretStr

from benchmarks.scale import grow
from kenning.backups import encryption
from kenning.core import Core
from kenning.index.model import load
from kenning.server import factory
from kenning.settings import DEFAULT_MODEL, Settings
from kenning.store import state
from tests.support import PROJECT, Caller, embed

SENTENCES, PROMPTS, WARMING = 2000, 100, 10


def agent_of(home: Path) -> Caller:
    core = Core(Settings(home=home))
    factory.prepare(core)
    embed(core)
    return Caller.from_access_file(factory.create_app(core), core, "agent")


def milliseconds(agent: Caller, route: str, body: dict[str, str]) -> float:
    with agent.core.database.writing() as db:
        state.put(db, "benchmark", str(time.time_ns()))
    start = time.process_time()
    agent.post(route, project=PROJECT, **body)
    return (time.process_time() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", type=int, default=10_000)
    args = parser.parse_args()
    sentences = (args.data / "filler.txt").read_text("utf-8").splitlines()[:SENTENCES]
    rows = map(json.loads, (args.data / "prompts.jsonl").read_text("utf-8").splitlines())
    prompts = [row["prompt"] for row in rows if row["style"] != "chatter"][: WARMING + PROMPTS]
    model = load(DEFAULT_MODEL, download=True)
    with tempfile.TemporaryDirectory() as scratch:
        plain, encrypted = Path(scratch, "plain"), Path(scratch, "encrypted")
        grow(plain, args.size, sentences, np.array([model.embed([sentence]) for sentence in sentences]))
        encryption.convert(Settings(home=shutil.copytree(plain, encrypted)), SecretStr("for this benchmark"))
        agents = [agent_of(plain), agent_of(encrypted)]
        for route, field in (("/recall", "query"), ("/inject", "prompt")):
            bodies = [{field: prompt, "session": str(number)} for number, prompt in enumerate(prompts)]
            times = [[milliseconds(agent, route, body) for agent in agents] for body in bodies][WARMING:]
            without, under = map(statistics.median, zip(*times, strict=True))
            print(f"{route}: {without:.1f} ms plain, {under:.1f} ms encrypted, {under / without:.2f} times")
        for agent in agents:
            agent.core.close()


if __name__ == "__main__":
    main()
