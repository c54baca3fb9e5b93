"""Printing. Stored text is never read as markup or as terminal codes, and a pipe gets plain lines."""

import json
from collections.abc import Iterable, Sequence

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn
from rich.table import Column, Table
from rich.text import Text

from engram_core.text import one_line, plain_lines


def _console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(text: str = "", style: str = "", label: str = "") -> None:
    """One line. The style is the label's where there is one."""
    line = Text.assemble((label, style), (one_line(text), "" if label else style))
    _console().print(line, soft_wrap=True)


def note(text: str) -> None:
    """For the person, beside the output."""
    _console(stderr=True).print(one_line(text), style="dim", soft_wrap=True)


def fields(rows: Iterable[tuple[str, str]]) -> None:
    shown = [(label, text) for label, text in rows if text]
    width = max(len(label) for label, _ in shown) + 2
    for label, text in shown:
        say(text, "bold", label.ljust(width))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The last column takes the room that is left."""
    console, cells = _console(), [[one_line(str(cell)) for cell in row] for row in rows]
    if not console.is_terminal:
        click.echo("\n".join("\t".join(row) for row in [headers, *cells]))
        return
    first, *middle, last = headers
    grid = Table(
        Column(first, style="cyan", no_wrap=True),
        *(Column(header, no_wrap=True, max_width=24) for header in middle),
        Column(last, overflow="fold"),
        box=None,
        pad_edge=False,
    )
    for row in cells:
        grid.add_row(*map(Text, row))
    console.print(grid)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, ensure_ascii=False))


def print_json_line(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))


def progress_bar() -> Progress:
    console = _console(stderr=True)
    columns = (SpinnerColumn(), TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def paragraph(text: str, style: str = "") -> None:
    """With its line breaks and indents."""
    _console().print(Text(plain_lines(text), style), soft_wrap=True)


def width() -> int:
    console = _console()
    return console.width if console.is_terminal else 0
