"""The indexes, the catalogue and the model: what is found while things change."""

import shutil
import threading
import time
from unittest.mock import Mock

import numpy as np
import platformdirs
import pytest
from platformdirs import user_cache_path

from kenning.core import Core
from kenning.index import model as models
from kenning.server import factory
from kenning.store import passages, vectors
from tests.support import PROJECT, Caller, embed, wait_for

MONEY = "Prices are stored as integer cents."
BY_MEANING = "how do we represent money amounts"


@pytest.fixture
def worker(settings, owner):
    """Makes another worker on the same database, with settings of its own, and returns its owner."""
    cores = []

    def start(**changed):
        cores.append(core := Core(settings.model_copy(update=changed)))
        return Caller(factory.create_app(core), core, owner.token)

    yield start
    for core in cores:
        core.close()


def model_folder():
    (snapshot, *_) = (platformdirs.user_cache_path("kenning") / "models").glob("*all-MiniLM-L6-v2/snapshots/*")
    return snapshot


def fill_with(core, vector):
    """Gives every waiting passage a vector close to this one, which is far quicker than embedding it."""
    noise = np.random.default_rng(1)
    with core.database.writing() as db:
        made = {each: vector + noise.normal(0, 0.01, len(vector)) for each in passages.waiting(db, 10_000)}
        vectors.add(db, {each: (near / np.linalg.norm(near)).astype(np.float32) for each, near in made.items()}, {})


def test_one_memory_is_found_among_5000_closer_ones_that_are_pending_or_elsewhere(store, core, model, owner, injected):
    question = "how are prices stored?"
    (wanted,) = store(MONEY)
    for start in range(0, 5000, 500):
        where = {"project": PROJECT, "hold": True} if start % 1000 else {"project": "example.com/acme/other"}
        items = [{"text": f"How prices are stored, {start + number}", **where} for number in range(500)]
        if "hold" in where:
            with core.database.writing() as db:
                db.execute("update revisions set import_id = 'uncapped' where status = 'proposed'")
        assert all(result["memory"] for result in owner.post("/memories/batch", items=items)["results"])
    fill_with(core, model.embed_query(question))
    assert owner.recall(question, limit=1) == owner.recall(question, limit=1, fast=True) == [wanted]
    assert owner.recall(BY_MEANING) == injected(question) == [wanted]
    assert len(owner.recall(question, project="example.com/acme/other")) == 10


def test_thousands_of_engrams_raise_the_bar_mainly_for_engrams_and_only_there(store, core, model, owner, inject):
    elsewhere = "example.com/acme/other"
    neuron = {"kind": "neuron", "path": "money.md", "text": "# Money\n\nStore prices as integer cents."}
    store(MONEY, neuron)
    store(MONEY, neuron, project=elsewhere)
    for start in range(0, 4000, 500):
        owner.post("/memories/batch", items=[{"text": f"Host {start + n}", "project": PROJECT} for n in range(500)])
    fill_with(core, model.embed_query("the staging cluster restarts every night"))

    def bars(project):
        answer = inject("how are prices stored?", project=project, explain=True)
        assert {memory["kind"] for memory in answer["memories"]} == {"engram", "neuron"}
        return {each["kind"]: each["bar"] for each in answer["considered"][:2]}

    crowded, roomy = bars(PROJECT), bars(elsewhere)
    assert crowded["engram"] - roomy["engram"] > 0.1
    assert crowded["neuron"] - roomy["neuron"] < 0.05


def test_the_shortlist_on_bits_keeps_the_nearest_of_thousands(store, core, model, owner):
    (wanted,) = store(MONEY)
    for start in range(0, 1500, 500):
        owner.post("/memories/batch", items=[{"text": f"Host {start + n}", "project": PROJECT} for n in range(500)])
    fill_with(core, model.embed_query("the staging cluster restarts every night"))
    assert owner.recall(BY_MEANING) == [wanted]


def test_another_worker_sees_each_decision_at_once(core, owner, agent, worker):
    other = worker()
    memory = agent.write(MONEY)
    embed(core)
    assert other.recall(BY_MEANING) == []
    for action, expected in [("approve", [memory]), ("retire", []), ("restore", [memory])]:
        owner.post(f"/memories/{memory}/{action}")
        assert other.recall(BY_MEANING) == expected
    owner.delete(f"/memories/{memory}")
    assert other.recall(BY_MEANING) == []


def test_an_expired_memory_gives_up_its_place_without_any_write(store, owner, monkeypatch):
    store(*[f"Prices are stored in table {number}." for number in range(80)], expires_at="2100-01-01")
    (lasting,) = store(MONEY)
    assert owner.recall("prices are stored in which table", limit=1) != [lasting]
    monkeypatch.setattr(time, "time", lambda: 5e9)
    assert owner.recall("prices are stored in which table", limit=1) == [lasting]


def test_what_was_just_written_is_found_by_meaning_before_the_job_reaches_it(owner):
    memory = owner.write(MONEY)
    assert owner.get("/status")["pending_embeddings"] == 1
    assert owner.recall(BY_MEANING) == [memory]


def test_a_batch_is_found_by_keywords_as_it_ended_up(owner):
    neuron = {"kind": "neuron", "path": "queue.md", "project": PROJECT}
    items = [
        neuron | {"text": "Jobs go through rabbitmq."},
        {"text": "Ask the wombat.", "project": PROJECT, "supersedes": "e-missing2"},
        neuron | {"text": "Jobs go through kafka."},
        {"text": '𠮷野家 serves the "naïve" C:\\lunch.', "project": PROJECT},
    ]
    _, refused, queue, lunch = owner.post("/memories/batch", items=items)["results"]
    assert refused["error"]
    found = [owner.recall(word, fast=True) for word in ("rabbitmq", "wombat", "kafka", "𠮷野家")]
    assert found == [[], [], [queue["memory"]["id"]], [lunch["memory"]["id"]]]


@pytest.fixture
def on_spare_core(model, monkeypatch):
    """However full this machine is, a backlog is shared. Gives what is called with the texts that are taken over."""
    for name, value in {"_LEAST_SHARE": 0, "_SPARE_CORES": 1, "_SECONDS": 600, "_NICENESS": 0}.items():
        monkeypatch.setattr(f"kenning.index.embedding.{name}", value)
    taken_over, real, own = Mock(), model.embed_each, []

    def embed_each(texts):
        if threading.current_thread() is not threading.main_thread():
            taken_over(texts)
        else:
            own.extend(texts)
            if len(own) >= 20:
                wait_for(lambda: taken_over.called)
        return real(texts)

    monkeypatch.setattr(model, "embed_each", embed_each)
    return taken_over


def test_a_failure_on_a_spare_core_is_tried_again_like_any_other(store, core, owner, on_spare_core, caplog):
    on_spare_core.side_effect = ValueError
    store(*[f"Host {number}" for number in range(45)])
    assert "embed-memory failed" in caplog.text
    assert owner.get("/status")["pending_embeddings"] == 0


def test_a_text_in_a_backlog_gets_the_vector_that_it_would_get_alone(store, core, model, on_spare_core):
    texts = [f"Host {number} restarts {'very ' * (number % 7)}often." for number in range(45)]
    store(*texts)
    assert on_spare_core.called
    with core.database.reading() as db:
        stored = passages.by_ids(db, [row["id"] for row in db.execute("select id from passages")])
        made = {stored[each].text: vector.tobytes() for each, vector in vectors.of_passages(db, list(stored)).items()}
    assert made == {text: model.embed([text]).tobytes() for text in texts}


def test_the_default_model_gives_the_vectors_that_fastembed_gives(model):
    from fastembed import TextEmbedding  # only once the fixture has turned its telemetry off

    cached = user_cache_path("kenning") / "models"
    library = TextEmbedding(model.name, cache_dir=str(cached), threads=1, local_files_only=True)
    for text in [MONEY, "", "Überprüfe `kubectl` 中文", "Far more than it reads. " * 200]:
        (expected,) = library.embed([text])
        np.testing.assert_allclose([model.embed([text]), model.embed_query(text)], [expected] * 2, atol=1e-6)


def test_purging_and_erasing_leave_no_term_and_no_vector_in_the_files(store, core, owner, model):
    text, said = "The zanzibarqux flag guards exports.", "Ask about quokkazed tomorrow."
    _, doomed, _ = store("Keep this.", text, "And keep this.")
    for session, words in [("kept", "Keep this."), ("doomed", said)]:
        owner.post(
            "/history/turns", project=PROJECT, session=session, turns=[{"id": "1", "role": "user", "text": words}]
        )
    embed(core)
    traces = [b"anzibarqux", b"uokkaz", model.embed([text]).tobytes()[:32], model.embed([said]).tobytes()[:32]]

    def found():
        stored = b"".join(file.read_bytes() for file in core.settings.home.glob("kenning.db*"))
        return [trace in stored for trace in traces]

    assert all(found())
    owner.delete(f"/memories/{doomed}")
    owner.delete("/history", session="doomed")
    assert not any(found())
    assert len(owner.recall("keep", fast=True)) == 2
    assert len(owner.post("/history/search", query="keep", fast=True)["results"]) == 1


def test_without_the_model_search_is_by_keywords_and_catches_up_later(worker, tmp_path, monkeypatch):
    folder = tmp_path / "model"
    monkeypatch.setattr("kenning.index.engine._RETRY_SECONDS", 0)
    owner = worker(model=str(folder))
    memory = owner.write(MONEY)
    embed(owner.core)
    status = owner.get("/status")
    assert (status["search"], status["model"]["state"], status["pending_embeddings"]) == ("keyword", "missing", 1)
    assert (owner.recall("cents"), owner.recall(BY_MEANING)) == ([memory], [])
    assert memory in owner.post("/inject", prompt="are prices stored in cents?", project=PROJECT)["text"]

    shutil.copytree(model_folder(), folder)
    embed(owner.core)
    status = owner.get("/status")
    assert (status["search"], status["pending_embeddings"]) == ("hybrid", 0)
    assert owner.recall(BY_MEANING) == [memory]


@pytest.mark.settings(model="none")
def test_with_the_model_switched_off_nothing_waits_for_it(store, owner):
    ids = store(MONEY)
    status = owner.get("/status")
    assert (status["search"], status["model"]["state"], status["pending_embeddings"]) == ("keyword", "off", 0)
    assert owner.recall("cents") == ids


class Wider:
    """Another model: more dimensions, and cosines that crowd together near 0.8."""

    def __init__(self, model):
        self.model = model

    def query_embed(self, text):
        yield np.append(self.model.embed_query(text), [1.0] * 4)

    def passage_embed(self, texts, batch_size):
        return (vector for text in texts for vector in self.query_embed(text))


def test_another_model_serves_at_once_and_embeds_everything_again(store, model, worker, monkeypatch):
    money, *_ = store(MONEY, "Lunch is at noon.", "Tests run nightly.", "Logs rotate weekly.", "Use tabs.")
    monkeypatch.setattr("kenning.index.engine.load", lambda name: models.Model(name, Wider(model)))
    owner = worker(model="wider")
    owner.post("/history/turns", project=PROJECT, session="s", turns=[{"id": "1", "role": "user", "text": MONEY}])
    assert owner.get("/status")["pending_embeddings"] == 6
    assert owner.recall("cents") == [money]
    embed(owner.core)
    assert owner.get("/status")["pending_embeddings"] == 0
    assert owner.recall(BY_MEANING) == [money]
    assert owner.post("/history/search", query=BY_MEANING)["results"][0]["text"] == MONEY
    assert owner.post("/inject", prompt="resize the avatars", project=PROJECT)["text"] == ""


class Fussy(Wider):
    def query_embed(self, text):
        if "\N{SNOWMAN}" in text:
            raise RuntimeError("cannot read this")
        yield self.model.embed_query(text) * (np.nan if "\N{COMET}" in text else 1)


def test_a_text_that_the_model_fails_on_holds_up_neither_the_others_nor_a_search(model, worker, monkeypatch):
    monkeypatch.setattr("kenning.index.engine.load", lambda name: models.Model(name, Fussy(model)))
    owner = worker(model="fussy")
    money, snow, comet = map(owner.write, [MONEY, "\N{SNOWMAN} marks frozen branches.", "Tag releases \N{COMET}"])
    assert owner.recall("frozen \N{SNOWMAN}")[0] == snow
    embed(owner.core)
    assert owner.get("/status")["pending_embeddings"] == 0
    assert (owner.recall(BY_MEANING)[0], owner.recall("tag releases")[0]) == (money, comet)


def test_a_mistyped_model_costs_no_vectors(store, owner, worker):
    store(MONEY)
    embed(worker(model="no/such-model").core)
    assert owner.get("/status")["pending_embeddings"] == 0
