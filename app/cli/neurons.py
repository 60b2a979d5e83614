"""Commands for what is in a brain: neurons, lobes, the glossary and a project's briefing."""

from pathlib import Path
from typing import BinaryIO

import click

from kenning.cli import common, memories, output
from kenning.cli.common import Json, brain_option, brain_path, project_option, server
from kenning.cli.memories import seen_option
from kenning.client import activity
from kenning.client.project import project_key
from kenning.documents import outlines
from kenning.text.line_ends import plain_lines

file_option = click.option(
    "--file", "-f", type=click.File("rb"), help="The file that holds the text; - reads standard input."
)


def text_in(file: BinaryIO) -> str:
    from kenning.documents.reading import ReadError, decode  # slow to load, and few commands need it

    try:
        return plain_lines(decode(file.read()))
    except ReadError as error:
        raise click.ClickException(f"{file.name}: {error}") from error


@click.group()
def neuron() -> None:
    """Read, write, move and deprecate neurons."""


def _read(brain: str, path: str) -> Json:
    return server().call("GET", brain_path(brain, "neuron"), query={"path": path})


@neuron.command()
@click.argument("path")
@brain_option
def show(brain: str, path: str) -> None:
    """Show a neuron and its synapses."""
    found = _read(brain, path)
    output.answer(found, lambda: _show_neuron(found))


def _show_neuron(found: Json) -> None:
    memory = found["memory"]
    facts = [found["path"], memory["id"], memory["status"], *(f"#{tag}" for tag in memory["tags"])]
    output.say("  ".join([*facts, f"stamp {memory['stamp']}"]), dim=True)
    output.say(f"{memory['text'].strip()}\n")
    for arrow, synapses in (("->", found["outgoing"]), ("<-", found["incoming"])):
        for each in synapses:
            state = ", broken" if each["id"] is None else ", deprecated" if each["deprecated"] else ""
            output.say(f"{arrow} {each['file'] or each['target']} ({each['kind']}{state})", dim=True)


@neuron.command()
@click.argument("path")
@click.argument("text", required=False)
@file_option
@click.option("--why", default="", help="A note for the reviewer.")
@seen_option
@brain_option
def write(brain: str, path: str, text: str | None, file: BinaryIO | None, why: str, seen: str | None) -> None:
    """Write a Markdown or YAML neuron, with or without frontmatter."""
    if (text is None) == (file is None):
        raise click.UsageError("Give the text, or --file.")
    _put(brain, path, text_in(file) if file else text or "", seen, why)


def _put(brain: str, path: str, text: str, seen: str | None, why: str = "") -> None:
    written = server().call("PUT", brain_path(brain, "neuron"), {"path": path, "text": text, "why": why, "seen": seen})
    output.answer(written, lambda: common.show_written(written))


@neuron.command()
@click.argument("kind", type=common.choice(*outlines.OUTLINES))
@click.argument("title", default="")
def outline(kind: str, title: str) -> None:
    """Print the headings for a decision, incident, runbook or playbook."""
    text = outlines.outline(kind, title)
    if click.get_current_context().meta.get("kenning.json"):
        output.answer({"text": text}, text)
    else:
        click.echo(text, nl=False)  # also when piped, as it is meant to go into a file


@neuron.command()
@click.argument("path")
@click.argument("to")
@seen_option
@brain_option
def move(brain: str, path: str, to: str, seen: str | None) -> None:
    """Move a neuron or a lobe, and mend the links to it and from it."""
    done = server().call("POST", brain_path(brain, "move"), {"path": path, "to": to, "seen": seen})
    lines = [f"{old} -> {new}" for old, new in done["moved"].items()]
    output.answer(done, "\n".join([*lines, f"Mended links in {output.counted(done['mended'], 'neuron')}."]))


@neuron.command()
@click.argument("path")
@click.option("--replaced-by", metavar="PATH", help="The neuron to read instead.")
@seen_option
@brain_option
def deprecate(brain: str, path: str, replaced_by: str | None, seen: str | None) -> None:
    """Stop serving a neuron. It keeps its place and its links."""
    old = _read(brain, path)["memory"]["id"]
    new = _read(brain, replaced_by)["memory"]["id"] if replaced_by else None
    click.get_current_context().invoke(memories.forget, memory_id=old, replaced_by=new, seen=seen)


@click.command()
@click.argument("path")
@click.argument("description")
@seen_option
@brain_option
def lobe(brain: str, path: str, description: str, seen: str | None) -> None:
    """Create a lobe, or change its description."""
    _put(brain, f"{path.strip('/')}/map.md", description, seen)


@click.command()
@click.argument("term", required=False)
@click.argument("meaning", required=False)
@seen_option
@brain_option
def glossary(brain: str, term: str | None, meaning: str | None, seen: str | None) -> None:
    """List the glossary, look a term up, or define it. An empty meaning removes it."""
    if meaning is not None:
        done = server().call("PUT", brain_path(brain, "glossary"), {"term": term, "definition": meaning, "seen": seen})
        output.answer(done, "The glossary has changed." if done["approved"] else f"{done['id']} waits for review.")
        return
    every = server().call("GET", brain_path(brain, "wake-up"))["glossary"]
    found = [each for each in every if (term or "").casefold() in each["term"].casefold()]
    lines = "\n".join(f"{each['term']}: {each['definition']}" for each in found)
    output.answer({"glossary": found}, lines or "There is no such term.")


@click.command()
@click.argument("section", type=common.choice(*outlines.BRIEFING_SECTIONS), required=False, metavar="[SECTION]")
@click.argument("text", required=False)
@file_option
@seen_option
@project_option
def briefing(
    project: str | None, section: str | None, text: str | None, file: BinaryIO | None, seen: str | None
) -> None:
    """Show this project's briefing, or write one of its eight sections."""
    if file and (text or not section):
        raise click.UsageError("Give a section, and either its text or --file.")
    if section and (text or file):
        path, title = outlines.section_path(section), outlines.section_title(section)
        common.write(
            {
                "kind": "neuron",
                "project": project,
                "path": path,
                "title": title,
                "text": text_in(file) if file else text,
                "seen": seen,
            }
        )
        return
    found = server().call("GET", "/briefing", query={"project": common.needed(project)})
    found["sections"] = [each for each in found["sections"] if section in (None, each["name"])]
    is_here = project == project_key(Path.cwd())
    found["activity"] = activity.describe(Path.cwd(), 10) if is_here and section in (None, "activity") else ""
    output.answer(found, lambda: _show_briefing(found))


def _show_briefing(found: Json) -> None:
    for each in found["sections"]:
        output.say(f"{each['title']} ({each['name']})", bold=True)
        output.say(
            f"{each['memory']['text'] if each['memory'] else 'Not written yet. ' + each['hint']}\n",
            dim=not each["memory"],
        )
    output.say(found["activity"].removeprefix("## "))
