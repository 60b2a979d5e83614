"""Inject: what a prompt gets unasked, which is mostly nothing."""

from dataclasses import replace

import numpy as np

from kenning.access import rights
from kenning.access.actors import Actor
from kenning.client import markers, secrets
from kenning.core import Core
from kenning.delivery import context as contexts
from kenning.delivery import corrections, judging, nearness, prompt_evidence, selection
from kenning.delivery.context import Context
from kenning.delivery.loaded import NOTHING, Loaded
from kenning.delivery.selection import Considered, Injection, LeftOut, Verdict
from kenning.index.catalogue import View
from kenning.memory import counting, history
from kenning.search import ranking
from kenning.search.ranking import Ranking
from kenning.store import memories, passages
from kenning.store.database import Connection
from kenning.store.records import Audience, Memory
from kenning.text import queries
from kenning.text.queries import Query

_MAX_ITEMS = 5
_MAX_NEURONS = 3
_RELEVANCE_PER_MARGIN = 0.05  # roughly; it only places the bar for those who ask why
_REPLY = 4000  # characters, from its end


def inject(
    core: Core,
    actor: Actor,
    prompt: str,
    project: str | None,
    *,
    reply: str = "",
    repeat: bool = False,
    fast: bool = False,
    explain: bool = False,
    dry_run: bool = False,
    loaded: Loaded = NOTHING,
) -> Injection:
    """Decides what a prompt gets, and unless this is a `dry_run` counts it as delivered.

    `reply` is the agent's last message. `repeat` gives again what earlier prompts got. `explain` also lists the best
    of what was not injected.
    """
    query = queries.parse(prompt)
    if not reply and query.is_brief and core.settings.passphrase and not core.settings.is_team:
        reply = history.last_reply(core, actor, project)  # hooks keep no copy of it beside an encrypted store
    if reply and query.is_brief:  # only then can the reply count, and redacting it takes milliseconds
        query = queries.in_session(prompt, secrets.redact(markers.strip(reply[-_REPLY:])))
    corrected = corrections.due(core, actor, project, repeat=repeat)
    if query.is_small_talk and not explain and not corrected.lines:
        return Injection()
    out = selection.left_out(
        core, actor, repeat=repeat, just_given=[memory for memory, _ in corrected.given], loaded=loaded
    )
    with core.database.reading() as db:
        audience = rights.audience(db, actor, project)
        context = contexts.of(core, actor, audience.project_id)
        ranked, considered, margins = _consider(core, db, audience, query, context, out, fast=fast, explain=explain)
    if not dry_run:
        counting.settle(core, actor, corrected.told)
        counting.record(core, actor, corrected.given, "correction", audience.project_id)
        considered = selection.deliver(core, actor, considered, "inject", audience.project_id, repeat=repeat)
        if not query.is_small_talk:
            contexts.note_prompt(core, context, ranked.vector)
            nearness.note(core, actor, audience, "prompt", margins, out)
    return selection.compose(considered, {corrections.HEADING: corrected.lines})


def consider(
    core: Core,
    db: Connection,
    audience: Audience,
    query: Query,
    *,
    explain: bool = False,
    supposed: Memory | None = None,
) -> list[Considered]:
    """For the first prompt of a session that had no brief. `supposed` is a proposal, taken as approved."""
    return _consider(core, db, audience, query, Context(), LeftOut(), explain=explain, supposed=supposed)[1]


def _consider(
    core: Core,
    db: Connection,
    audience: Audience,
    query: Query,
    context: Context,
    out: LeftOut,
    *,
    fast: bool = False,
    explain: bool = False,
    supposed: Memory | None = None,
) -> tuple[Ranking, list[Considered], nearness.Margins]:
    view = core.engine.catalogue.view(audience.places, passages.SERVED, without=passages.LOBE_MAP)
    if supposed and supposed.place.key in audience.places:
        view = _supposing(db, view, supposed)
    ranked = ranking.rank(core, db, view, query, _MAX_ITEMS, fast=fast)
    weighed = {each.candidate: each for each in prompt_evidence.weigh(core, db, view, query, ranked, context)}
    judgements = {candidate: judging.judge("prompt", each.evidence) for candidate, each in weighed.items()}
    # What the agent has from a file must not push out, or pull in, anything else.
    relevant = [each for each, it in judgements.items() if it.margin >= 0] if out.loaded else []
    hits = ranking.hits(db, audience, relevant, supposed) if relevant else []
    has = {hit.match for hit in hits if out.loaded.source(hit.memory, hit.passage)}
    best = max((it.margin for each, it in judgements.items() if each not in has), default=0)
    spare = {each: it.margin - judging.needed_beside(best, it.margin) for each, it in judgements.items()}
    wanted = [each for each in weighed if explain or (spare[each] >= 0 and not query.is_small_talk)]
    judged = []
    for hit in ranking.hits(db, audience, wanted, supposed) if wanted else []:
        judgement, bar = judgements[hit.match], hit.match.relevance - spare[hit.match] * _RELEVANCE_PER_MARGIN
        refusal: Verdict = "outranked" if judgement.margin >= 0 else "below_bar"
        verdict: Verdict = "small_talk" if query.is_small_talk else "injected" if spare[hit.match] >= 0 else refusal
        judged.append(Considered(hit, judgement, verdict, weighed[hit.match].shared(hit), bar))
    fitted = selection.fit(judged, out, ranked.weights, core.settings.inject_tokens, _MAX_ITEMS, _MAX_NEURONS)
    return ranked, fitted, {each: it.margin for each, it in judgements.items()}


def _supposing(db: Connection, view: View, supposed: Memory) -> View:
    replaced = memories.by_id(db, supposed.revision.supersedes or "")
    allowed = view.allowed & ~np.isin(view.memory, [supposed.seq, (replaced or supposed).seq])
    added = passages.of_revision(db, supposed.revision.id)
    allowed[added] = view.flags[added] & passages.LOBE_MAP == 0
    return replace(view, allowed=allowed)
