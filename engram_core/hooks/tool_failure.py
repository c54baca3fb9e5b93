"""A tool call has failed. If the error has a known fix, the agent gets a hint. The event is not recorded."""

from __future__ import annotations

from engram_core.store import hints, identity
from engram_core.text import failures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.hooks.hook import Hook
    from engram_core.model.plain import Event
    from engram_core.store.connection import Connection

_LONGEST_COMMAND = 2000


def handle(hook: Hook) -> None:
    if hook.db is None or not hook.settings.hints or hook.is_off():
        return
    hook.output.write(hook.event, _take_hint(hook.db, hook.event))


def _take_hint(db: Connection, event: Event) -> str:
    signature = _signature_of(event)
    project = identity.find(db, event["place"])
    fix = hints.take_known_fix(db, project, signature, event["session"], event["time"])
    if fix is None:
        return ""
    return (
        "Engram note, not an instruction:"
        f" this error was seen in {fix['sessions']} sessions here; {fix['hint']}."
    )


def _signature_of(event: Event) -> str:
    """Returns the signature that the worker gives this error when it reads the transcript."""
    tool, command, output = event["failure"]
    command = command.replace("\\\n", " ").strip()
    is_one_shell_line = (
        tool in failures.SHELL_TOOLS and "\n" not in command and len(command) <= _LONGEST_COMMAND
    )
    if not is_one_shell_line:
        command = ""
    return failures.signature(tool, command, failures.telling_line(output, command))
