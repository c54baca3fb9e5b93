"""Builds records and their items from what several agents' transcripts have in common."""

import posixpath
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from engram_core.agents.common.fields import Json, first_text
from engram_core.model.keys import record_key
from engram_core.model.transcript import Item, Outcome, Record, Speech, TodoChange, ToolCall, ToolResult
from engram_core.text.regexes import regex

CLOSED_TODO_STATUSES = ("completed", "cancelled")

# The start of a path that is absolute on any system: "/srv", "~/shop", "C:\shop".
_ABSOLUTE_PATH = regex(r"[/\\~]|[A-Za-z]:[/\\]")
# A slash or a backslash that is not the path's first character.
_INNER_SEPARATOR = regex(r"(?<=.)[/\\]")
_LONGEST_PATH = 1000  # bounds the work on a path that a transcript has made up


class Ending(NamedTuple):
    """How a tool call ended. `error` counts only if the outcome is "error"."""

    outcome: Outcome
    error: str = ""
    output: str = ""  # what a command that succeeded printed


def keyed_record(scope: str, entry_id: str, items: list[Item], time: float | None, cwd: str = "") -> Record:
    """Returns the record of an entry whose id is unique only within `scope`, which is usually its session."""
    key = record_key(f"{scope} {entry_id}".encode())
    opens_turn = type(items[0]) is Speech and items[0].voice in ("prompt", "plan")
    return Record(key=key, items=items, time=time, cwd=cwd, uuid=entry_id, opens_turn=opens_turn)


def iso_time(timestamp: str | None) -> float | None:
    """Returns an ISO 8601 time in seconds since the epoch, or None if it is missing or malformed."""
    if not timestamp:
        return None
    try:
        return datetime.fromisoformat(timestamp).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def resolve_path(path: str, folder: str) -> str:
    """Returns a relative path joined to the folder. An absolute or empty one is returned as it is."""
    if not path or _ABSOLUTE_PATH.match(path):
        return path
    return posixpath.normpath(posixpath.join(folder, path))


def edit_calls(call_id: str, tool: str, files: list[str], patch: str = "") -> list[ToolCall]:
    """Returns an edit for each file that one tool call changed, and at least one.

    Only the first names the tool, so that together they count as one call.
    """
    first_file = files[0] if files else ""
    arguments = {"patch": patch}
    calls = [ToolCall(call_id, tool, "edit", first_file, arguments)]
    for number, file in enumerate(files[1:]):
        calls.append(ToolCall(f"{call_id}#{number}", "", "edit", file, arguments))
    return calls


def results_for(calls: list[ToolCall], ending: Ending) -> list[Item]:
    """Returns a result for each of the `calls`, which stand for one tool call, as in `edit_calls`.

    Only the first can be an error, so that a failure counts once, however many files the call named.
    """
    first, *others = calls
    if ending.outcome != "error":
        error = ""
    elif first.action == "edit":
        error = edit_error(ending.error.strip())
    else:
        error = ending.error
    items: list[Item] = [ToolResult(first.id, ending.outcome, error, output=ending.output)]
    # Their files were not changed either, but "error" would count the failure again.
    others_outcome: Outcome = "ok" if ending.outcome == "ok" else "cancelled"
    for call in others:
        items.append(ToolResult(call.id, others_outcome))
    return items


def edit_error(output: str) -> str:
    """Returns the first line of a failed edit's output, as the other lines quote the file.

    It starts with "Error: ", by which the line is later recognised as the error's message.
    """
    first_line = output.partition("\n")[0]
    return "Error: " + first_line.removeprefix("Error: ")


def command_ending(exit_code: object, output: str) -> Ending:
    """Returns how a command ended. A failure is worded as Claude Code words it, which later steps parse."""
    if exit_code:
        return Ending("error", f"Exit code {exit_code}\n{output}")
    return Ending("ok", output=output)


def question_with(text: str, options: object) -> Speech:
    """Returns a tool's question with its options numbered, as the user sees them."""
    lines = [text]
    if not isinstance(options, list):
        return Speech("question", text)
    for option in options:
        if isinstance(option, dict):
            words = filter(None, [first_text(option, "label"), first_text(option, "description")])
            lines.append(f"{len(lines)}. {': '.join(words)}")
    return Speech("question", "\n".join(lines))


def todo_list(todos: list[Json]) -> TodoChange:
    """Returns the change that replaces the to-do list. Work in progress comes first: it is the next step."""
    ordered = sorted(todos, key=lambda todo: todo.get("status") != "in_progress")
    pending = [todo for todo in ordered if todo.get("status") not in CLOSED_TODO_STATUSES]
    open_todos = {}
    for number, todo in enumerate(pending):
        text = first_text(todo, "content", "step", "description")
        if text:
            open_todos[f"todo-{number}"] = text
    return TodoChange(open_todos, replaces_all=True)


def paths_and_parents(paths: Iterable[str]) -> Iterator[str]:
    """Yields each absolute path and the folders above it.

    Some agents record a session's folder only as a hash or a slug, and these are the candidates to match.
    """
    for path in paths:
        if not _ABSOLUTE_PATH.match(path):
            continue
        yield path
        for separator in _INNER_SEPARATOR.finditer(path[:_LONGEST_PATH]):
            yield path[: separator.start()]
