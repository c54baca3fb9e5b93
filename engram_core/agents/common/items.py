"""Records and their items, from what several agents have alike."""

import posixpath
import re
from collections.abc import Iterable
from datetime import datetime

from engram_core.agents.common.jsonlines import Json, text
from engram_core.model.keys import record_key
from engram_core.model.transcript import Item, Outcome, Record, TodoChange, ToolCall, ToolResult

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$", re.MULTILINE)
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")


def record(session: str, entry: str, items: list[Item], time: float | None, cwd: str = "") -> Record:
    """An entry's id need only be unique within its session."""
    return Record(record_key(f"{session} {entry}".encode()), items, time, cwd, uuid=entry)


def iso_time(timestamp: str | None) -> float | None:
    try:
        return datetime.fromisoformat(timestamp).timestamp() if timestamp else None
    except (ValueError, OverflowError, OSError):
        return None


def from_folder(path: str, folder: str) -> str:
    if not path or _ABSOLUTE.match(path):
        return path
    return posixpath.normpath(posixpath.join(folder, path))


def patched_files(patch: str) -> list[str]:
    return list(dict.fromkeys(_PATCHED.findall(patch)))


def edit_calls(call: str, tool: str, files: Iterable[str]) -> list[ToolCall]:
    """One for each file. Only the first names the tool, so that it counts as one call."""
    first, *rest = list(files) or [""]
    others = (ToolCall(f"{call}#{number}", "", "edit", file) for number, file in enumerate(rest))
    return [ToolCall(call, tool, "edit", first), *others]


def results(calls: list[ToolCall], outcome: Outcome, error: str = "") -> list[Item]:
    """A failure counts once, however many files the call named."""
    first, *rest = calls
    if outcome == "error" and first.action == "edit":
        error = (
            "Error: " + error.strip().removeprefix("Error: ").partition("\n")[0]
        )  # the rest quotes the file
    others = (ToolResult(call.id, "ok" if outcome == "ok" else "cancelled") for call in rest)
    return [ToolResult(first.id, outcome, error if outcome == "error" else ""), *others]


def exit_outcome(code: object, output: str) -> tuple[Outcome, str]:
    return ("error", f"Exit code {code}\n{output}") if code else ("ok", "")


def todo_list(todos: list[Json]) -> TodoChange:
    """Work in progress first: it is the next step."""
    ordered = sorted(todos, key=lambda todo: todo.get("status") != "in_progress")
    pending = (todo for todo in ordered if todo.get("status") not in ("completed", "cancelled"))
    said = (text(todo, "content", "step", "description") for todo in pending)
    return TodoChange({f"todo-{number}": each for number, each in enumerate(said) if each}, replaces_all=True)


def folders_above(paths: Iterable[str]) -> Iterable[str]:
    """Each absolute path and the folders that hold it, among which a session's own may be."""
    for path in filter(_ABSOLUTE.match, paths):
        yield path
        yield from (path[: cut.start()] for cut in re.finditer(r"(?<=.)[/\\]", path[:1000]))
