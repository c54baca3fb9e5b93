"""Printing. Stored text is never read as markup or as terminal codes, and a pipe gets plain lines."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from engram_core.text.strings import one_line, plain_lines
from engram_core.views.as_json import json_value

if TYPE_CHECKING:
    from rich.console import Console

Progress = Callable[[int, int | None], object]  # how much is done, and of how much


def _terminal(stderr: bool = False) -> "Console | None":
    """None for a pipe, which is spared the time that importing rich takes."""
    if not ((sys.stderr if stderr else sys.stdout).isatty() or os.environ.get("FORCE_COLOR")):
        return None
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def _print(*styled: tuple[str, str], stderr: bool = False) -> None:
    if console := _terminal(stderr):
        from rich.text import Text

        console.print(Text.assemble(*styled), soft_wrap=True)
    else:
        click.echo("".join(text for text, _ in styled), err=stderr)


def say(text: str = "", style: str = "", label: str = "") -> None:
    """One line. The style is the label's where there is one."""
    _print((label, style), (one_line(text), "" if label else style))


def remark(text: str) -> None:
    """For the person, beside the output."""
    _print((one_line(text), "dim"), stderr=True)


def fields(rows: Iterable[tuple[str, str]]) -> None:
    shown = [(label, text) for label, text in rows if text]
    width = max(len(label) for label, _ in shown) + 2
    for label, text in shown:
        say(text, "bold", label.ljust(width))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The last column takes the room that is left."""
    console, cells = _terminal(), [[one_line(str(cell)) for cell in row] for row in rows]
    if not console:
        click.echo("\n".join("\t".join(row) for row in [headers, *cells]))
        return
    from rich.table import Column, Table
    from rich.text import Text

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
    """`value` may be, or hold, a use case's result."""
    click.echo(json.dumps(value, indent=2, ensure_ascii=False, default=json_value))


def print_json_line(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, default=json_value))


@contextmanager
def progress(description: str) -> Iterator[Progress]:
    if not (console := _terminal(stderr=True)):
        yield lambda done, total: None
        return
    from rich import progress as bars

    columns = (bars.SpinnerColumn(), description, bars.BarColumn(), bars.MofNCompleteColumn())
    with bars.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def paragraph(text: str, style: str = "") -> None:
    """With its line breaks and indents."""
    _print((plain_lines(text), style))


def width() -> int:
    return console.width if (console := _terminal()) else 0
