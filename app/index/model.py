"""The embedding model."""

import atexit
import logging
import os
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from platformdirs import user_cache_path

from kenning.settings import DEFAULT_MODEL
from kenning.store.vectors import Vector

if TYPE_CHECKING:
    from fastembed import TextEmbedding

NONE = "none"

# Models spread their cosines differently. These pairs show a model's scale, which is then mapped to the default's.
_PROBES = [
    ("how do I undo my last commit", "Revert a commit with git revert, which keeps the history."),
    ("the query on invoices is slow", "Add a database index to speed up lookups on a large table."),
    ("centre this box on the page", "Flexbox aligns an element horizontally and vertically."),
    ("where do the API keys go", "Keep secrets in environment variables, never in the repository."),
    ("the container exits at once", "Read docker logs to see why a container stopped."),
    ("dates are off by one day", "Store timestamps in UTC and convert them to the local time zone."),
    ("this test fails at random", "Flaky tests often depend on the order in which they run."),
    ("shrink these photos", "Resize and compress images before uploading them."),
]
_DEFAULT_UNRELATED, _DEFAULT_RELATED = 0.03, 0.47
_EXIT_SECONDS = 30

log = logging.getLogger(__name__)

_loaded: "dict[tuple[str, Path], Model]" = {}


class _Door:
    """A daemon thread that comes back from the model's native code while Python exits aborts the process."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._inside: list[int] = []
        self._closed_by: int | None = None

    @contextmanager
    def entered(self) -> Iterator[None]:
        me = threading.get_ident()
        with self._changed:
            self._changed.wait_for(lambda: self._closed_by in (None, me) or me in self._inside)
            self._inside.append(me)
        try:
            yield
        finally:
            with self._changed:
                self._inside.remove(me)
                self._changed.notify_all()

    def close(self) -> None:
        """Waits for those inside to leave. Whoever comes later waits until the process is gone."""
        with self._changed:
            self._closed_by = threading.get_ident()
            self._changed.wait_for(lambda: not self._inside, _EXIT_SECONDS)


_door = _Door()
atexit.register(_door.close)


class _Bare:
    """The default model, without the work that fastembed does round each text. That takes a tenth of the time."""

    def __init__(self, embedding: "TextEmbedding") -> None:
        list(embedding.embed(""))  # its first run frees the memory that loading took
        loaded: Any = embedding.model
        self._tokenizer, self._session = loaded.tokenizer, loaded.model

    def query_embed(self, text: str) -> list[np.ndarray]:
        return self.passage_embed([text], batch_size=1)

    def passage_embed(self, texts: list[str], batch_size: int) -> list[np.ndarray]:
        """Step by step for all texts, because a run drives the tokenizer out of the processor's cache."""
        inputs = [self._inputs(text) for text in texts]
        outputs = [self._session.run(["last_hidden_state"], each) for each in inputs]
        return [np.add.reduce(of_tokens[0], dtype=np.float64) for (of_tokens,) in outputs]

    def _inputs(self, text: str) -> dict[str, np.ndarray]:
        (tokens,) = self._tokenizer.encode_batch_fast([text])
        ids, mask, types = np.array([[tokens.ids], [tokens.attention_mask], [tokens.type_ids]], np.int64)
        return {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}


class Model:
    def __init__(self, name: str, embedding: "TextEmbedding | _Bare") -> None:
        self.name = name
        self._embedding = embedding
        queries = np.array([self.embed_query(query) for query, _ in _PROBES])
        cosines = np.einsum("ik,jk->ij", queries, np.array([self.embed([text]) for _, text in _PROBES]))
        related = np.eye(len(_PROBES), dtype=np.bool_)
        self.dimensions = queries.shape[1]
        self._unrelated, self._related = float(cosines[~related].mean()), float(cosines[related].mean())

    def embed_query(self, text: str) -> Vector:
        return _vector(self._embedding.query_embed, text)

    def embed(self, views: list[str]) -> Vector:
        """One vector for several views of the same text."""
        return self.embed_each([views])[0]

    def embed_each(self, texts: list[list[str]]) -> list[Vector]:
        """What `embed` gives for each, but sooner."""
        # The model runs on one at a time, so that a text's vector never depends on its neighbours.
        embed = partial(self._embedding.passage_embed, batch_size=1)
        vectors = iter(_vectors(embed, [view for views in texts for view in views]))
        of_texts = [[next(vectors) for _ in views] for views in texts]
        return [each[0] if len(each) == 1 else _unit(np.sum(each, axis=0)) for each in of_texts]

    def similarity(self, cosine: float) -> float:
        """A cosine on the default model's scale, for which every threshold is set."""
        if self.name == DEFAULT_MODEL:
            return cosine
        stretch = (_DEFAULT_RELATED - _DEFAULT_UNRELATED) / max(self._related - self._unrelated, 0.01)
        return min(_DEFAULT_UNRELATED + (cosine - self._unrelated) * stretch, 1.0)

    def reads(self, text: str) -> bool:
        """To the default model, any two texts in another script than Latin look alike."""
        if self.name != DEFAULT_MODEL or text.isascii():
            return True
        letters = [unicodedata.name(letter, "") for letter in text if letter.isalpha()]
        return sum(name.startswith("LATIN") for name in letters) > 0.7 * len(letters)


def load(name: str, *, download: bool = False) -> Model:
    """`name` is one that fastembed knows, or a folder that is laid out like the default model's repository."""
    key = (name, user_cache_path("kenning") / "models")
    if key not in _loaded:
        _loaded[key] = _load(*key, download)
    return _loaded[key]


@_door.entered()
def _load(name: str, cache_folder: Path, download: bool) -> Model:
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")  # nothing leaves the server
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # or each single text is handed to a pool of threads and back
    # These take a second to import, which a server with no model, and the host's commands, need not pay.
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from loguru import logger

    logger.disable("fastembed")
    folder = Path(name).expanduser()
    is_folder = folder.is_absolute()
    if (is_folder or name == DEFAULT_MODEL) and all(
        name != each["model"] for each in TextEmbedding.list_supported_models()
    ):
        TextEmbedding.add_custom_model(
            name, PoolingType.MEAN, True, ModelSource(hf=DEFAULT_MODEL), 384, model_file="onnx/model_quantized.onnx"
        )
    embedding = TextEmbedding(
        name,
        cache_dir=str(cache_folder),
        threads=1,  # requests already run side by side
        local_files_only=not download,
        specific_model_path=str(folder) if is_folder else None,
    )
    return Model(name, _Bare(embedding) if name == DEFAULT_MODEL else embedding)


@_door.entered()
def _vectors(embed: Callable[[list[str]], Iterable[np.ndarray]], texts: list[str]) -> list[Vector]:
    try:
        return [_unit(np.asarray_chkfinite(vector)) for vector in embed(texts)]
    except Exception:
        return [_vector(lambda part: embed([part]), text) for text in texts]


@_door.entered()
def _vector(embed: Callable[[str], Iterable[np.ndarray]], text: str) -> Vector:
    """Of as much of either end as the model takes: one text that it fails on must not hold up all the others."""
    for part in _ends(text):
        try:
            return _unit(np.asarray_chkfinite(next(iter(embed(part)))))
        except Exception as error:
            log.warning("The model failed on a text of %d characters (%s)", len(part), type(error).__name__)
    return _unit(next(iter(embed(""))))


def _ends(text: str) -> Iterator[str]:
    yield text
    halvings = [len(text) >> times for times in range(1, len(text).bit_length())]
    yield from dict.fromkeys(end for length in halvings for end in (text[:length], text[-length:]))


def _unit(vector: np.ndarray) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
