"""Signs that their writer meant a note or a row for nobody else. One that cannot be read for certain counts."""

import re
from collections.abc import Mapping
from typing import Any

from kenning.documents import frontmatter
from kenning.documents.reading import ReadError, load_yaml
from kenning.text import markdown
from kenning.text.characters import normalised
from kenning.text.line_ends import plain_lines

_FLAGS = "private|is[-_ ]?private|confidential|sensitive|personal"
_LEVELS = "visibility|privacy|access|audience|scope|sharing|classification|tags?"
_FLAG_KEY = re.compile(_FLAGS)
_LEVEL_KEY = re.compile(_LEVELS)
_CLOSED = frozenset({"private", "confidential", "only me", "true", "yes"})
_NO = frozenset({"false", "no", "n", "0", "off", "falsch", "nein", "faux", "non", "falso", "none", "null", "-", ""})
_NESTED = ("metadata", "meta", "details", "attributes", "properties", "extra", "params", "kenning")

_WORD = re.compile("private|confidential|sensitive|personal|privacy|only me")
_RULE = re.compile(r"#? ?(?:[-–—+;]{3,}|[–—]|\.\.\.) ?(?:yaml|toml|json)?")
_LOOSE_FLAG = re.compile(rf"(?:^|[\s{{,\"'#])(?:{_FLAGS})[\"']? {{0,9}}[:=](?P<value>[^,}}#\n]{{0,40}})")
_CLOSED_WORD = "(?:private|confidential|only me)"
_LOOSE_LEVEL = re.compile(
    rf"\b(?:{_LEVELS})\W{{1,12}}(?:[^\n:]{{0,200}}\W)?{_CLOSED_WORD}\b|^\W{{0,12}}{_CLOSED_WORD}\W{{0,3}}$"
    r"|\bprivacy\W{1,12}(?:true|yes)\b",
    re.MULTILINE,
)
_STATED = re.compile(
    rf"^\W{{0,12}}(?:(?:{_FLAGS})\W{{0,3}}[:=]\W{{0,9}}(?:true|yes)"
    r"|(?:visibility|privacy)\W{0,3}[:=]\W{0,9}private)\W{0,9}$|<private>",
    re.MULTILINE,
)
_PATH = re.compile(r"(?:^|/)_?private/|\.(?:local|private)\.\w+$", re.IGNORECASE)


def in_values(values: Mapping[str, Any]) -> bool:
    """In a row's fields or a note's properties. A flag counts unless it plainly says no."""
    for name, value in values.items():
        key = _plain(name)
        if _FLAG_KEY.fullmatch(key) and _plain(value) not in _NO:
            return True
        if _LEVEL_KEY.fullmatch(key):
            words = value if isinstance(value, list) else re.split(r"[|;,]", str(value))
            if _CLOSED & set(map(_plain, words)) - (set() if key == "privacy" else {"true", "yes"}):
                return True
        if key in _NESTED and isinstance(value, dict) and in_values(value):
            return True
    return False


def in_text(text: str) -> bool:
    """In any block of properties at the top of a file, valid or not, or on a line of its own outside code."""
    plain = plain_lines(normalised("NFKC", text).casefold().replace("\ufeff", ""))
    if not _WORD.search(plain):
        return False
    blocks = list(filter(_WORD.search, _leading_blocks(plain)))
    in_block = _in_block if sum(map(len, blocks)) <= frontmatter.MAX_LENGTH else _in_unparsed
    return any(map(in_block, blocks)) or bool(_STATED.search(markdown.without_code(plain)))


def in_path(file: str) -> bool:
    return bool(_PATH.search(file))


def refuse(text: str) -> None:
    """For the ways in that lead only to a shared place."""
    if in_text(text):
        raise ReadError("it is marked private, and everyone in the brain would read it; remove the mark to share it")


def _plain(value: object) -> str:
    return normalised("NFKC", str(value)).casefold().strip(" \t\"'#.")


def _leading_blocks(text: str) -> list[str]:
    """Tools add a second block without merging it, and people leave one open or put a title above it."""
    blocks: list[list[str]] = []
    is_open = False
    for line in text.split("\n"):
        if _RULE.fullmatch(line.strip()):
            is_open = not is_open
            blocks.append([])
        elif is_open:
            blocks[-1].append(line)
        elif line.strip() and not line.startswith(("#", "<!--")):
            if not blocks or not re.match(r"[\w-]{1,40}:", line):
                break
            blocks[-1].append(line)
    return ["\n".join(block) for block in blocks if block]


def _in_block(block: str) -> bool:
    try:
        values = load_yaml(block)
    except ReadError:
        values = None
    if isinstance(values, dict):
        # `private:` with nothing after it says neither yes nor no.
        return in_values({key: "?" if value is None else value for key, value in values.items()})
    return _in_unparsed(block)


def _in_unparsed(block: str) -> bool:
    said = (_plain(found["value"]) or "?" for found in _LOOSE_FLAG.finditer(block))
    return any(value not in _NO for value in said) or bool(_LOOSE_LEVEL.search(block))
