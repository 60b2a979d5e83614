"""What one process keeps for searching, and the job that gives every text its vector."""

import logging
import threading
import time
from collections.abc import Sequence
from typing import Literal

from kenning.index import embedding, indexing
from kenning.index.beside import Beside
from kenning.index.catalogue import Catalogue
from kenning.index.keywords import CommonTerms
from kenning.index.model import NONE, Model, load
from kenning.settings import Settings
from kenning.store import attempts, failures, history, history_index, passages, vectors
from kenning.store.database import Connection, Database
from kenning.store.history import Selection

State = Literal["ready", "missing", "off"]

_BATCH = 256
_RETRY_SECONDS = 5  # before looking in the cache again: the jobs' process may have downloaded the model
_DOWNLOAD_RETRY_SECONDS = 300

log = logging.getLogger(__name__)


class Engine:
    """Making one opens and loads nothing."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self.catalogue = Catalogue(database.path)
        self.common_terms = CommonTerms()
        self.beside = Beside()
        self._name = settings.model
        self._database = database
        self._model: Model | None = None
        self._loading = threading.Lock()
        self._next_look = self._next_download = 0.0
        self._batch_at_look = 0

    def start(self) -> None:
        """Call this in each worker, after the fork. It spares the first prompt the wait for model and catalogue."""

        def warm() -> None:
            self.catalogue.view([], passages.SERVED)
            self._loaded()

        threading.Thread(target=warm, name="warm-up", daemon=True).start()

    def model(self) -> tuple[str, State]:
        """The model's name and state. Unless it is ready, search is by keywords only."""
        return self._name, "off" if self._name == NONE else "ready" if self._loaded() else "missing"

    def model_for(self, db: Connection, text: str) -> Model | None:
        """The model, if it can read this text and the stored vectors, if any, are its own."""
        found = self._model or self._loaded(vectors.last_batch(db))
        return found if found and found.reads(text) and vectors.model(db) in (None, found.name) else None

    def pending_embeddings(self, places: Sequence[str] | None = None, part: Selection | None = None) -> int:
        """In these places and this part of history, or else in all."""
        if self._name == NONE:
            return 0
        with self._database.reading() as db:
            return vectors.count_waiting(db, self._name, places, part)

    def embed_waiting(self) -> bool:
        """Embeds one batch, outside any transaction. Returns whether more may be waiting."""
        found = self._loaded() or self._download()
        if found is None:
            return False
        with self._database.reading() as db:
            is_new = vectors.model(db) != found.name
        if is_new:
            with self._database.writing() as db:
                vectors.reset(db, found.name, found.dimensions)
        with self._database.reading() as db:
            ids, seqs = passages.waiting(db, _BATCH), history_index.waiting(db, _BATCH)
        attempts.run(self._database, failures.EMBED_MEMORY, ids, lambda some: self._embed_passages(found, some))
        attempts.run(self._database, failures.EMBED_HISTORY, seqs, lambda some: self._embed_history(found, some))
        return bool(ids or seqs)

    def close(self) -> None:
        self.catalogue.close()

    def _loaded(self, batch: int = 0) -> Model | None:
        """The model, if it is on this machine. A new `batch` of vectors shows that the jobs' process has fetched it."""
        if self._model is None and self._name != NONE:
            with self._loading:
                if self._model is None and (batch > self._batch_at_look or time.monotonic() >= self._next_look):
                    self._batch_at_look = max(batch, self._batch_at_look)
                    try:
                        self._model = load(self._name)
                    except Exception as error:
                        log.debug("The model is not in the cache: %s", error)
                        self._next_look = time.monotonic() + _RETRY_SECONDS
        return self._model

    def _download(self) -> Model | None:
        if self._name == NONE or time.monotonic() < self._next_download:
            return None
        log.info("Fetching the model %s. Until it is here, search is by keywords only.", self._name)
        try:
            self._model = load(self._name, download=True)
        except Exception as error:
            self._next_download = time.monotonic() + _DOWNLOAD_RETRY_SECONDS
            log.warning("Search is by keywords only: the model %s could not be loaded (%s)", self._name, error)
        else:
            log.info("The model is ready.")
        return self._model

    def _embed_passages(self, model: Model, ids: list[int]) -> None:
        with self._database.reading() as db:
            found = passages.by_ids(db, ids)
        made = embedding.some(model, {each: found[each] for each in ids if each in found}, indexing.passage_views)
        with self._database.writing() as db:
            vectors.add(db, made, {})

    def _embed_history(self, model: Model, seqs: list[int]) -> None:
        with self._database.reading() as db:
            entries = history.by_seqs(db, seqs)
        made = embedding.some(model, {entry.seq: entry for entry in entries}, indexing.entry_views)
        with self._database.writing() as db:
            vectors.add(db, {}, made)
