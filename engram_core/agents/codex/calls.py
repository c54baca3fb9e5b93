"""Follows Codex's tool calls from their start to their end.

A call can end in three ways: with its own output, with an event, or with a later poll of its process (a call
to `write_stdin`). What a script calls through the `exec` tool shows only as the event of its end.
"""

import re
import shlex
from typing import NamedTuple

from engram_core.agents.codex.outputs import CallOutput
from engram_core.agents.common import items
from engram_core.agents.common.bookmarks import Trail
from engram_core.agents.common.fields import Json, first_text, object_at, objects_at, texts_in
from engram_core.agents.common.items import Ending
from engram_core.agents.common.jsonlines import as_object
from engram_core.model.transcript import Item, Speech, ToolCall
from engram_core.text.patches import patched_files

_CALL_KINDS = ("function_call", "custom_tool_call", "local_shell_call")
_COMMAND_END_KINDS = ("exec_command_end", "CommandExecution")
_PATCH_END_KINDS = ("patch_apply_end", "FileChange")
_MCP_END_KINDS = ("mcp_tool_call_end", "McpToolCall")
_END_KINDS = (*_COMMAND_END_KINDS, *_PATCH_END_KINDS, *_MCP_END_KINDS)
_SHELL_TOOLS = ("shell", "shell_command", "exec_command", "local_shell", "container.exec")

# A shell command that applies a patch: "apply_patch <<'E'…" or "cd src && apply_patch <<'E'…".
_PATCH_COMMAND = re.compile(r"(?:cd (?P<folder>\S+) && )?apply_?patch\b")
# The line with which `items.command_ending` starts an error.
_EXIT_CODE_LINE = re.compile(r"^Exit code \S+\n")


class CallTracker:
    """Turns a rollout's entries about tool calls into items, and matches each result to its call."""

    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self.first_workdir = ""  # the first absolute folder that a call ran in
        self._begun_ids: set[str] = set()
        self._open_calls: dict[str, list[ToolCall]] = {}  # by call id; a patch has one for each file
        self._call_id_by_process: dict[str, str] = {}  # the call that started each running process
        self._process_by_poll_id: dict[str, str] = {}  # the process that each poll asks about

    def items_for(self, kind: str, body: Json, cwd: str) -> list[Item]:
        """Returns the items of the next entry, which are none unless it is about a tool call."""
        if kind not in _END_KINDS and kind.removesuffix("_output") not in _CALL_KINDS:
            return []
        call_id = first_text(body, "call_id", "id")
        self._trail.refer_to(f"call {call_id}")
        self._trail.note(f"call {call_id}")
        if kind in _CALL_KINDS:
            return self._call_items(call_id, body, cwd)
        if kind in _END_KINDS:
            return self._end_event_items(call_id, kind, body, cwd)
        return self._output_items(call_id, CallOutput(body.get("output")))

    def _call_items(self, call_id: str, body: Json, cwd: str) -> list[Item]:
        tool = first_text(body, "name") or "local_shell"
        arguments = as_object(body.get("arguments") or body.get("action"))
        workdir = items.resolve_path(first_text(arguments, "workdir", "working_directory"), cwd)
        if not self.first_workdir and workdir.startswith("/"):
            self.first_workdir = workdir

        if tool == "apply_patch":
            patch = first_text(body, "input") or first_text(arguments, "input", "patch")
            return self._begin(_patch_calls(call_id, patched_files(patch), cwd, patch))
        if tool in _SHELL_TOOLS:
            command = _command_line(arguments.get("cmd") or arguments.get("command"))
            return self._begin(_shell_calls(call_id, tool, command, workdir or cwd))
        if tool == "write_stdin":
            self._process_by_poll_id[call_id] = str(arguments.get("session_id"))
        namespace = first_text(body, "namespace")
        if namespace.startswith("mcp__"):
            tool = f"{namespace.rstrip('_')}__{tool}"

        path = first_text(arguments, "path")
        tool_input = arguments or {"code": body.get("input")}  # a script is given as plain text
        call_items = self._begin([ToolCall(call_id, tool, "other", path, tool_input)])
        if tool == "update_plan":
            call_items.append(items.todo_list(objects_at(arguments, "plan")))
        for question in objects_at(arguments, "questions"):
            call_items.append(items.question_with(first_text(question, "question"), question.get("options")))
        return call_items

    def _output_items(self, call_id: str, output: CallOutput) -> list[Item]:
        is_poll = call_id in self._process_by_poll_id
        process = output.running_process()
        if process:
            self._trail.note(f"process {process}")
            self._call_id_by_process.setdefault(process, call_id)
            if is_poll:
                return self._close(call_id, Ending("ok"))
            return []  # the call stays open until its process ends
        if is_poll:
            return self._poll_items(call_id, output)

        ending = output.ending()
        if call_id in self._open_calls and self._open_calls[call_id][0].action == "edit":
            # Only the first line of an edit's error is kept, and that should say what went wrong.
            ending = Ending(ending.outcome, _EXIT_CODE_LINE.sub("", ending.error))
        output_items = self._close(call_id, ending)
        for answer in output.answers():
            output_items.append(Speech("answer", answer))
        return output_items

    def _poll_items(self, poll_id: str, output: CallOutput) -> list[Item]:
        """Closes a poll. If it saw the process exit, that outcome goes to the call that started it."""
        starter_id = ""
        if output.has_exited():
            process = self._process_by_poll_id[poll_id]
            self._trail.refer_to(f"process {process}")
            starter_id = self._call_id_by_process.pop(process, "")
        self._trail.refer_to(f"call {starter_id}")
        return self._close(poll_id, Ending("ok")) + self._close(starter_id, output.ending())

    def _end_event_items(self, call_id: str, kind: str, body: Json, cwd: str) -> list[Item]:
        was_run_by_user = body.get("source") == "user_shell"
        if was_run_by_user or call_id in self._process_by_poll_id:
            return []
        if kind in _COMMAND_END_KINDS:
            finished = _finished_command(call_id, body)
        elif kind in _PATCH_END_KINDS:
            finished = _finished_patch(call_id, body, cwd)
        else:
            finished = _finished_mcp_call(call_id, body)
        ending = Ending("rejected") if body.get("status") == "declined" else finished.ending

        event_items: list[Item] = []
        if call_id not in self._begun_ids:
            event_items = self._begin(finished.calls)
        return event_items + self._close(call_id, ending)

    def _begin(self, calls: list[ToolCall]) -> list[Item]:
        call_id = calls[0].id
        self._begun_ids.add(call_id)
        self._open_calls[call_id] = calls
        return list(calls)

    def _close(self, call_id: str, ending: Ending) -> list[Item]:
        """Returns the call's results, unless it has ended already: most ends are in the rollout twice."""
        if call_id not in self._open_calls:
            return []
        return items.results_for(self._open_calls.pop(call_id), ending)


class _FinishedCall(NamedTuple):
    """What the event of a call's end says about the call."""

    calls: list[ToolCall]
    ending: Ending


def _finished_command(call_id: str, body: Json) -> _FinishedCall:
    command = _command_line(body.get("command"))
    call = ToolCall(call_id, "exec_command", "run", command, {"workdir": body.get("cwd")})
    if body.get("exit_code") is None:
        return _FinishedCall([call], _ending_by_status(body))
    return _FinishedCall([call], items.command_ending(body["exit_code"], _printed_text(body)))


def _finished_patch(call_id: str, body: Json, cwd: str) -> _FinishedCall:
    changes = object_at(body, "changes")
    files = list(changes)
    for file in changes:
        moved_to = first_text(object_at(changes, file), "move_path")
        if moved_to:
            files.append(moved_to)
    return _FinishedCall(_patch_calls(call_id, files, cwd), _ending_by_status(body))


def _finished_mcp_call(call_id: str, body: Json) -> _FinishedCall:
    invocation = object_at(body, "invocation") or body
    tool = f"mcp__{first_text(invocation, 'server')}__{first_text(invocation, 'tool')}"
    result = object_at(body, "result", "Ok") or object_at(body, "result")
    error = first_text(result, "Err") or first_text(object_at(body, "error"), "message")
    if error:
        ending = Ending("error", error)
    elif _has_failed(body) or result.get("isError"):
        ending = Ending("error", "\n".join(texts_in(result.get("content"))))
    else:
        ending = Ending("ok")
    return _FinishedCall([ToolCall(call_id, tool, "other", "", invocation.get("arguments"))], ending)


def _ending_by_status(body: Json) -> Ending:
    if _has_failed(body):
        return Ending("error", _printed_text(body))
    return Ending("ok")


def _has_failed(body: Json) -> bool:
    return body.get("status") == "failed" or body.get("success") is False


def _printed_text(body: Json) -> str:
    return first_text(body, "aggregated_output", "formatted_output", "stderr", "stdout")


def _command_line(command: object) -> str:
    """Returns a command as one string, whether Codex recorded it so or as a list of words."""
    words = texts_in(command)
    if len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command"):  # ["bash", "-lc", "make"]
        return words[-1]
    if len(words) < 2 or _PATCH_COMMAND.match(words[0]):  # a patch must keep its lines, without quotes
        return "\n".join(words)
    return shlex.join(words)


def _shell_calls(call_id: str, tool: str, command: str, workdir: str) -> list[ToolCall]:
    """Returns the call that runs the command, or its edits if the command applies a patch."""
    patch_command = _PATCH_COMMAND.match(command)
    if not patch_command:
        return [ToolCall(call_id, tool, "run", command, {"workdir": workdir})]
    folder = items.resolve_path(patch_command["folder"] or ".", workdir)
    patch = command.replace("*** Begin", "\n")  # the patch may start on the command's own line
    return _patch_calls(call_id, patched_files(patch), folder, patch)


def _patch_calls(call_id: str, files: list[str], folder: str, patch: str = "") -> list[ToolCall]:
    resolved_files = [items.resolve_path(file, folder) for file in files]
    return items.edit_calls(call_id, "apply_patch", resolved_files, patch)
