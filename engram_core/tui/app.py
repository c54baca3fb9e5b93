"""The browser: projects, a list that follows the search, and the details of one entry.

Only a page of the list is ever loaded, so the size of the store does not matter.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.timer import Timer
from textual.widgets import Footer, Input, OptionList, Static
from textual.widgets.option_list import Option

from engram_core import limits
from engram_core.app import apply
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.memories import details, lookup, undo, write
from engram_core.model.memory import USER
from engram_core.model.plain import Document, Filters
from engram_core.search import find, present
from engram_core.store import indexing, opening, projects
from engram_core.store.connection import Connection, DatabaseError
from engram_core.text import moments
from engram_core.text.strings import clip, one_line, plain_lines
from engram_core.tui import dialogs

_TABS = {
    "All": None,
    "Memories": "memory",
    "Handoffs": "handoff",
    "Sessions": "session",
    "Patterns": "pattern",
}
_PAGE = 100
_TYPING_PAUSE = 0.06
_LONGEST_SHOWN = 10_000


def _key(keys: str, action: str, label: str = "") -> Binding:
    """With priority, each takes effect before the next key is read: a quick "/deploy" must not forget."""
    return Binding(keys, action, label, show=bool(label), priority=True)


class Browser(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "Engram"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "#results"
    BINDINGS: ClassVar[list[BindingType]] = [
        _key("slash", "search", "Search"),
        _key("e", "edit", "Edit"),
        _key("p", "pin", "Pin"),
        _key("d,delete", "forget", "Forget"),
        _key("y,c", "copy", "Copy"),
        _key("u", "undo", "Undo"),
        _key("question_mark", "help", "Keys"),
        _key("q", "quit", "Quit"),
        _key("r", "reload"),
        _key("escape", "escape"),
        _key("enter", "enter"),
        _key("j,down", "move('cursor_down', 'scroll_down')"),
        _key("k,up", "move('cursor_up', 'scroll_up')"),
        _key("g", "move('first', 'scroll_home')"),
        _key("G", "move('last', 'scroll_end')"),
        _key("h,left", "pane(-1)"),
        _key("l,right", "pane(1)"),
        _key("left_square_bracket", "next_tab(-1)"),
        _key("right_square_bracket", "next_tab(1)"),
        *(_key(str(tab + 1), f"tab({tab})") for tab in range(len(_TABS))),
    ]

    def __init__(self, db: Connection, project: str | None) -> None:
        super().__init__()
        self._db, self._project, self._tab, self._most = db, project, 0, _PAGE
        self._found: list[Document] = []
        self._query = ""
        self._pause: Timer | None = None
        self._search = Input(placeholder="/ to search", id="search", max_length=limits.QUERY)
        self._projects, self._results = OptionList(id="projects"), OptionList(id="results")
        self._text = Static()
        self._details = VerticalScroll(self._text, id="details")

    def compose(self) -> ComposeResult:
        yield self._search
        yield Horizontal(self._projects, Vertical(self._results, self._details))
        yield Footer()

    def on_mount(self) -> None:
        db = self._db
        names, hidden = projects.names(db), projects.hidden(db)
        listed = [each for each in dict.fromkeys([*projects.last_active(db), *names]) if each not in hidden]
        self._projects.border_title = "Projects"
        self._projects.add_options(
            [Option("All projects"), *(Option(Text(one_line(names[p])), p) for p in listed)]
        )
        self._project = self._project if self._project in listed else None
        self._projects.highlighted = listed.index(self._project) + 1 if self._project else 0
        self._load()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if len(self.screen_stack) > 1:
            return False
        return self.focused is not self._search or action in ("move", "escape", "enter", "quit")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (EngramError, DatabaseError, OSError) as error:
            cause = (
                str(error)
                if isinstance(error, EngramError)
                else opening.explain(users_folder(), error).message(users_folder().command())
            )
            self.notify(one_line(cause), severity="error", markup=False)

    def _load(self, keep_place: bool = False) -> None:
        current, place, query = self._current(), self._results.highlighted or 0, self._search.value
        self._query, self._most = query, self._most if keep_place else _PAGE
        filters: Filters = {"project": self._project, "sources": list(_TABS.values())[self._tab]}
        if not query.strip():
            filters["sources"] = filters["sources"] or find.PLACES["memories"]
        with self._reporting():
            indexing.catch_up(self._db)
            hits = find.find(self._db, query, filters, self._most, time.time(), is_being_typed=True)
            self._found = [hit["document"] for hit in hits]
        self._results.set_options(_row(document, query) for document in self._found)
        tabs = (Text(f" {name} ", "reverse" if tab == self._tab else "") for tab, name in enumerate(_TABS))
        self._results.border_title = Text().join(tabs)
        self._results.border_subtitle = f"{len(self._found)}{'+' * (len(self._found) == self._most)}"
        ids = [document["id"] for document in self._found]
        place = ids.index(current["id"]) if current and current["id"] in ids else min(place, len(ids) - 1)
        self._results.highlighted = (place if keep_place else 0) if ids else None
        self._show()

    def _current(self) -> Document | None:
        place = self._results.highlighted
        return self._found[place] if place is not None and place < len(self._found) else None

    def _show(self) -> None:
        document = self._current()
        if document is None:
            self._text.update("Nothing matches." if self._search.value else "Nothing here yet.")
            return
        with self._reporting():
            shown, grid = details.of_document(self._db, document), Table.grid(padding=(0, 1))
            grid.add_column(style="dim", no_wrap=True)
            grid.add_column(overflow="fold")
            for label, value in details.lines(shown):
                if value:
                    grid.add_row(label, Text(one_line(value)))
            self._text.update(Group(Text(plain_lines(clip(shown["text"], _LONGEST_SHOWN)), "bold"), grid))
            self._details.scroll_home(animate=False)

    @on(Input.Changed)
    def _search_after_a_pause(self) -> None:
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(_TYPING_PAUSE, self._follow_the_search)

    def _follow_the_search(self) -> None:
        if self._search.value != self._query:
            self._load()

    @on(OptionList.OptionHighlighted, "#projects")
    def _switch_project(self, event: OptionList.OptionHighlighted) -> None:
        if event.option.id != self._project:
            self._project = event.option.id
            self._load()

    @on(OptionList.OptionHighlighted, "#results")
    def _follow_the_cursor(self) -> None:
        if self._results.highlighted == self._most - 1:
            self._most += _PAGE
            self._load(keep_place=True)
        else:
            self._show()

    async def action_enter(self) -> None:
        if self.focused is not self._search:
            self.action_pane(1)
            return
        await dialogs.keys_arrived(self._search)
        self._follow_the_search()
        self.set_focus(self._results)

    async def action_escape(self) -> None:
        """From the list, it clears the search."""
        if self.focused is not self._search:
            self._search.clear()
            self.set_focus(self._search)
        await self.action_enter()

    def action_search(self) -> None:
        self.set_focus(self._search)

    async def action_move(self, in_a_list: str, in_details: str) -> None:
        pane = self._results if self.focused in (None, self._search) else self.focused
        assert pane
        await pane.run_action(in_details if pane is self._details else in_a_list)

    def action_pane(self, step: int) -> None:
        panes = [self._projects, self._results, self._details]
        place = next((place for place, pane in enumerate(panes) if pane is self.focused), 1)
        self.set_focus(panes[min(max(place + step, 0), len(panes) - 1)])

    def action_tab(self, tab: int) -> None:
        self._tab = tab
        self._load()

    def action_next_tab(self, step: int) -> None:
        self.action_tab((self._tab + step) % len(_TABS))

    def action_reload(self) -> None:
        self._load(keep_place=True)

    def action_help(self) -> None:
        self.push_screen(dialogs.Help())

    def action_copy(self) -> None:
        if document := self._current():
            self.copy_to_clipboard(document["text"])
            self.notify("Copied, if your terminal allows it.")

    async def action_edit(self) -> None:
        def save(text: str | None) -> None:
            if text is not None:
                with self._reporting(), apply.changing(self._db, "edit", USER) as redact:
                    write.edit(
                        self._db, lookup.memory(self._db, memory.id), write.Wording(text), USER, redact
                    )
                self.action_reload()

        if document := self._current():
            with self._reporting():
                memory = lookup.memory(self._db, document["id"])
                await self.push_screen(dialogs.Edit(memory.text), save)

    def action_pin(self) -> None:
        if document := self._current():
            with self._reporting():
                memory = lookup.memory(self._db, document["id"])
                with apply.changing(self._db, "unpin" if memory.pinned else "pin", USER):
                    write.pin(self._db, memory, not memory.pinned)
            self.action_reload()

    async def action_forget(self) -> None:
        def forget(is_sure: bool | None) -> None:
            with self._reporting():
                for warning in apply.forget(self._db, doomed.id, USER)[1] if is_sure else ():
                    self.notify(warning, severity="warning", markup=False)
            self.action_reload()

        if document := self._current():
            with self._reporting():
                doomed = lookup.memory_or_handoff(self._db, document["id"])
                question = "Forget this? It cannot be undone"
                await self.push_screen(dialogs.Confirm(question, clip(one_line(doomed.text), 400)), forget)

    def action_undo(self) -> None:
        with self._reporting():
            with apply.publishing(self._db):
                change = undo.undo_last(self._db)
            self.notify(f"Undid the {change.action} by {one_line(change.author)}.", markup=False)
        self.action_reload()


def _row(document: Document, query: str) -> Text:
    when, kind = moments.day(document["time"])[2:], document["kind"].replace("conversation", "turn")
    return Text.assemble(
        (f"{when} ", "dim"),
        (f"{kind:<10}", "cyan"),
        ("*" if document["pinned"] else " ", "yellow"),
        present.snippet(document, query, 120),
    )
