"""Turning text into the terms of the keyword index. Memories and queries go through the same function."""

import re
from functools import lru_cache
from itertools import pairwise

from py_rust_stemmers import SnowballStemmer

from kenning.client.scripts import CJK
from kenning.text.characters import normalised

LONGEST_TERM = 64

_SHORT_RUN = 16  # characters; longer ones seldom come again
_UNSPACED = f"{CJK}\u0e00-\u0e7f"  # and Thai
_LETTER = rf"[^\W_{_UNSPACED}]"
_TOKEN = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)"
    rf"|(?P<dashes>(?<![\w-])--?)?(?P<word>{_LETTER}+(?:[-_.]{_LETTER}+)*)(?P<sign>(?:\+\+|#)(?!\w))?"
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_PART = re.compile(r"[-_.]|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
_CLITIC = re.compile(r"(?<=\w)(?:n['’]t|['’](?:s|d|m|ll|re|ve))\b", re.IGNORECASE)
_STEMMER = SnowballStemmer("english")

_FUNCTION_WORDS = """
    a about above after again all also am an and another any anything are as at be because been before being below
    between both but by ca can cannot could did do does doing done down during each either else even ever every few for
    from further get gets getting got had has have having he her here hers him his how however i if in into is it its
    itself just let like me might mine more most much must my myself need no nor not now of off on once one only onto
    or other our ours out over own really same shall she should since so some something still such than that the their
    theirs them then there these they thing this those though through to too under until up upon us very want was way we
    were what when where whether which while who whom whose why will with within without wo would yet you your yours
"""
_SMALL_TALK = """
    ah ahead alright awesome bye cheers cool fine go good great hello hey hi hm hmm lgtm maybe nah nice nope oh ok okay
    perfect please pls sorry sounds sure thank thanks thx ty ya yeah yep yes yup
"""
STOP_TERMS = frozenset(_STEMMER.stem_words(_FUNCTION_WORDS.split()))
SMALL_TALK = frozenset(_STEMMER.stem_words(_SMALL_TALK.split()))


def terms(text: str) -> list[str]:
    """Every term of a text, in order. No term holds a space or a quotation mark.

    A compound (`pre-push`, `snake_case`, `camelCase`, `--force`, `C#`) gives itself and its parts. Scripts that do
    not space their words give each character and each pair of characters.
    """
    found: list[str] = []
    for run in plain(text).split():
        found += _of_short_run(run) if len(run) <= _SHORT_RUN else _of_run(run)
    return found


def plain(text: str) -> str:
    """Without accents, ligatures or full-width forms."""
    return normalised("NFC", _ACCENT.sub("", normalised("NFKD", text)))


def query_terms(text: str) -> list[str]:
    """The distinct terms of a query that say what it is about, or all of them if none does."""
    distinct = list(dict.fromkeys(terms(text)))
    paired = {character for term in distinct if len(term) == 2 and _IS_UNSPACED.match(term) for character in term}
    distinct = [term for term in distinct if term not in paired]  # alone, these characters would match too much
    return [term for term in distinct if term not in STOP_TERMS] or distinct


def _of_run(run: str) -> tuple[str, ...]:
    """The terms of what stands between two spaces."""
    found: list[str] = []
    for unspaced, dashes, word, sign in _TOKEN.findall(_CLITIC.sub("", run) if "'" in run or "’" in run else run):
        if unspaced:
            found += unspaced
            found += map("".join, pairwise(unspaced))
        else:
            found += _word_terms(dashes, word[: 4 * LONGEST_TERM], sign)
    return tuple(found)


_of_short_run = lru_cache(maxsize=20_000)(_of_run)


@lru_cache(maxsize=20_000)
def _word_terms(dashes: str, word: str, sign: str) -> tuple[str, ...]:
    parts = [part.casefold() for part in _PART.split(word)]
    found = [_STEMMER.stem_word(part) for part in parts]
    if len(parts) > 1:
        # Without its separators, so that `user_id`, `userId` and `userid` meet. Numbers keep theirs: 1.10 is not 11.0.
        found.append(word.casefold() if word[0].isdigit() else _STEMMER.stem_word("".join(parts)))
    if dashes or sign:
        found.append(f"{dashes}{word.casefold()}{sign}")
    return tuple(term[:LONGEST_TERM] for term in found)
