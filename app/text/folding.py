"""Folding: the one spelling shared by texts that say exactly the same thing.

A fold discards the newer text, so every doubt is settled by keeping two texts apart: the worst result of that is a
near match in the review queue. Hashes of folded texts are stored, so a change here needs a migration that renews them.
"""

import hashlib
import re

from kenning.client.scripts import CJK_UNSPACED
from kenning.text import markdown
from kenning.text.characters import normalised

_SAME_CHARACTER = {
    **{wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "‘’ʼ´"), "'"),
    **dict.fromkeys(map(ord, "“”„«»「」"), '"'),
    **dict.fromkeys(map(ord, "\u2010\u2011"), "-"),
    **dict.fromkeys(map(ord, "，、。；：！"), ", "),
    **dict.fromkeys(map(ord, "\u200b\u00ad"), ""),
    ord("…"): "...",
}

# YAML, nested lists and code outside a fence, in which indentation and case carry meaning.
_LAID_OUT = re.compile(
    r":\n[ \t]+\S | \n\n(?:[ ]{4}|\t) | \n[ \t]+(?:[-*+]|\d+\.)[ ] | ^[\w.-]+:[ ].*\n[\w.-]+: | [{;]\n[ \t]",
    re.MULTILINE | re.VERBOSE,
)
# While the prose is folded, this rare letter stands in for each piece of code.
_HELD = "\u02ac"
_BULLET = re.compile(r"^[*•–—] ", re.MULTILINE)
_WRAPPED = re.compile(r"""(["'*_])(?=\S+ )([^\W_][^"*_]*)\1\.?""")
# Where a pattern opens with its mark, and only then looks behind, the matcher can skip from one such mark to the next.
_BOLD = re.compile(r"\*\*(?<!\S\*\*)([^\W_][^*\n]{0,200}+)(?<=\S)\*\*(?![\w/])")
# Around any other word, these marks may be a glob or part of a name.
_STRESSED = re.compile(r"([*_])(?<!\S.)(not|never|always|only|must|before|after)\1(?![^\s,])", re.IGNORECASE)
_ASIDE = re.compile(r"\((?<!\S.)(?![^()]{0,200}\b(?:and|or)\b)([^\W_][\w ,.'-]{0,200}+)\)(?![\w(])", re.IGNORECASE)
_OPENS_CLAUSE = (
    r"(?:not|no|never|always|and|but|or|so|because|since|then|even|except|otherwise|especially|which|it|its|they|we"
    r"|you|that|this|there|the|use|do|don't|see)(?![./-]?\w)"
)
_TAKES_A_DASH = "cd|su|cat|checkout|switch|a|an|the|use|with|by|of|as|and|or|not|before|after"
# A dash is a pause, but not in a sum or a range, nor where it is an argument or is itself spoken of.
_DASH = re.compile(
    rf"""(?<!\S)(?!-|(?:{_TAKES_A_DASH})[ ])(\S+?)
    (?: (?:---?|–|[ ](?:-|---?|–)[ ])(?={_OPENS_CLAUSE})
      | (?:(?<=\w\w)|(?<={_HELD}))[ ][-–][ ](?=[^\W\d]{{2}}|[aI][ ])
      | [ ]?—[ ]?(?=[^\W\d]|")
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_TIGHT_COMMA = re.compile(r",(?<=\w,)(?=(?:not|and|but|or|so|because|then|which) )", re.IGNORECASE)
_BEFORE_UNIT = re.compile(r" (?<=\d )(?=(?:%|ms|s|min|h|px|[ap]m|[kmgt]i?b)(?![^\s.,;:!?)]))", re.IGNORECASE)
_RANGE = re.compile(r"(?<=\w)–(?=\w)")
_UNSPACED = f"[{CJK_UNSPACED}]"
_UNSPACED_RUN = re.compile(f"({_UNSPACED}+,?)")
_SPACE_IN_UNSPACED = re.compile(f" (?<={_UNSPACED} )(?={_UNSPACED})")
# "sign-in" and "end-to-end" are English, whereas `docker-compose` is not `docker compose`.
_HYPHENATED_PHRASE = re.compile(
    r"""
      [a-z]+-(?:in|on|up|off|out|(?:to|of|by|and|of-the)-[a-z]+)
    | [a-z]+-(?:lived|running|party|facing|based|driven|specific|level|side|wide|term|written|generated|hosted)
    | (?:read|write|append)-only | (?:force|squash)-(?:push|merge)[a-z]* | (?:well|self|two|three)-[a-z]+
    """,
    re.VERBOSE,
)
_QUOTED_WORD = re.compile(r"""["']?([^\W_](?:[\w'./-]*[^\W_])?)[.,]?["']?""")
# Code names an action or a type, as in `save!`, `vec!` and `ID!`. It does not end in a plural, an adverb or a pronoun.
_EXCLAMATION = re.compile(
    r"""(?<!\S)(
      (?!(?:matches|includes|contains|exists|equals|requires|ensures|succeeds|fails|throws|ends|starts)!)
      [a-z]{2,30}[^\W\dA-Zisua_]s
    | [a-z]{3,30}(?<!p)(?<!on)ly
    | (?:before|after|without|when|while)[ ][a-z]{2,30}ing
    | (?i:(?:mon|tues|wednes|thurs|fri|satur|sun)days?)
    | (?i:them|us|me|you|please|here|there|again|ever|too|either|instead|anymore|at[ ]all|(?:any|every)(?:thing|where))
    )!(?!\S)""",
    re.VERBOSE,
)
_SPEAKS_OF_NAMES = re.compile(
    r"\b(?:call|invok|method|macro|function|bang|assert|unwrap|null|nil|rais|suffix|operator|exclam)", re.IGNORECASE
)
# Not `!` or `?`, which may be part of a name.
_LAST_MARK = re.compile(r"(?<!\?)\.\Z|\.?[,;:]\Z")
# In quotes these are strings, and without them they are not.
_QUOTED_VALUE = re.compile(r"""["'](true|false|null|nil|none|[\d.]*\d)["']""", re.IGNORECASE)
_CASE_MATTERS = re.compile(
    r"""
      [_\\$%=@<>{}\[\]~^+:*] | \w\( | (?<!\w)[-.]\w     # identifiers, expressions, flags, hidden files
    | / | \w\.[^\W\d]                                      # paths and file names
    | \b[a-z]{2,}[A-Z][a-z]                             # camelCase
    | \b\d+[MB]\b  | (?<![A-Za-z])[KMGT]b(?:ps)?\b      # 5M is not 5m, Mb is not MB
    | ^[BD-HJ-Z]$ | ^(?i:ctrl|alt|cmd)-                 # keys
    """,
    re.VERBOSE,
)
_ORDINARY_NAME = re.compile(
    r"""
      [a-z]+\.(?:js|com|org|io) | [a-z]*\.net | c\+\+\d* | http/[\d.]+ | camelcase
    | [a-z]{1,3}/[a-z]{1,3} | read/write | client/server | input/output | pass/fail
    | e\.g | i\.e | [ap]\.m | \d+:\d\d[ap]m
    """,
    re.IGNORECASE | re.VERBOSE,
)

_NEGATED = "do does did is are was were has have had should would could might must need ought"
_PRONOUNS = "it that there here what who he she where how everything everyone nothing nobody something someone"
_CONTRACTIONS = {
    **{verb + ending: f"{verb} not" for verb in _NEGATED.split() for ending in ("n't", "nt")},
    **dict.fromkeys(("can't", "cant", "cannot"), "can not"),
    **dict.fromkeys(("won't", "wont"), "will not"),
    **{f"{word}'s": f"{word} is" for word in _PRONOUNS.split()},
    **{f"{word}'d": f"{word} would" for word in ("i", "we", "you", "they", "it", "that", "there", "he", "she", "who")},
    **{f"{word}s": f"{word} is" for word in ("that", "there", "what")},
    "shan't": "shall not",
    "i'm": "i am",
    "let's": "let us",
}
_ENDINGS = {"re": "are", "ve": "have", "ll": "will"}
_TICK_AS_APOSTROPHE = re.compile(r"^[^`]*\w`(?:t|s|re|ve|ll)\b[^`]*$")
# What these endings stand for shows only in the next word.
_BY_NEXT_WORD = [
    (re.compile(r"(?<=\w)'s(?= (?:(?:not|never|always|already) )?(?:been|got|had) )", re.IGNORECASE), " has"),
    (re.compile(r"(?<=\w)'d(?= (?:(?:not|never|always|already) )?(?:been|better) )", re.IGNORECASE), " had"),
    (re.compile(r"(?<=\w)(?<!\blet)'s(?= (?:not|never|always|a|an|the|in|on|at|too|still) )", re.IGNORECASE), " is"),
]
# "No, use tabs" is not "No use tabs".
_NEGATION = re.compile(r"(?:\b(?:no|not|never)|[不别別没沒否])$")


def fold(text: str) -> str:
    """Return `text` without the case, spacing, contractions and punctuation that carry no meaning."""
    lines = normalised("NFC", text).removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    text = "\n".join(line.rstrip() for line in lines).strip("\n")
    prose, code = _code_apart(text)
    may_be_laid_out = "\n" in prose and any(mark in prose for mark in ("\n ", "\n\t", ": "))
    if may_be_laid_out and _LAID_OUT.search(prose.replace(_HELD, "code")):
        return text
    pieces, words = iter(code), _fold_words(_respelled(prose))
    if words and words[-1] == ",":
        words.pop()
    folded = " ".join(words)
    return folded if folded.isascii() else _SPACE_IN_UNSPACED.sub("", re.sub(_HELD, lambda _: next(pieces), folded))


def _code_apart(text: str) -> tuple[str, list[str]]:
    """The text with the stand-in for each piece of code, and those pieces. The stand-in itself counts as code."""
    prose, code, done = [], [], 0
    for part in markdown.parts(text) if "`" in text or "~~~" in text else ():
        if part.kind in ("fence", "code", "unread"):
            source = text[part.start : part.stop].removesuffix("\n")
            prose.append(text[done : part.start])
            code += [_HELD] * prose[-1].count(_HELD) + [source.strip("`") if part.kind == "code" else source]
            done = part.start + len(source)
    return _HELD.join([*prose, text[done:]]), code + [_HELD] * text.count(_HELD, done)


def fingerprint(text: str) -> str:
    return hashlib.sha256(fold(text).encode()).hexdigest()[:32]


def expand_contraction(word: str) -> str:
    word = word.replace("’", "'")
    stem, _, ending = word.lower().rpartition("'")
    if stem.isalpha() and ending in _ENDINGS:
        return f"{stem} {_ENDINGS[ending]}"
    return _CONTRACTIONS.get(word.lower(), word)


def _respelled(prose: str) -> str:
    """On one line, with one spelling for the marks that take more than a word to recognise."""
    prose = (prose if prose.isascii() else prose.translate(_SAME_CHARACTER)).lstrip()
    if "* " in prose or not prose.isascii():
        prose = _BULLET.sub("- ", prose)
    if "\n" not in prose:
        prose = re.sub(r"^- +(?=[^\W\d_])", "", prose)
    prose = " ".join(prose.split())
    if "`" in prose and _TICK_AS_APOSTROPHE.match(prose):
        prose = prose.replace("`", "'")
    if wrapped := _WRAPPED.fullmatch(prose):
        prose = wrapped[2]
    if "*" in prose or "_" in prose:
        prose = _STRESSED.sub(r"\2", _BOLD.sub(r"\1", prose))
    if "(" in prose:
        prose = _ASIDE.sub(r"\1", prose)
    if "!" in prose and not _SPEAKS_OF_NAMES.search(prose):
        prose = _EXCLAMATION.sub(r"\1.", prose)
    if any(mark in prose for mark in ("--", " - ", "–", "—")):
        prose = _RANGE.sub("-", _DASH.sub(r"\1, ", prose))
    for pattern, verb in _BY_NEXT_WORD if "'" in prose else ():
        prose = pattern.sub(verb, prose)
    return _BEFORE_UNIT.sub("", _TIGHT_COMMA.sub(", ", prose))


def _fold_words(prose: str) -> list[str]:
    tokens = (prose if prose.isascii() else _UNSPACED_RUN.sub(r" \1 ", prose)).split()
    words = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if token.isascii() and token.isalnum() and token.islower():  # most are, and little below applies to them
            words.append(_CONTRACTIONS.get(token, token))
            continue
        bare = _without_punctuation(token, following)
        if not bare:
            continue
        if _ORDINARY_NAME.fullmatch(bare) or not _CASE_MATTERS.search(bare):
            bare = expand_contraction(bare.lower())
        words.append(bare.replace("-", " ") if _HYPHENATED_PHRASE.fullmatch(bare) else bare)
        if token[-1] in ".,;:!" and _NEGATION.search(bare[-6:]):
            words.append(",")
    return words


def _ends_in_code(token: str, following: str) -> bool:
    """Whether a last mark may be code, as in `args...`, `cp src/. dist`, `dry_run:` or a statement's `;`."""
    if token.endswith(("..", "/.")):
        return token.endswith("..") or following[:1].islower()
    if token.endswith((":", ";")) and not token.startswith(_HELD):
        return not following or (token[-1] == ":" and bool(_CASE_MATTERS.search(token[:-1])))
    return False


def _without_punctuation(token: str, following: str) -> str:
    if token.isalnum():
        return token
    if token == ",":
        return ""
    if _ends_in_code(token, following):
        return token
    bare = token.rstrip(".,;:!") if token.startswith(_HELD) else _LAST_MARK.sub("", token)
    if not bare or not (bare[-1].isalnum() or bare[-1] in "\"')]+#%"):
        # `git add .` and `go test ./...` need their dots; one more after a slash only ends the sentence.
        return bare if bare.endswith(("/", "!", "?")) else token.removesuffix(",")
    if value := _QUOTED_VALUE.fullmatch(bare):
        return f'"{value[1]}"'
    quoted = _QUOTED_WORD.fullmatch(bare)
    return quoted[1] if quoted else bare
