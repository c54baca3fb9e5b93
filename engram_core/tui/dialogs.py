"""The screens that open over the browser."""

import asyncio
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static, TextArea

KEYS = """\
/            search as you type; Enter or Esc goes to the list
j k  ↓ ↑     move        g G   first, last
h l  ← →     projects, list, details
1 – 5  [ ]   all, memories, handoffs, sessions, patterns
e            edit        p     pin or unpin
d            forget      u     undo the last change
y            copy        r     reload
q            quit"""


async def wait_for_typed_keys(widget: Widget) -> None:
    """Waits until the widget has had the keys typed so far, which a binding with priority overtakes."""
    arrived = asyncio.Event()
    widget.call_later(arrived.set)
    await arrived.wait()


def _frame(title: str, keys: str) -> Vertical:
    frame = Vertical()
    frame.border_title = title
    frame.border_subtitle = keys
    return frame


class Edit(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,ctrl+s", "save", priority=True),
        Binding("ctrl+j", "new_line", priority=True),
        Binding("escape", "dismiss(None)", priority=True),
    ]

    def __init__(self, text: str) -> None:
        super().__init__()
        self._area = TextArea(text)

    def compose(self) -> ComposeResult:
        with _frame("Edit", "Enter saves · Ctrl-J new line · Esc cancels"):
            yield self._area

    def on_mount(self) -> None:
        self.set_focus(self._area)
        self._area.move_cursor(self._area.document.end)

    async def action_new_line(self) -> None:
        await wait_for_typed_keys(self._area)
        self._area.insert("\n")

    async def action_save(self) -> None:
        await wait_for_typed_keys(self._area)
        self.dismiss(self._area.text)


class Confirm(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)"),
        Binding("n,escape,q", "dismiss(False)"),
    ]

    def __init__(self, question: str, text: str) -> None:
        super().__init__()
        self._question = question
        self._text = text

    def compose(self) -> ComposeResult:
        with _frame(self._question, "y yes · n no"):
            yield Static(Text(self._text))


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark,enter", "dismiss")]

    def compose(self) -> ComposeResult:
        with _frame("Keys", "Esc closes"):
            yield Static(Text(KEYS))
