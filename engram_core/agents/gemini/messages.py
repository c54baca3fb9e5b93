"""One message of a Gemini CLI chat to records."""

import re
from collections.abc import Iterator

from engram_core.agents.common import items
from engram_core.agents.common.jsonlines import Json, inner, listed, text, texts
from engram_core.model.transcript import Item, Mark, Outcome, Record, Speech, ToolCall, Withdrawal

_HOOK_CONTEXT = re.compile(r"<hook_context>.*?</hook_context>", re.DOTALL)
_ATTACHED = "--- Content from referenced files ---"
_FROM_THE_CLIENT = (
    "<session_context>", "This is the Gemini CLI. We are setting up", "I ran the following shell command:",
    "System: ", "Here is the user's editor context", "Here is a summary of changes in the user's editor",
    "[Function Response:",
)  # fmt: skip
_BUILT_IN_COMMAND = re.compile(
    r"/(?:about|auth|bug|chat|clear|compress|copy|directory|docs|editor|exit|extensions|help|hooks|ide|mcp"
    r"|memory|model|quit|restore|resume|rewind|settings|skills|stats|theme|tools|vim)(?:\s|$)|\?$"
)
_AFTER_COMPRESSION = "Got it. Thanks for the additional context!"
_EDITS = ("replace", "write_file", "edit")
_EXIT = re.compile(r"^Exit Code: (-?\d+)$", re.MULTILINE)
_OUTPUT = re.compile(r"^(?:Output|Stdout): (.*)^Exit Code: ", re.MULTILINE | re.DOTALL)
_FILLER = re.compile(r"^(?:Error|Stderr): (?:\(none\)|\(empty\))?|\A\(empty\)", re.MULTILINE)


def said_in(message: Json) -> str:
    """Without what hooks and @ mentions added to it."""
    said = "".join(texts(message.get("displayContent") or message.get("content")))
    return _HOOK_CONTEXT.sub("", said).partition(_ATTACHED)[0].strip()


def records_of(session: str, name: str, message: Json, is_withdrawn: bool) -> Iterator[Record]:
    time = items.iso_time(text(message, "timestamp"))
    if speech := _speech(message):
        yield items.record(session, name, [Withdrawal() if is_withdrawn else speech], time)
    for number, call in enumerate(listed(message, "toolCalls")):
        call_id = text(call, "id") or f"{name}-{number}"
        when, begun = items.iso_time(text(call, "timestamp")) or time, _call(call_id, call)
        todos = listed(inner(call, "args"), "todos")
        yield items.record(session, call_id, [begun, *([items.todo_list(todos)] if todos else [])], when)
        if ended := _outcome(call):
            yield items.record(session, f"{call_id} result", items.results([begun], *ended), when)


def _speech(message: Json) -> Item | None:
    kind, said = message.get("type"), said_in(message)
    if kind == "info":
        return Mark("interrupt") if said == "Request cancelled." else None
    if kind in ("gemini", "model"):
        return Mark("compaction") if said == _AFTER_COMPRESSION else Speech("reply", said) if said else None
    sent = "".join(texts(message.get("content"))).lstrip()
    is_result = any("functionResponse" in part for part in listed(message, "content"))
    if kind != "user" or is_result or sent.startswith(_FROM_THE_CLIENT) or "<state_snapshot>" in said:
        return None
    if said in ("", "Please continue.") or _BUILT_IN_COMMAND.match(said):
        return None
    return Speech("prompt", said)


def _call(call_id: str, call: Json) -> ToolCall:
    name, given = text(call, "name"), inner(call, "args")
    if name == "run_shell_command":
        return ToolCall(call_id, name, "run", text(given, "command"))
    path = items.from_folder(text(given, "file_path", "absolute_path"), "")
    tool = f"mcp__{name[4:]}" if name.startswith("mcp_") else name
    return ToolCall(call_id, tool, "edit" if name in _EDITS else "other", path)


def _outcome(call: Json) -> tuple[Outcome, str] | None:
    """A command that fails still has the status `success`."""
    response = inner(
        next(iter(listed(call, "result")), inner(call, "result")), "functionResponse", "response"
    )
    error, said = text(response, "error"), text(response, "output")
    if call.get("status") == "cancelled" or said.startswith("Command was cancelled by user"):
        return "rejected" if "User denied" in error or "did not allow" in error else "cancelled", ""
    if call.get("status") == "error" or error:
        return "error", error or text(call, "resultDisplay")
    if call.get("status") != "success":
        return None
    codes = _EXIT.findall(said) if call.get("name") == "run_shell_command" else []
    output = _OUTPUT.search(said)
    return items.exit_outcome(int(codes[-1]) if codes else 0, _FILLER.sub("", output[1]) if output else "")
