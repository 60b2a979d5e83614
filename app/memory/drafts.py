"""What a client may write, and the checks that every write passes."""

import hashlib
import json
import re
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated, Any

from cachetools import LRUCache, cached
from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from kenning.client import secrets
from kenning.errors import BadValue, Invalid, Phrase
from kenning.fields import AnyCase, Line, Name, Note, ProjectKey, Time, one_line
from kenning.memory import citations, moments, triggers
from kenning.memory.citations import MAX_CITATIONS, ProjectCitation
from kenning.stamps import SeenField
from kenning.store.records import Category, Content, Kind, Scope
from kenning.text import folding
from kenning.text.characters import normalised
from kenning.text.line_ends import plain_lines

MAX_TEXT: dict[Kind, int] = {"engram": 10_000, "lesson": 10_000, "neuron": 200_000}
MAX_DETAILS = 64_000
MAX_DETAILS_DEPTH = 16
NEURON_SUFFIXES = (".md", ".yml", ".yaml")

_REMEMBERED = 10_000  # texts; a batch has 500, each with its title, tags and details


def _tags(tags: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (one_line(tag) for tag in tags))))


def _details(details: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [details]
    for _ in range(MAX_DETAILS_DEPTH + 1):
        containers = [
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        ]
        level = [child for children in containers for child in children]
    if level:
        raise BadValue("%(field)s may be nested %(most)s deep at most.", most=MAX_DETAILS_DEPTH)
    if len(json.dumps(details, ensure_ascii=False, allow_nan=False)) > MAX_DETAILS:
        raise BadValue("%(field)s may have %(limit)s characters at most.", limit=f"{MAX_DETAILS:,}")
    return details


def neuron_path(path: str) -> str:
    """Relative, with forward slashes and a suffix, so that it can also be a file in any repository."""
    parts = [part.strip() for part in normalised("NFC", path).replace("\\", "/").split("/")]
    parts = [part for part in parts if part not in ("", ".")]
    if not parts or any(part.lower() in ("..", ".git") for part in parts) or re.search(r"[\x00-\x1f\x7f]", path):
        raise BadValue("%(field)s must be a relative path such as %(example)s.", example="deploy/rollback.md")
    joined = "/".join(parts)
    return joined if joined.lower().endswith(NEURON_SUFFIXES) else joined + ".md"


Text = Annotated[str, StringConstraints(max_length=MAX_TEXT["neuron"])]
Tags = Annotated[list[Annotated[str, StringConstraints(max_length=100)]], Field(max_length=64), AfterValidator(_tags)]
NeuronPath = Annotated[str, StringConstraints(max_length=400), AfterValidator(neuron_path)]


class Edit(BaseModel):
    """Changes to a memory's content. A field that is left out stays as it is."""

    text: Text | None = Field(default=None, description="At most 10,000 characters, or 200,000 for a neuron.")
    title: Line | None = None
    tags: Tags | None = None
    category: Annotated[Category, AnyCase] | None = None
    expires_at: Time | None = Field(default=None, description="When it stops being served. Null removes the date.")
    details: Annotated[dict[str, Any], AfterValidator(_details)] | None = Field(
        default=None, description="Further facts that are reviewed and kept with the revision, such as frontmatter."
    )

    citations: list[ProjectCitation] | None = Field(
        default=None,
        max_length=MAX_CITATIONS,
        description="The code that it rests on, as `kenning learn --cite` sends.",
    )
    paths: list[str] | None = Field(
        default=None, description="For a lesson: globs of files whose editing brings it up."
    )
    commands: list[str] | None = Field(default=None, description="For a lesson: commands whose running brings it up.")
    blocking: bool | None = Field(default=None, description="For a lesson: deny those actions, with it as the reason.")
    arrives_with: moments.Moments | None = Field(
        default=None, description="For an engram or a neuron: the only actions that bring it up. Null goes by its text."
    )

    def applied_to(self, content: Content) -> Content:
        nullable = {"category", "expires_at", "arrives_with"} & self.model_fields_set
        changes = {
            name: value for name in Edit.model_fields if (value := getattr(self, name)) is not None or name in nullable
        }
        if self.tags is not None:
            changes["tags"] = tuple(self.tags)
        if (cited := changes.pop("citations", None)) is not None:
            changes["details"] = citations.with_citations(changes.get("details", content.details), cited)
        if "arrives_with" in changes:
            changes["details"] = moments.with_moments(
                changes.get("details", content.details), changes.pop("arrives_with")
            )
        if given := {name: changes.pop(name) for name in triggers.FIELDS if name in changes}:
            changes["details"] = changes.get("details", content.details) | given
        return replace(content, **changes)


class Draft(Edit):
    """A new memory, or a new revision of one."""

    kind: Annotated[Kind, AnyCase] = "engram"
    scope: Annotated[Scope, AnyCase] = "project"
    project: ProjectKey | None = None
    brain: Name | None = Field(default=None, description="For brain scope, if it is not the project's brain.")
    path: NeuronPath | None = Field(default=None, description="A neuron's path. An existing one gets a revision.")
    revises: Name | None = Field(default=None, description="The id of the memory that this is a new revision of.")
    supersedes: Name | None = Field(default=None, description="The id of a memory that this replaces once approved.")
    seen: SeenField = None
    why: Note = Field(default="", description="For the reviewer.")
    learned_in: list[Annotated[str, StringConstraints(max_length=400)]] = Field(
        default=[], max_length=10, description="Files, or folders ending in /, whose owners should get its card too."
    )
    agent: Name | None = None
    session: Name | None = None
    pinned: bool = Field(default=False, description="Takes effect only in a write that is approved at once.")
    hold: bool = Field(default=False, description="Leave it as a proposal, even if the writer may approve it.")
    created_at: Time | None = Field(default=None, description="For a memory that comes from elsewhere.")


def read_ahead(text: str | None) -> None:
    """Folds a text and scans it for secrets. Call it before the write transaction, which then finds the results."""
    if text and len(text) <= MAX_TEXT["neuron"]:
        for stored in {plain := plain_lines(text).rstrip(), plain.lstrip()}:
            fingerprint(stored)
            _first_secret(stored)


def _digest(text: str) -> bytes:
    """What is remembered of a text is found by this, so that no text or secret stays in memory."""
    return hashlib.sha256(text.rstrip().encode(errors="surrogatepass")).digest()


@cached(LRUCache(_REMEMBERED), key=_digest, lock=threading.Lock())
def fingerprint(text: str) -> str:
    return folding.fingerprint(text)


@cached(LRUCache(_REMEMBERED), key=_digest, lock=threading.Lock())
def _first_secret(text: str) -> secrets.Finding | None:
    return next(iter(secrets.find(text.rstrip())), None)


def path_for(draft: Draft) -> str | None:
    if draft.kind == "lesson" and draft.arrives_with:
        raise Invalid("A lesson has its own paths and commands instead.", field="arrives_with")
    if draft.kind != "lesson" and (draft.paths or draft.commands or draft.blocking):
        raise Invalid("Only a lesson has paths or commands.", field="kind")
    if draft.kind != "neuron":
        if draft.path:
            raise Invalid("Only a neuron has a path.", field="path")
        return None
    if draft.path:
        return draft.path
    if slug := "-".join(re.findall(r"\w+", (draft.title or _heading(draft.text or "")).lower()))[:80]:
        return neuron_path(slug)
    raise Invalid("A neuron needs a path, or a title to make one from.", field="path")


def checked(kind: Kind, path: str | None, content: Content) -> Content:
    """The content as it is stored."""
    text = plain_lines(content.text)
    if not text.strip():
        raise Invalid("%(field)s must not be empty.", field="text")
    if "\0" in text:
        raise Invalid("%(field)s holds a NUL character, so it is probably not text.", field="text")
    if len(text) > MAX_TEXT[kind]:
        raise Invalid(
            "%(field)s may have %(most)s characters at most. Make a longer text a neuron.",
            field="text",
            most=f"{MAX_TEXT[kind]:,}",
        )
    if kind != "neuron":
        text = text.strip()
    details = moments.checked(kind, triggers.checked(content.details) if kind == "lesson" else content.details)
    content = replace(content, text=text, title=content.title or _title(kind, path, text), details=details)
    citations.check(content)
    refuse_secrets(
        text=content.text,
        path=path,
        title=content.title,
        tags="\n".join(content.tags),
        details="\n".join(_lines(content.details)),
    )
    return content


def edited(kind: Kind, path: str | None, content: Content, edit: Edit) -> Content:
    """The content as it is stored after an edit. A title that was made from the text follows the text."""
    if content.title and content.title == _title(kind, path, content.text):
        content = replace(content, title="")
    return checked(kind, path, edit.applied_to(content))


def refuse_secrets(**fields: str | None) -> None:
    for name, value in fields.items():
        if value and (found := _first_secret(value)):
            line = value.count("\n", 0, found.start) + 1
            where = Phrase("%(field)s", field=name)
            if line > 1 and name == "text":
                where = Phrase("%(field)s (line %(line)s)", field=name, line=line)
            raise Invalid(
                "%(where)s holds what looks like a secret (%(kind)s). Use a placeholder.",
                "secret",
                field=name,
                where=where,
                kind=found.kind,
            )


def _lines(value: Any, key: str = "") -> Iterator[str]:
    """Each value beside its key, because some secrets are known only by their name."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield name
            yield from _lines(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, key)
    else:
        yield f"{key}: {value}"


def _heading(text: str) -> str:
    first = text.lstrip("\ufeff \r\n").partition("\n")[0]
    return one_line(first[2:])[:300] if first.startswith("# ") else ""


def _title(kind: Kind, path: str | None, text: str) -> str:
    if kind == "neuron":
        return _heading(text) or PurePosixPath(path or "").stem
    if kind == "lesson":
        sentence = one_line(re.split(r"[.!?。]\s|\n", text[:200], maxsplit=1)[0]).rstrip(".")
        return sentence if len(sentence) <= 80 else sentence[:80].rpartition(" ")[0] + "…"
    return ""
