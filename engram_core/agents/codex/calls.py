"""Codex's tool calls and how they ended.

An outcome can come as the call's output, as an event, or with a later poll of its process. What a script
calls (the `exec` tool) shows only as events.
"""

import re
import shlex

from engram_core.agents.common import items
from engram_core.agents.common.jsonlines import Json, inner, listed, object_in, text, texts
from engram_core.model.transcript import Item, Outcome, Speech, ToolCall

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_COMMAND_ENDS = ("exec_command_end", "CommandExecution")
_PATCH_ENDS = ("patch_apply_end", "FileChange")
_MCP_ENDS = ("mcp_tool_call_end", "McpToolCall")
_SHELLS = ("shell", "shell_command", "exec_command", "local_shell", "container.exec")

_APPLIES_PATCH = re.compile(r"(?:cd (\S+) && )?apply_?patch\b")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_REJECTED = re.compile(r"[^\n]{0,200}\brejected by (?:the )?user")
_CANCELLED = re.compile(r"(?:Wall time[^\n]*\n)?aborted\b")
_FAILED = re.compile(
    r"(?:[\w ]{0,40}\b(?:failed|error)\b ?(?::|to |for |in sandbox|\n)|unsupported |patch rejected)",
    re.IGNORECASE,
)


class Calls:
    def __init__(self) -> None:
        self.first_folder = ""
        self._known: set[str] = set()
        self._open: dict[str, list[ToolCall]] = {}
        self._processes: dict[str, str] = {}  # the call that started each
        self._polls: dict[str, str] = {}  # the process that each asks after

    def take(self, kind: str, body: Json, cwd: str) -> list[Item]:
        call = text(body, "call_id", "id")
        if kind in _CALLS:
            return self._call(call, body, cwd)
        if kind.removesuffix("_output") in _CALLS:
            return self._output(call, body.get("output"))
        if kind in (*_COMMAND_ENDS, *_PATCH_ENDS, *_MCP_ENDS) and body.get("source") != "user_shell":
            return [] if call in self._polls else self._end_event(call, kind, body, cwd)
        return []

    def _call(self, call: str, body: Json, cwd: str) -> list[Item]:
        name = text(body, "name") or "local_shell"
        given = object_in(body.get("arguments") or body.get("action"))
        folder = items.from_folder(text(given, "workdir", "working_directory"), cwd)
        self.first_folder = self.first_folder or (folder if folder.startswith("/") else "")
        command = _command(given.get("cmd") or given.get("command")) if name in _SHELLS else ""
        if name == "apply_patch":
            return self._begin(_patch(call, text(body, "input") or text(given, "input", "patch"), cwd))
        if applied := _APPLIES_PATCH.match(command):
            folder = items.from_folder(applied[1] or ".", folder or cwd)
            return self._begin(_patch(call, command.replace("*** Begin", "\n"), folder))
        if name in _SHELLS:
            return self._begin([ToolCall(call, name, "run", command)])
        if name == "write_stdin":
            self._polls[call] = str(given.get("session_id"))
        if (space := text(body, "namespace")).startswith("mcp__"):
            name = f"{space.rstrip('_')}__{name}"
        plan = [items.todo_list(listed(given, "plan"))] if name == "update_plan" else []
        asked = [Speech("question", text(each, "question")) for each in listed(given, "questions")]
        return [*self._begin([ToolCall(call, name, "other", text(given, "path"))]), *plan, *asked]

    def _begin(self, calls: list[ToolCall]) -> list[Item]:
        self._known.add(calls[0].id)
        self._open[calls[0].id] = calls
        return list(calls)

    def _close(self, call: str, outcome: Outcome, error: str = "") -> list[Item]:
        return items.results(self._open.pop(call), outcome, error) if call in self._open else []

    def _output(self, call: str, given: object) -> list[Item]:
        said = "\n".join(texts(given)) or (text(given, "content") if isinstance(given, dict) else "")
        wrapped = object_in(said) if said.startswith("{") else object_in(given) if not said else {}
        head, _, output = said.partition("\nOutput:\n")
        if running := _RUNNING.search(head):
            self._processes.setdefault(running[1], call)
            return self._close(call, "ok") if call in self._polls else []
        if "exit_code" in inner(wrapped, "metadata"):
            outcome, error = items.exit_outcome(wrapped["metadata"]["exit_code"], text(wrapped, "output"))
            outcome = _told_outcome(text(wrapped, "output"), outcome) if outcome == "error" else outcome
        elif ended := _EXIT.search(head):
            outcome, error = items.exit_outcome(int(ended[1]), output)
        else:
            outcome, error = _told_outcome(said, "ok"), output or said
        if call in self._polls:
            started = self._processes.pop(self._polls[call], "") if _EXIT.search(head) else ""
            return self._close(call, "ok") + self._close(started, outcome, error)
        if call in self._open and self._open[call][0].action == "edit":
            error = re.sub(r"^Exit code \S+\n", "", error)
        answers = (
            texts(each.get("answers")) for each in inner(wrapped, "answers").values() if type(each) is dict
        )
        return [*self._close(call, outcome, error), *(Speech("answer", ", ".join(each)) for each in answers)]

    def _end_event(self, call: str, kind: str, body: Json, cwd: str) -> list[Item]:
        failed = body.get("status") == "failed" or body.get("success") is False
        outcome: Outcome = "error" if failed else "ok"
        error = text(body, "aggregated_output", "formatted_output", "stderr", "stdout")
        if kind in _COMMAND_ENDS:
            calls = [ToolCall(call, "exec_command", "run", _command(body.get("command")))]
            if body.get("exit_code") is not None:
                outcome, error = items.exit_outcome(body["exit_code"], error)
        elif kind in _PATCH_ENDS:
            changes = inner(body, "changes")
            files = [*changes, *filter(None, (text(inner(changes, file), "move_path") for file in changes))]
            calls = items.edit_calls(call, "apply_patch", (items.from_folder(file, cwd) for file in files))
        else:
            what, result = (
                inner(body, "invocation") or body,
                inner(body, "result", "Ok") or inner(body, "result"),
            )
            calls = [ToolCall(call, f"mcp__{text(what, 'server')}__{text(what, 'tool')}", "other", "")]
            error = text(result, "Err") or text(inner(body, "error"), "message")
            outcome = "error" if failed or error or result.get("isError") else "ok"
            error = error or "\n".join(texts(result.get("content")))
        begun = [] if call in self._known else self._begin(calls)
        return begun + self._close(call, "rejected" if body.get("status") == "declined" else outcome, error)


def _told_outcome(said: str, otherwise: Outcome) -> Outcome:
    if _REJECTED.match(said):
        return "rejected"
    return "cancelled" if _CANCELLED.match(said) else "error" if _FAILED.match(said) else otherwise


def _command(given: object) -> str:
    words = texts(given)
    if len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command"):
        return words[-1]
    return "\n".join(words) if len(words) < 2 or _APPLIES_PATCH.match(words[0]) else shlex.join(words)


def _patch(call: str, patch: str, folder: str) -> list[ToolCall]:
    files = (items.from_folder(file, folder) for file in items.patched_files(patch))
    return items.edit_calls(call, "apply_patch", files)
