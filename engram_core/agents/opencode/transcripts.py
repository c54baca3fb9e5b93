"""OpenCode's sessions to records. Parts change in place, so each is handed on only once it is finished."""

from collections.abc import Iterator
from pathlib import Path

from engram_core.agents.common import items
from engram_core.agents.common.jsonlines import Json, inner, listed, text
from engram_core.agents.common.replay import Replayed
from engram_core.agents.opencode import storage
from engram_core.model.transcript import Item, Mark, Outcome, Record, Speech, Title, ToolCall
from engram_core.text.strings import fingerprint

_EDITS = ("edit", "write", "multiedit")
_PATCHES = ("apply_patch", "patch")
_UNTITLED = ("New session - ", "Child session - ")


class Sessions(Replayed):
    def __init__(self, data_folder: str, database: str) -> None:
        self._folder, self._database = Path(data_folder), Path(database)

    def history(self) -> list[Path]:
        older = [self._folder / "storage/session", *self._folder.glob("project/*/storage/session/info")]
        return [*older, *{self._database, *self._folder.glob("opencode*.db")}]

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        if file.suffix == ".db":
            return storage.main_sessions(file)
        session = inner(opening, "info") if "messages" in opening else opening
        if not text(session, "id").startswith("ses") or "time" not in session:
            return None
        return [] if session.get("parentID") else [file]

    def session_id(self, path: Path) -> str:
        return path.name if storage.is_row(path) else text(storage.session(path), "id")

    def subagent_files(self, path: Path) -> list[Path]:
        family = [path]
        for member in family:
            family += [child for child in storage.children(member) if child not in family]
        return family[1:]

    def stamp(self, path: Path) -> tuple[int, float]:
        if not storage.is_row(path):
            return super().stamp(path)
        try:
            changed = storage.last_change(path)
        except OSError:
            return 0, 0
        return changed, changed / 1000

    def replay(self, path: Path) -> Iterator[Record | None]:
        session = storage.session(path)
        folder = text(session, "directory")
        for message, parts in storage.messages(path):
            folder = folder or text(inner(message, "path"), "cwd")
            for name, found, time in _entries(message, parts, folder):
                # A fork copies its parent's messages under new ids, but with their times.
                scope = f"opencode {created}" if (created := inner(message, "time").get("created")) else ""
                yield items.record(scope or text(session, "id"), name, found, time, folder)
        if (title := text(session, "title")) and not title.startswith(_UNTITLED):
            yield Record(None, [Title(title, 2)])


def _seconds(times: Json, *keys: str) -> float | None:
    return next((times[key] / 1000 for key in keys if type(times.get(key)) in (int, float)), None)


def _entries(message: Json, parts: list[Json], folder: str) -> Iterator[tuple[str, list[Item], float | None]]:
    time = _seconds(inner(message, "time"), "created")
    said = [part for part in parts if part.get("type") == "text" and not part.get("synthetic")]
    if message.get("role") == "user":
        typed = "\n".join(text(part, "text") for part in said if not part.get("ignored")).strip()
        if typed[:1] == typed[-1:] == '"' and '"' not in typed[1:-1].replace('\\"', ""):
            typed = typed[1:-1].replace('\\"', '"')  # `opencode run` quotes its argument
        if typed:
            yield f"prompt-{fingerprint(folder + typed)}", [Speech("prompt", typed)], time
        if any(part.get("type") == "compaction" for part in parts):
            yield "compaction", [Mark("compaction")], time
        return
    is_finished = "completed" in inner(message, "time") or "error" in message or "finish" in message
    for number, part in enumerate(parts if not message.get("summary") else ()):
        times, words = inner(part, "time"), text(part, "text").strip()
        if part in said and words and (is_finished or "end" in times):
            yield (
                f"{number}-{fingerprint(folder + words)}",
                [Speech("reply", words)],
                _seconds(times, "end") or time,
            )
        state = inner(part, "state")
        if part.get("type") == "tool" and state.get("status") in ("running", "completed", "error"):
            call = text(part, "callID", "id")
            calls, times = (
                _calls(call, text(part, "tool"), inner(state, "input"), folder),
                inner(state, "time"),
            )
            name = f"{call}-{fingerprint(folder + calls[0].target)}"
            todos = (
                [items.todo_list(listed(state["input"], "todos"))] if "todos" in inner(state, "input") else []
            )
            yield name, [*calls, *todos], _seconds(times, "start") or time
            if state["status"] != "running":
                yield f"{name} result", items.results(calls, *_outcome(state)), _seconds(times, "end") or time
    if inner(message, "error").get("name") == "MessageAbortedError":
        yield "interrupt", [Mark("interrupt")], _seconds(inner(message, "time"), "completed") or time


def _calls(call: str, tool: str, given: Json, folder: str) -> list[ToolCall]:
    if tool in ("bash", "shell"):
        return [ToolCall(call, tool, "run", text(given, "command"))]
    if tool in _PATCHES:
        files = items.patched_files(text(given, "patchText"))
        return items.edit_calls(call, tool, (items.from_folder(file, folder) for file in files))
    path = items.from_folder(text(given, "filePath", "path"), folder)
    return [ToolCall(call, tool, "edit" if tool in _EDITS else "other", path)]


def _outcome(state: Json) -> tuple[Outcome, str]:
    error = text(state, "error")
    if state["status"] == "completed":
        return items.exit_outcome(inner(state, "metadata").get("exit"), text(state, "output"))
    if "rejected permission" in error or "user dismissed" in error:
        return "rejected", ""
    return "cancelled" if "aborted" in error[:40] else "error", error
