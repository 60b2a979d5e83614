"""What each page costs in a large store, against one recall.

    python -m benchmarks.pages [--memories 100000] [--home FOLDER]

Filling takes most of the time, so `--home` keeps the store for the next run. Its vectors are made up. Requests go
straight to the application, and their cost is processor time.
It exits with 1 if a page costs more than four recalls.
"""

import argparse
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
from werkzeug.test import TestResponse

from benchmarks import team_use
from kenning import clock
from kenning.access import actors
from kenning.access.actors import Actor
from kenning.accounts import owner, tokens
from kenning.core import Core
from kenning.index.model import load
from kenning.memory import history, writing
from kenning.memory.drafts import Draft
from kenning.memory.report import Figure
from kenning.server import factory
from kenning.settings import Settings
from kenning.store import approaches, database, deliveries, feedback, history_index, listing, passages, vectors
from kenning.store import history as stored_history
from kenning.store.listing import Filter
from kenning.store.records import Audience

PROJECT = "example.com/acme/app"
LIMIT = 4
RUNS = 5
SUBJECTS = ("the cache", "each worker", "a migration", "the gateway", "the ledger", "the importer", "a deploy")
VERBS = ("retries", "locks", "validates", "skips", "compresses", "schedules", "logs", "rebuilds")
OBJECTS = ("webhooks", "invoices", "the search index", "session cookies", "feature flags", "image uploads")
QUESTION = "why does the gateway retry webhooks"


def sentence(chance: random.Random) -> str:
    subject, verb, thing = map(chance.choice, (SUBJECTS, VERBS, OBJECTS))
    return f"In service {chance.randrange(10**6)}, {subject} {verb} {thing} every {chance.randrange(500)} seconds."


def fill(core: Core, person: Actor, total: int) -> None:
    """One memory in 50 is a neuron with links, and one in 200 waits for review."""
    chance = random.Random(1)
    with core.database.reading() as db:
        if listing.count(db, ["project:1"], Filter(lobe="lobe0")):
            return
        present = listing.count(db, ["project:1"], Filter())

    def note(number: int) -> Draft:
        links = " ".join(f"[Note {other}](../lobe{other % 40}/note{other}.md)" for other in (number // 2, number // 3))
        text = f"# Note {number}\n\n{' '.join(sentence(chance) for _ in range(5))}\n\n{links}"
        return Draft(kind="neuron", project=PROJECT, path=f"lobe{number % 40}/note{number}.md", text=text)

    drafts = [note(number) for number in range(total // 50)]
    drafts += [Draft(text=sentence(chance), project=PROJECT, hold=True) for _ in range(total // 200)]
    drafts += [
        Draft(text=sentence(chance), project=PROJECT, tags=[f"tag{number % 20}"])
        for number in range(total - present - len(drafts))
    ]
    for start in range(0, len(drafts), 500):
        writing.write_many(core, person, drafts[start : start + 500], "benchmark")


def serve(core: Core, person: Actor, total: int) -> None:
    """One memory in 5 has been delivered, in sessions of 20 receipts."""
    chance, now = random.Random(1), clock.now()
    with core.database.writing() as db:
        if db.execute("select 1 from deliveries").fetchone():
            return
        agent = actors.for_person(db, person.person.id, "agent")
        used = enumerate(chance.randrange(1, total // 5) for _ in range(total))
        receipts = [(seq, 1, person.person.id, 1, f"s{at // 20}", None, "inject", 20, now) for at, seq in used]
        deliveries.add(db, [deliveries.Delivery(*each) for each in receipts])
        for session in range(total // 500):
            turns = [history.Turn(id=str(number), role="user", text=sentence(chance)) for number in range(20)]
            history.archive(core, agent.using(session=f"s{session}"), PROJECT, turns)


def age(core: Core) -> None:
    """A month of work, for tidying: one memory in 10 is new, one in 20 nearly matched, one in 100 unhelpful."""
    with core.database.writing() as db:
        for back in range(approaches.MISS_DAYS):
            at = clock.now(-timedelta(days=back))
            approaches.note_activity(db, Audience(("project:1", "brain:1", "global")), at)
            missed = [row[0] for row in db.execute("select seq from memories where seq % 200 = ?", (back % 10,))]
            approaches.note_missed(db, missed, 1, at, "prompt")
        db.execute("update memories set served_since = ? where seq % 10", (clock.now(-timedelta(days=90)),))
        for (seq,) in db.execute("select seq from memories where delivered_count and seq % 20 = 7").fetchall():
            feedback.put(db, seq, 1, "neutral", QUESTION)


def make_up_vectors(core: Core) -> None:
    """Each is the mean of its sentences' without their numbers, of which there are few, with a little noise."""
    model, noise = load(core.settings.model, download=True), np.random.default_rng(1)
    of_sentence = cache(lambda text: model.embed([text]))

    def of(text: str) -> vectors.Vector:
        mean = np.mean([of_sentence(each.strip()) for each in re.sub(r"\d", "", text).split(".")[:5]], axis=0)
        vector = (mean + noise.normal(0, 0.01, len(mean))).astype(np.float32)
        return vector / np.linalg.norm(vector)

    core.engine.embed_waiting()  # which names the model in the store
    with core.database.writing() as db:
        while ids := passages.waiting(db, 5000):
            vectors.add(db, {each.id: of(each.text) for each in passages.by_ids(db, ids).values()}, {})
        while seqs := history_index.waiting(db, 5000):
            vectors.add(db, {}, {each.seq: of(each.text) for each in stored_history.by_seqs(db, seqs)})


def addresses(core: Core) -> list[str]:
    with core.database.reading() as db:
        engram, neuron = (
            listing.page(db, ["project:1"], Filter(kind=kind), "oldest", 2)[1].id for kind in ("engram", "neuron")
        )
    return [
        "/",
        f"/?project={PROJECT}",
        "/?days=90",
        *(f"/overview/memories?figure={figure}" for figure in get_args(Figure)),
        "/queue",
        "/queue?whose=all",
        "/queue/lapsed",
        *(f"/queue/tidy?group={group}" for group in ("unhelpful", "missed", "untouched", "new", "untouched&page=20")),
        "/memories",
        "/memories?status=any&sort=newest",
        "/memories?kind=neuron&page=10",
        "/memories?tag=tag7",
        "/memories?use=never&sort=oldest",
        "/memories?use=recalled&sort=delivered",
        f"/memories?q={QUESTION}",
        f"/palette?q={QUESTION}",
        f"/memories/{engram}",
        f"/memories/{neuron}",
        f"/memories/{neuron}?tab=revisions",
        f"/prompt?prompt={QUESTION}",
        "/history",
        f"/history?q={QUESTION}",
        f"/history/session?project={PROJECT}&session=s1",
        *(f"/brains/default{tab}" for tab in ("", "/briefing", "/glossary", "/map", "/health")),
        *(f"/admin/{tab}" for tab in ("people", "brains", "projects", "audit")),
        f"/admin/projects/owners?key={PROJECT}",
        f"/admin/projects/owners/handle?key={PROJECT}&handle=@acme/team1",
        "/account/data",
        "/setup",
    ]


def measure(core: Core, person: Actor) -> float:
    statements, connect = [], database.connect

    def traced(*arguments: Any, **options: Any) -> database.Connection:
        db = connect(*arguments, **options)
        db.set_trace_callback(lambda sql: sql.startswith("--") or statements.append(sql))
        return db

    def cost(request: Callable[[], TestResponse]) -> float:
        statements.clear()
        start = time.process_time()
        response = request()
        assert response.status_code == 200, response.request.url
        return 1000 * (time.process_time() - start)

    core.database.close()
    database.connect = traced
    client = factory.create_app(core).test_client()
    client.get(f"/sign-in/{tokens.new_sign_in_code(core, person)}")
    with core.database.writing() as db:
        headers = {"Authorization": f"Bearer {tokens.issue(db, person.person.id, 'person', 'benchmark')}"}
    recall = partial(client.post, "/api/v1/recall", json={"query": QUESTION, "project": PROJECT}, headers=headers)
    print("    ms  recall  times  queries  page")
    ratios = []
    for address in addresses(core):
        visit = partial(client.get, address, follow_redirects=True)
        # In turns, as a shared machine's speed changes from one second to the next.
        one, page = map(statistics.median, zip(*((cost(recall), cost(visit)) for _ in range(RUNS)), strict=True))
        ratios.append(page / one)
        print(f"{page:6.1f} {one:7.1f} {ratios[-1]:6.1f} {len(statements):8}  {address}", flush=True)
    return max(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--home", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        core = Core(Settings(home=options.home or Path(scratch)))
        factory.prepare(core)
        person = owner.prepare(core, "")
        fill(core, person, options.memories)
        serve(core, person, options.memories)
        team_use.fill(core, person, PROJECT, options.memories)
        age(core)
        make_up_vectors(core)
        worst = measure(core, person)
        core.close()
    print(f"\nThe dearest page costs {worst:.1f} times one recall; the limit is {LIMIT}.")
    raise SystemExit(worst > LIMIT)


if __name__ == "__main__":
    main()
