"""Printing. Stored text is never read as markup or as terminal codes, and a pipe gets plain lines."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import click

from engram_core.text.strings import one_line, plain_lines
from engram_core.views.as_json import json_value

if TYPE_CHECKING:
    from rich.console import Console

Progress = Callable[[int, int | None], object]  # given how much is done, and of how much


class _Span(NamedTuple):
    text: str
    style: str = ""


def say(text: str = "", style: str = "", label: str = "") -> None:
    """Prints one line. If it has a label, the style is the label's."""
    if label:
        _print(_Span(label, style), _Span(one_line(text)))
    else:
        _print(_Span(one_line(text), style))


def remark(text: str) -> None:
    """Prints a line for the person on stderr, so that it is no part of the output."""
    _print(_Span(one_line(text), "dim"), stderr=True)


def paragraph(text: str, style: str = "") -> None:
    """Prints a text with its line breaks and indents."""
    _print(_Span(plain_lines(text), style))


def fields(rows: Iterable[tuple[str, str]]) -> None:
    """Prints each text after its label, aligned. It leaves out those whose text is empty."""
    shown = [(label, text) for label, text in rows if text]
    label_width = max(len(label) for label, _ in shown) + 2
    for label, text in shown:
        say(text, "bold", label.ljust(label_width))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """On a terminal the last column takes the room that is left. A pipe gets tabs between the columns."""
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    console = _terminal()
    if console is None:
        click.echo("\n".join("\t".join(row) for row in [headers, *cells]))
        return
    from rich.table import Column, Table
    from rich.text import Text

    first, *middle, last = headers
    grid = Table(
        Column(first, style="cyan", no_wrap=True),
        *[Column(header, no_wrap=True, max_width=24) for header in middle],
        Column(last, overflow="fold"),
        box=None,
        pad_edge=False,
    )
    for row in cells:
        grid.add_row(*[Text(cell) for cell in row])
    console.print(grid)


def print_json(value: object) -> None:
    """`value` may be, or hold, a use case's result."""
    click.echo(json.dumps(value, indent=2, ensure_ascii=False, default=json_value))


def print_json_line(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, default=json_value))


@contextmanager
def progress(description: str) -> Iterator[Progress]:
    """Shows a progress bar on a terminal, and yields the function that moves it."""
    console = _terminal(stderr=True)
    if console is None:
        yield lambda done, total: None
        return
    from rich import progress as bars

    columns = (bars.SpinnerColumn(), description, bars.BarColumn(), bars.MofNCompleteColumn())
    with bars.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def width() -> int:
    """Returns the terminal's width, or 0 for a pipe."""
    console = _terminal()
    return console.width if console else 0


def _print(*spans: _Span, stderr: bool = False) -> None:
    console = _terminal(stderr)
    if console is None:
        click.echo("".join(span.text for span in spans), err=stderr)
        return
    from rich.text import Text

    console.print(Text.assemble(*spans), soft_wrap=True)


def _terminal(stderr: bool = False) -> "Console | None":
    """Returns None for a pipe, which is spared the time that importing rich takes."""
    stream = sys.stderr if stderr else sys.stdout
    if not stream.isatty() and not os.environ.get("FORCE_COLOR"):
        return None
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)
