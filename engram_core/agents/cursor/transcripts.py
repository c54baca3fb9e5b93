"""Cursor's transcripts. They have no ids, no folder and no results, and only the newer ones have times."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path

from engram_core import limits
from engram_core.agents.common import items, jsonlines, slugs
from engram_core.agents.common.jsonlines import Json, inner, listed, text, texts
from engram_core.agents.common.replay import Replayed
from engram_core.model.transcript import Item, Mark, Record, Speech, TodoChange, ToolCall
from engram_core.text.strings import fingerprint

_FOLDER = "agent-transcripts"
_QUERY = re.compile(r"<user_query>(.*)</user_query>", re.DOTALL)
_TIME = re.compile(r"<timestamp>\w+, (.+?M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")
_FOLLOW_UPS = ("Briefly inform the user about the task result", "Perform any necessary follow-up actions")
_SHELLS = ("Shell", "run_terminal_cmd")
_EDITS = (
    "Write", "StrReplace", "Edit", "MultiEdit", "Delete", "EditNotebook",
    "write", "edit_file", "search_replace", "delete_file",
)  # fmt: skip
_PATH_KEYS = ("path", "file_path", "target_file", "target_notebook")
_TEXT_TURN = re.compile(r"^(user|assistant|A):[ \t]*\n?", re.MULTILINE)
_TEXT_BLOCK = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.MULTILINE)
_TEXT_ARGUMENT = re.compile(r"^  (\w+): (.*)$", re.MULTILINE)


class Conversations(Replayed):
    has_own_times = False

    def __init__(self, home: str) -> None:
        self._home = Path(home)

    def history(self) -> list[Path]:
        return list(self._home.glob(f"projects/*/{_FOLDER}"))

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        if file.suffix == ".txt":
            with file.open("rb") as start:
                is_ours = start.read(20).removeprefix(b"\xef\xbb\xbf").split()[:2] == [
                    b"user:",
                    b"<user_query>",
                ]
            is_ours |= file.parent.name == _FOLDER
        else:
            is_turn = {"role", "message"} <= opening.keys() and "type" not in opening
            is_ours = is_turn or opening.get("type") in ("metadata", "turn_ended")
        return None if not is_ours else [] if file.parent.name == "subagents" else [file]

    def folder(self, path: Path, known: Sequence[str]) -> str:
        """Its slug does not say where it splits, so it is tried on the paths named, and on the disk."""
        slug = next((above.parent.name for above in path.parents[:2] if above.name == _FOLDER), "")
        if not slug:
            return super().folder(path, known)
        calls = (item for record in self.replay(path) if record for item in record.items)
        named = items.folders_above(call.target for call in calls if isinstance(call, ToolCall))
        found = next((folder for folder in (*known, *named) if _words(folder) == _words(slug)), "")
        return found or slugs.folder_of(f"-{slug}") or slug

    def subagent_files(self, path: Path) -> list[Path]:
        own = path.parent if path.parent.name == path.stem else path.with_suffix("")
        return sorted(own.glob("subagents/*.jsonl"))

    def replay(self, path: Path) -> Iterator[Record | None]:
        said_at, written_at, seen, turn = None, self.stamp(path)[1], Counter[str](), ""
        entries = list(_text_entries(path) if path.suffix == ".txt" else jsonlines.values(path))
        last_prompt = max(
            (n for n, each in enumerate(entries) if each and each.get("role") == "user"), default=0
        )
        for number, entry in enumerate(entries):
            if entry is None:
                yield None
                continue
            # Lines are moved and replaced, so an entry is known by its content.
            content = fingerprint(f"{turn if 'role' not in entry else ''}{entry}")
            seen[content] += 1
            name = f"{content}-{seen[content]}"
            if entry.get("role") == "user":
                said_at, turn = _time_in(entry) or said_at, name
            if found := _items(name, entry):
                is_last_answer = number > last_prompt and written_at - (said_at or 0) < 86400
                yield items.record(
                    path.stem, name, found, written_at if is_last_answer else said_at or written_at
                )


def _words(path: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", path.lower())


def _time_in(entry: Json) -> float | None:
    if not (found := _TIME.search("".join(texts(inner(entry, "message").get("content"))))):
        return None
    offset = timedelta(hours=int(found[3] or 0), minutes=int(found[4] or 0)) * (-1 if found[2] == "-" else 1)
    try:
        return datetime.strptime(found[1], "%b %d, %Y, %I:%M %p").replace(tzinfo=timezone(offset)).timestamp()
    except ValueError:
        return None


def _items(name: str, entry: Json) -> list[Item]:
    message = inner(entry, "message")
    said = "\n".join(texts(message.get("content"))).strip()
    if entry.get("role") == "user":
        typed = query[1].strip() if (query := _QUERY.search(said)) else "" if said.startswith("<") else said
        is_cursors = "<system_notification>" in said.partition("<user_query>")[0] or typed.startswith(
            _FOLLOW_UPS
        )
        return [Speech("prompt", typed)] if typed and not is_cursors else []
    if entry.get("type") == "turn_ended":
        return [Mark("interrupt")] if "abort" in text(entry, "error", "status") else []
    said = said.removesuffix("[REDACTED]").strip()  # where its reasoning was
    calls = [block for block in listed(message, "content") if block.get("type") == "tool_use"]
    used = [item for number, block in enumerate(calls) for item in _call(f"{name}-{number}", block)]
    return [Speech("reply", said), *used] if said else used


def _call(call: str, block: Json) -> list[Item]:
    """With no result on record, an edit is taken to have worked, and a command's outcome stays unknown."""
    tool, given = text(block, "name"), inner(block, "input")
    if tool in _SHELLS:
        return [ToolCall("", tool, "run", text(given, "command"))]
    if tool == "ApplyPatch":
        patch = text(block, "input") or text(given, "patch", "input")
        calls = items.edit_calls(call, tool, items.patched_files(patch))
    else:
        calls = [ToolCall(call, tool, "edit" if tool in _EDITS else "other", text(given, *_PATH_KEYS))]
    todos = [_todos(given)] if tool == "TodoWrite" else []
    return [*calls, *items.results(calls, "ok"), *todos]


def _todos(given: Json) -> TodoChange:
    todos = {str(todo.get("id", number)): todo for number, todo in enumerate(listed(given, "todos"))}
    worded = {key: text(todo, "content") for key, todo in todos.items() if text(todo, "content")}
    closed = tuple(key for key, todo in todos.items() if todo.get("status") in ("completed", "cancelled"))
    return TodoChange(worded, closed, replaces_all=not given.get("merge"))


def _text_entries(path: Path) -> Iterator[Json]:
    """The older plain-text form, as entries of the newer."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        _, *turns = _TEXT_TURN.split(file.read(limits.TRANSCRIPT_LINE))
    for role, body in zip(turns[::2], turns[1::2], strict=True):
        said, *blocks = [body] if role == "user" else _TEXT_BLOCK.split(body)
        content: list[Json] = [{"type": "text", "text": said}]
        for kind, block in zip(blocks[::2], blocks[1::2], strict=True):
            if kind == "Tool call":
                given = dict(reversed(_TEXT_ARGUMENT.findall(block)))
                content.append({"type": "tool_use", "name": block.partition("\n")[0].strip(), "input": given})
        yield {"role": "user" if role == "user" else "assistant", "message": {"content": content}}
