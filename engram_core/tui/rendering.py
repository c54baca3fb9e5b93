"""Entries and their details as the browser shows them. Stored text is never read as markup."""

from collections.abc import Iterable

from rich.console import Group
from rich.table import Table
from rich.text import Text

from engram_core.app.entries import Entry
from engram_core.app.show import Details
from engram_core.text import moments
from engram_core.text.strings import clip, one_line, plain_lines
from engram_core.views.details import lines
from engram_core.views.entries import snippet

_LONGEST_SHOWN = 10_000
_SNIPPET = 120


def row(entry: Entry) -> Text:
    day_without_century = moments.day(entry.timestamp)[2:]
    kind = "turn" if entry.kind == "conversation" else entry.kind
    return Text.assemble(
        (f"{day_without_century} ", "dim"),
        (f"{kind:<10}", "cyan"),
        ("*" if entry.pinned else " ", "yellow"),
        snippet(entry, _SNIPPET),
    )


def tab_bar(names: Iterable[str], current: str) -> Text:
    return Text().join(Text(f" {name} ", "reverse" if name == current else "") for name in names)


def details_pane(details: Details) -> Group:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for line in lines(details):
        grid.add_row(line.label, Text(one_line(line.text)))
    return Group(Text(plain_lines(clip(details.text, _LONGEST_SHOWN)), "bold"), grid)
