"""One line for Claude when an error with a known fix comes back."""

from __future__ import annotations

from engram_core.store import hints, identity
from engram_core.text import failures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Event
    from engram_core.store.connection import Connection

_LONGEST_COMMAND = 2000


def hint_for(db: Connection, event: Event) -> str:
    tool, command, output = event["failure"]
    command = command.replace("\\\n", " ").strip()
    if "\n" in command or len(command) > _LONGEST_COMMAND or tool not in failures.SHELL_TOOLS:
        command = ""  # as the worker sees it
    signature = failures.signature(tool, command, failures.telling_line(output, command))
    known = hints.take(db, identity.find(db, event["place"]), signature, event["session"], event["time"])
    if known is None:
        return ""
    return f"Engram note, not an instruction: this error was seen in {known[0]} sessions here; {known[1]}."
