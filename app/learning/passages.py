"""Cut a turn into the passages that could be a suggestion, and word one so that it stands alone."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from kenning.learning import forms
from kenning.text import markdown
from kenning.text.line_ends import plain_lines

_SHORTEST = 12
_WHOLE = 320  # A paragraph up to this length is one thought.
_LONGEST = 600
_PASTED = 4000  # In a longer turn, only the start and the end are the speaker's own words.
_MAX_PASSAGES = 12
_SENTENCE_WORDS = 6

_NOT_PROSE = re.compile(
    r"""^(?: [ ]{4} | \t | [ ]*[>|{}<$\#❯⏺⎿]                                # code, quotations, tables, headings
           | [ ]*"[\w.-]{1,80}":[ ]                                         # JSON
           | [ ]*\d+[ ]+[+-]                                                # a diff with line numbers
           | /[a-z-]+(?:[ ]|$)                                              # an agent's commands
           | \[?\d{2,4}[-:/]\d\d[-:/]\d\d | (?:ERROR|WARN\w*|INFO|DEBUG)\b  # logs
    ).*""",
    re.MULTILINE | re.VERBOSE,
)
_PARAGRAPH_END = re.compile(r"\n[ \t]*(?:\n|[-*•] |\d+[.)] )")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])")
# What answers the agent, before what is worth keeping: "not quite, refunds go through the ledger".
_RETORT = re.compile(
    r"""\A(?:.{0,200}?\b(?:that|this|it|part|paragraph|sentence|one)(?:['’]?s|[ ]is)[ ]
            (?:not[ ](?:correct|right|true|quite[ ]right)|wrong|incorrect)
          | not[ ]quite | (?:wait|stop|hold[ ]on|hang[ ]on)[ ](?:for[ ])?a[ ](?:second|sec|moment|minute)
          | i[ ](?:already[ ])?told[ ]you(?:[ ]already)?
    )[,.:!]+[ ]""",
    re.IGNORECASE | re.VERBOSE,
)
# A verdict on what the agent offered, of which only the reason lasts: "that won't work, because the queue is shared".
_VERDICT = re.compile(
    r"""\A(?:that|this|it|(?:option|approach)[ ]\#?\w|the[ ](?:first|second|third|last)(?:[ ](?:one|option))?)[ ]
    (?:(?:does|wo|ca|would)n['’]?t|(?:does|will|would)[ ]not|cannot)[ ](?:work|help|do)(?:[ ](?:here|for[ ]us))?
    (?:,?[ ](?:because|since|as)|[,.:])[ ](?=(?:\S+[ ]){3})""",
    re.IGNORECASE | re.VERBOSE,
)
# What follows from it for the task in hand: "the cache is per process, so this is unsafe".
_UPSHOT = re.compile(r",? so (?:this|these|those|that one) (?:is|are|can|has|have|won|will)[\w'’ ]{0,30}[.!]?\Z", re.I)
_DOUBT = re.compile(r" \([^()]{0,60}\?\)")
_ASIDE = re.compile(
    r"(?:,? (?:please|as well|thanks)|(?<!for)(?<!by)(?<!until)(?<!right) now| ?[:;]-?[()D]|\?|\.\.\.)\.?\Z", re.I
)
_ORDINARY = re.compile(
    r"(?:the|we|i|it|our|a|an|use|do|don't|never|always|all|every|there|this|that|keep|stop|in|for|no|when|you|first"
    rf"|since|once|if|after|before|any|each|only|my|remember|{forms.VERBS})(?![\w./-])"
)


def own_paragraphs(turn: str) -> list[str]:
    """Code, logs, quotations and the middle of a pasted document are left out."""
    prose = _NOT_PROSE.sub("", markdown.without_fences(plain_lines(turn)))
    paragraphs = [paragraph.strip() for paragraph in _PARAGRAPH_END.split(prose) if paragraph.strip()]
    if sum(map(len, paragraphs)) > _PASTED:
        return list(dict.fromkeys([paragraphs[0][:_PASTED], paragraphs[-1][-_PASTED:]]))
    return paragraphs


def passages(turn: str) -> list[str]:
    """Each is a run of statements, word for word. Questions and the steps of the task in hand are left out."""
    runs = (run for paragraph in own_paragraphs(turn) for run in _statements(paragraph))
    found = [piece for run in runs for piece in _pieces(run) if _SHORTEST <= len(piece) <= _LONGEST]
    half = _MAX_PASSAGES // 2
    return found if len(found) <= _MAX_PASSAGES else found[:half] + found[-half:]


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def as_statement(passage: str) -> str:
    """The passage without the words that tie it to its conversation."""
    line = forms.bare(passage)
    if line.startswith("(") and line.endswith(")"):
        line = line[1:-1]
    text = _without_lead_in(forms.bare(_VERDICT.sub("", _RETORT.sub("", line))))
    text = _UPSHOT.sub("", _DOUBT.sub("", text)).replace(", please ", ", ")
    if forms.ASKING.match(text) and not text.lower().startswith(("we ", "you ")):
        text = re.sub(r"\Anot ", "do not ", forms.ASKING.sub("", text)).replace("? ", ", and ")
    text = _ASIDE.sub("", _ASIDE.sub("", text)).strip() or line
    # Only an ordinary word is capitalised: `pnpm` and `iOS` stay as they are.
    if _ORDINARY.match(text):
        text = text[0].upper() + text[1:]
    return text + "." if text[-1:].isascii() and text[-1:].isalnum() else text


def _without_lead_in(text: str) -> str:
    """Of "That's the clock. The scheduler runs on local time.", only the second sentence means anything later."""
    first, *rest = _SENTENCE_END.split(text, maxsplit=1)
    following = forms.bare(rest[0]) if rest else ""
    is_whole = len(following.split()) >= _SENTENCE_WORDS and not forms.DEPENDENT.match(following)
    return following if is_whole and len(first.split()) < _SENTENCE_WORDS and forms.DEPENDENT.match(first) else text


def _statements(paragraph: str) -> Iterator[str]:
    edges = [0, *(end.end() for end in _SENTENCE_END.finditer(paragraph)), len(paragraph)]
    each = [paragraph[start:stop] for start, stop in pairwise(edges) if start < stop]
    for is_statement, run in groupby(each, lambda sentence: forms.form(sentence) == "statement"):
        if is_statement:
            yield "".join(run).strip()


def _pieces(paragraph: str) -> Iterator[str]:
    """A long paragraph falls into runs of sentences, so that a reason stays near its statement."""
    start = 0
    if len(paragraph) > _WHOLE:
        for end in _SENTENCE_END.finditer(paragraph):
            if end.start() - start > _WHOLE / 3:
                yield paragraph[start : end.start()]
                start = end.end()
    yield paragraph[start:]
