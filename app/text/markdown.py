"""What a Markdown text holds and where, read from the tokens that its page is rendered from.

Places are offsets into the text as it was given, whatever its line ends, so that a part can be replaced alone.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from markdown_it.token import Token

from kenning.text.markdown_parser import Parse, destination

_LINE_END = re.compile(r"\r\n?|\n")
_CAN_HOLD_PARTS = re.compile(r"[`\[\t|]|~~~|    ")
_CAN_HAVE_OUTLINE = re.compile(r"```|~~~|#[ \t]|[\r\n] {0,3}(?:=|-(?![ \t]\S))")
_LABEL = re.compile(r"(?<!\\)\[(?:\\.|[^\[\]\\])*+\]:[ \t]*+(?:(?:\r\n?|\n)[ \t>]*+)?", re.DOTALL)
_CELL_PIECE = re.compile(r"[^|]+|\|")
_LINE_PIECE = re.compile(r"[^\n \t][^\n]*")

Kind = Literal["fence", "indented", "code", "link", "image", "wiki", "definition", "surplus", "unread"]
"""`code` is a span in backticks, `surplus` a row's cells beyond its table's columns, `unread` too hard to parse."""

CODE: tuple[Kind, ...] = ("fence", "indented", "code")
_BLOCKS: dict[str, Kind] = {"fence": "fence", "code_block": "indented", "unread": "unread"}
_INLINES: dict[str, Kind] = {"code_inline": "code", "link_open": "link", "image": "image", "wiki": "wiki"}


@dataclass(frozen=True)
class Part:
    kind: Kind
    start: int
    stop: int
    text: str = ""  # the code itself, or a link's label
    note: str = ""  # a fence's info string, or a link's title
    target: str = ""  # what a link names, with its escapes undone
    target_span: tuple[int, int] | None = None  # None for a link whose target stands in a definition


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    start: int
    stop: int


def blocks(text: str) -> list[Token]:
    """The block tokens alone. Their `map` counts the lines of `line_starts`."""
    return Parse(text).tokens


def tokens(text: str) -> list[Token]:
    """Every token, for rendering. A row's surplus cells are a `surplus` token at the end of its last cell."""
    parse = Parse(text)
    for _ in _walk(text, parse, lambda content: True):
        pass
    return parse.tokens


def line_starts(text: str) -> list[int]:
    """Where each line begins, and then where the text ends."""
    return [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]


@lru_cache(maxsize=8)
def parts(text: str) -> tuple[Part, ...]:
    """Code, links and what a renderer drops, in the order in which they start. A link may have others inside it."""
    if not _CAN_HOLD_PARTS.search(text):
        return ()
    return tuple(_walk(text, Parse(text), lambda content: "`" in content or "[" in content))


def fences(text: str) -> list[Part]:
    """The fenced code, at any depth. Each covers whole lines, with the end of the last."""
    has_marks = "```" in text or "~~~" in text
    return [each for each in outline(text) if isinstance(each, Part)] if has_marks else []


def headings(text: str) -> list[Heading]:
    """Those outside quotations and lists. Each covers whole lines, with the end of the last."""
    return [each for each in outline(text) if isinstance(each, Heading)]


@lru_cache(maxsize=64)  # a search cuts the same notes again and again
def outline(text: str) -> tuple[Heading | Part, ...]:
    """Headings and fences, in order."""
    if not _CAN_HAVE_OUTLINE.search(text):
        return ()
    starts = line_starts(text)
    found: list[Heading | Part] = []
    every = blocks(text)
    for index, token in enumerate(every):
        if token.type == "fence":
            found.append(_block(token, starts))
        elif token.type == "heading_open" and token.level == 0 and token.map:
            found.append(Heading(int(token.tag[1]), every[index + 1].content, *(starts[line] for line in token.map)))
    return tuple(found)


def title(text: str) -> str:
    """The first heading that is written with one `#`, or nothing."""
    if "# " not in text:
        return ""
    # Nothing that follows can change a heading on the first line, where most are.
    opening = text.partition("\n")[0]
    for source in (opening, text) if opening.startswith("# ") else (text,):
        for heading in headings(source):
            if heading.level == 1 and heading.text and source.startswith("#", heading.start):
                return heading.text
    return ""


def without_fences(text: str) -> str:
    """The text with an empty line in the place of each fence."""
    edges = [0, *(edge for fence in fences(text) for edge in (fence.start, fence.stop)), len(text)]
    return "\n".join(text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True))


def without_code(text: str) -> str:
    """The text with its code blanked out, every other character and every line end in its place."""
    return _blanked(text, CODE)


def without_links(text: str) -> str:
    """The same for links, with their labels."""
    return _blanked(text, ("link",))


def _blanked(text: str, kinds: tuple[Kind, ...]) -> str:
    kept, done = [], 0
    for part in parts(text):
        if part.kind in kinds and part.start >= done:
            kept += [text[done : part.start], re.sub(r"[^\r\n]", " ", text[part.start : part.stop])]
            done = part.stop
    return "".join(kept) + text[done:]


def _block(token: Token, starts: list[int]) -> Part:
    first, last = token.map or (0, 0)
    return Part(_BLOCKS[token.type], starts[first], starts[last], token.content, token.info.strip())


def _walk(text: str, parse: Parse, is_wanted: Callable[[str], bool]) -> Iterator[Part]:
    text, starts, cursor = text.replace("\0", "\ufffd"), line_starts(text), 0
    inline = Token("inline", "", 0)
    for before, token in pairwise([inline, *parse.tokens]):
        first, last = token.map or (0, 0)
        if token.type in _BLOCKS:
            yield _block(token, starts)
        elif token.type == "definition" and (label := _LABEL.search(text, starts[first])):
            span, meta = destination(text, label.end()), token.meta
            yield Part("definition", label.start(), starts[last], meta["label"], meta["title"], meta["url"], span)
        elif token.type == "inline":
            inline, in_cell, wanted = token, before.type in ("th_open", "td_open"), is_wanted(token.content)
            if in_cell or wanted:
                places = _Places(text, token.content, max(cursor, starts[first]), in_cell)
                cursor = places.stop
            if wanted:
                yield from _inline_parts(parse.read_inline(token), places)
        elif token.type == "tr_close" and before.type == "td_close" and inline.map:
            rest = text[cursor : starts[inline.map[1]]]
            if surplus := rest.strip().strip("| \t"):
                start = cursor + rest.index(surplus)
                inline.children = [*(inline.children or []), Token("surplus", "", 0, content=surplus)]
                yield Part("surplus", start, start + len(surplus), surplus)


class _Places:
    """Finds an inline token's content in the text, from which the marks of its lists, quotations and cells were cut."""

    def __init__(self, text: str, content: str, start: int, in_cell: bool) -> None:
        self._in_content, self._in_text, self.stop = [0], [start], start
        for piece in (_CELL_PIECE if in_cell else _LINE_PIECE).finditer(content):
            found = max(text.find(piece[0], self.stop), self.stop)
            self._in_content.append(piece.start())
            self._in_text.append(found)
            self.stop = found + len(piece[0])
        self.start = self._of(0)

    def span(self, start: int, stop: int) -> tuple[int, int]:
        return self._of(start), self._of(stop - 1) + 1 if stop > start else self._of(start)

    def _of(self, offset: int) -> int:
        piece = bisect_right(self._in_content, offset) - 1
        return self._in_text[piece] + offset - self._in_content[piece]


def _inline_parts(children: list[Token], places: _Places) -> Iterator[Part]:
    for child in children:
        meta = child.meta
        if child.type == "unread":
            yield Part("unread", places.start, places.stop, child.content)
        elif "span" in meta:
            yield Part(
                _INLINES[child.type],
                *places.span(*meta["span"]),
                text=meta.get("label", child.content),
                note=str(child.attrs.get("title", "")),
                target=meta.get("name") or str(child.attrs.get("href") or child.attrs.get("src") or ""),
                target_span=places.span(*meta["destination"]) if "destination" in meta else None,
            )
