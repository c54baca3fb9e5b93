"""A memory's phrases, and how far from its source each one is still that memory's own.

A quote is only evidence, and an earlier text was given up, so another project may well say the same for
its own reasons. Anybody may run a command.
"""

from enum import IntEnum

from engram_core.model.memory import Change
from engram_core.model.own_words import GAP, is_long, is_telling, letters_of_phrase
from engram_core.text.regexes import regex

_PROGRAMS = """
    ansible apt aws az bash bazel brew bun bundle cargo cat cd cmake composer cp curl deno docker dotnet
    gcloud gh git go gradle helm java just kubectl ls make mise mix mkdir mvn mysql node npm npx nvm php pip
    pnpm podman poetry psql pytest python python3 rails rake rm ruby ruff rustup sh ssh swift systemctl
    flutter terraform tox uv uvx yarn
"""
_LEAD_IN = regex(r"^(?:(?:[Rr]un|sudo|\$|[A-Z_]+=\S*) )+")
_PROGRAM_NAME = regex(r"[a-z.~/][\w./~-]*")
_SHELL_SYNTAX = regex(r"^\.?/| --?[a-zA-Z]| && | \| ")
_QUOTED = regex(r"\"[^\"]*\"|'[^']*'")
_PROSE = regex(r" (?:the|a|an|is|are|was|must|should|never|always|because|when|before|after|we|our|only) ")


class Extent(IntEnum):
    """How far a phrase is cut, and how far from the memory a text stands. Each includes those before it."""

    SOURCE = 0  # the sessions that the memory was drawn from
    PROJECT = 1  # its project, and those of its source
    EVERYWHERE = 2


Phrases = dict[str, Extent]


def phrases_of(history: list[Change]) -> Phrases:
    """Returns every text and quote that a memory has had."""
    in_order = sorted(history, key=lambda change: change.clock)
    rewordings = [
        each for each in in_order if "text" in each.fields and each.fields.get("state") != "forgotten"
    ]
    # Another device's last text may have come without its words.
    last_texts = [change.fields["text"] for change in rewordings if change.clock == rewordings[-1].clock]
    projects = [change.fields["project"] for change in in_order if "project" in change.fields]
    is_global = projects[-1:] == [""]
    phrases = {quote: _extent_of_quote(quote) for quote in _values_of("quote", in_order)}
    for text in _values_of("text", in_order):
        phrases[text] = _extent_of_text(text, is_global, is_last=text in last_texts)
    return phrases


def with_quotes(phrases: Phrases, quotes: set[str]) -> Phrases:
    return {quote: _extent_of_quote(quote) for quote in quotes} | phrases


def _values_of(name: str, history: list[Change]) -> list[str]:
    """Leaves out a value of which an earlier forget has left no words."""
    values = [change.fields.get(name, "") for change in history]
    return [value for value in values if letters_of_phrase(value.replace(GAP, ""))]


def _extent_of_quote(quote: str) -> Extent:
    if is_telling(quote) and not is_command(quote):
        return Extent.PROJECT
    return Extent.SOURCE


def _extent_of_text(text: str, is_global: bool, is_last: bool) -> Extent:
    if not is_telling(text):
        return Extent.SOURCE
    if is_command(text):
        return Extent.PROJECT
    if is_last or is_global or is_long(text):
        return Extent.EVERYWHERE
    return Extent.PROJECT


def is_command(text: str) -> bool:
    """Whether the text is a command line, and no sentence about one."""
    line = _LEAD_IN.sub("", text.replace("`", "").strip())
    program = line.partition(" ")[0]
    if not _PROGRAM_NAME.fullmatch(program) or _PROSE.search(_QUOTED.sub("", line)):
        return False
    return program in _PROGRAMS.split() or bool(_SHELL_SYNTAX.search(line))
