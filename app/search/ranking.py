"""Ranking passages by meaning and keywords together. Recall, inject and near matches all start here."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from kenning.core import Core
from kenning.index import indexing, keywords
from kenning.index.catalogue import View
from kenning.index.keywords import Evidence
from kenning.index.model import Model
from kenning.memory import strength
from kenning.store import failures, memories, passages, vectors
from kenning.store.database import Connection
from kenning.store.keywords import PASSAGES
from kenning.store.passages import Passage
from kenning.store.records import Audience, Memory
from kenning.store.vectors import Vector
from kenning.text import sections
from kenning.text.queries import Query

KEYWORD_WEIGHT = 0.19
STRENGTH_WEIGHT = 0.06
DOUBT_PENALTY = 0.1

_OTHER_LOBE = 0.06  # for a neuron that never mentions a lobe that the query names: Python advice to a Rails question
_WITHOUT_CODE_TERM = 0.5  # whoever looks up `pre-push` wants that, before anything on pushing
_LATER_PASSAGE = 0.03  # a long text has many chances to match, and its opening says best what it is about

_SHORTLIST = 45  # from each index, and more when more results are wanted
_EMBEDDED_ON_THE_SPOT = 3
_BULK = 50
_CROWD = 20  # the passage at this rank shows how near a query comes to what does not concern it


class Candidate(NamedTuple):
    """A search makes a hundred and more, and a frozen dataclass is several times slower to make and to hash."""

    passage_id: int
    memory_seq: int
    similarity: float | None  # None without a vector
    keywords: Evidence
    handicap: float
    peers: int  # the allowed passages of its sort: of neurons, or of engrams and lessons

    @property
    def relevance(self) -> float:
        # Without a vector, shared rare words are the best guess at shared meaning.
        score = self.keywords.score
        meaning = min(0.1 + 0.25 * score, 0.6) if self.similarity is None else self.similarity
        return meaning + KEYWORD_WEIGHT * score - self.handicap


@dataclass(frozen=True)
class Ranking:
    candidates: list[Candidate]  # the best passage of each memory, the most relevant first
    weights: dict[str, float]  # of the query's terms
    searched: int  # how many passages were allowed
    crowd: float | None  # the similarity of an also-ran; None in a search by keywords only
    vector: Vector | None = None  # the query's, where the model read it


@dataclass(frozen=True)
class Hit:
    memory: Memory
    passage: str  # the whole text, but of a neuron the passage that matched
    match: Candidate
    strength: float

    @property
    def score(self) -> float:
        """What hits are ordered by. Whether one is shown at all depends on its relevance alone."""
        doubt = DOUBT_PENALTY if self.memory.doubtful_at else 0
        return self.match.relevance + STRENGTH_WEIGHT * (self.strength - strength.NEUTRAL) - doubt


def rank(
    core: Core,
    db: Connection,
    view: View,
    query: Query,
    wanted: int,
    *,
    fast: bool = False,
    vector: Vector | None = None,
) -> Ranking:
    """`vector` is the query's, where it is known already."""
    searched = int(np.count_nonzero(view.allowed))
    if not searched or not query.text:
        return Ranking([], {}, searched, None)
    count = _SHORTLIST + 2 * wanted
    model = None if fast else core.engine.model_for(db, query.text)
    model = model if model and view.model in (None, model.name) else None
    similarities: dict[int, float] = {}
    meaning = partial(_nearest, view, model, query.text, vector, count) if model else None
    with core.engine.beside.doing(meaning) if meaning else nullcontext() as by_meaning:
        words = keywords.search(db, PASSAGES, query.terms, view.allowed, count, core.engine.common_terms)
        ids: list[int] = words.candidates.tolist()
        evidence = words.evidence(db, PASSAGES, ids)
        if model and by_meaning:
            stored = vectors.of_passages(db, ids)
            vector, nearest = by_meaning()
            stored |= vectors.of_passages(db, list(set(nearest).difference(ids)))
            similarities = _similarities(db, view, model, vector, ids, stored)
            evidence |= words.evidence(db, PASSAGES, list(similarities.keys() - ids))
    named = view.lobes_named(query.terms)
    of_neurons = int(np.count_nonzero(view.allowed & (view.flags & passages.OF_NEURON != 0)))
    candidates = []
    for each, found in evidence.items():
        flags = view.flags.item(each)
        handicap = _handicap(query, named if named and view.lobe[each] else [], flags, found)
        peers = of_neurons if flags & passages.OF_NEURON else searched - of_neurons
        candidates.append(Candidate(each, view.memory.item(each), similarities.get(each), found, handicap, peers))
    best: dict[int, Candidate] = {}
    for candidate in sorted(candidates, key=lambda each: (-each.relevance, -each.passage_id)):
        best.setdefault(candidate.memory_seq, candidate)
    return Ranking(list(best.values()), words.weights, searched, _crowd(view, similarities), vector)


def hits(
    db: Connection, within: Audience | Sequence[str], candidates: list[Candidate], supposed: Memory | None = None
) -> list[Hit]:
    """Loads the candidates, best first. The catalogue only proposed them: the database decides what is served."""
    seqs = [candidate.memory_seq for candidate in candidates]
    if isinstance(within, Audience):
        loaded = memories.served(db, within, seqs)
    else:
        loaded = [memory for memory in memories.by_seqs(db, seqs) if memory.place.key in within]
    loaded += [supposed] if supposed else []
    by_revision = {memory.revision.id: memory for memory in loaded}
    found = passages.by_ids(db, [candidate.passage_id for candidate in candidates])
    strengths = strength.of(db, loaded)
    kept = [
        Hit(memory, _text(memory, passage), candidate, strengths[memory.seq])
        for candidate in candidates
        if (passage := found.get(candidate.passage_id)) and (memory := by_revision.get(passage.revision_id))
    ]
    return sorted(kept, key=lambda hit: -hit.score)


def _text(memory: Memory, passage: Passage) -> str:
    return (
        sections.without_title(passage.text, passage.title).strip() if memory.kind == "neuron" else memory.content.text
    )


def _nearest(view: View, model: Model, text: str, vector: Vector | None, count: int) -> tuple[Vector, list[int]]:
    vector = model.embed_query(text) if vector is None else vector
    return vector, view.shortlist(vector, count).tolist()


def _similarities(
    db: Connection, view: View, model: Model, vector: Vector, by_keywords: list[int], stored: dict[int, Vector]
) -> dict[int, float]:
    """Of the `stored` vectors, and of a few that are made now."""
    # What was written a moment ago has no vector yet, and should be found all the same.
    waiting = np.flatnonzero(view.allowed & ~view.embedded)[::-1]
    # During an import there is always something waiting, and only the best matches are worth a prompt's time.
    likely = by_keywords[:_EMBEDDED_ON_THE_SPOT] if len(waiting) > _BULK else [*by_keywords, *waiting.tolist()]
    missing = [each for each in dict.fromkeys(likely) if each not in stored]
    if missing:
        failed = failures.among(db, failures.EMBED_MEMORY, missing)  # what harmed the job must not harm a worker
        missing = [each for each in missing if each not in failed]
        for passage in passages.by_ids(db, missing[:_EMBEDDED_ON_THE_SPOT]).values():
            stored[passage.id] = model.embed(indexing.passage_views(passage))
    if not stored:
        return {}
    cosines = np.einsum("ij,j->i", np.array(list(stored.values())), vector)
    return dict(zip(stored, map(model.similarity, cosines.tolist()), strict=True))


def _handicap(query: Query, named_lobes: list[frozenset[str]], flags: int, found: Evidence) -> float:
    handicap = _LATER_PASSAGE if flags & passages.LATER else 0
    if named_lobes and not any(lobe.issubset(found.terms) for lobe in named_lobes):
        handicap += _OTHER_LOBE
    if query.code_term and query.code_term not in found.terms:
        handicap += _WITHOUT_CODE_TERM
    return handicap


def _crowd(view: View, similarities: dict[int, float]) -> float | None:
    if not similarities:
        return None
    # By memory, or a long neuron would be its own crowd.
    by_memory = {
        view.memory.item(each): similarities[each] for each in sorted(similarities, key=similarities.__getitem__)
    }
    nearest = sorted(by_memory.values(), reverse=True)
    return max(nearest[_CROWD - 1], 0) if len(nearest) >= _CROWD else 0
