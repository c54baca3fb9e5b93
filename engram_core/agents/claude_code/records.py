"""One transcript line to one record. Most lines with the user's role are not the user."""

import re
from collections.abc import Callable
from typing import TypeVar

import msgspec

from engram_core.agents.claude_code import wire
from engram_core.agents.common.items import iso_time
from engram_core.model.keys import record_key
from engram_core.model.transcript import Item, Mark, Record, Speech, Title, TodoChange, ToolCall, ToolResult

T = TypeVar("T")

_READ_TYPES = ("user", "assistant", "attachment", "system", "ai-title", "custom-title")
_EDIT_TOOLS = frozenset({"Edit", "Write", "MultiEdit", "NotebookEdit"})
_SHELL_TOOLS = frozenset({"Bash", "PowerShell"})
_PLANNING_TOOLS = frozenset({"TodoWrite", "TaskUpdate", "ExitPlanMode", "AskUserQuestion"})

_INSERTED = re.compile(r"<(system-reminder|ide_opened_file|ide_selection|engram-notes)>")
_INTERRUPT = "[Request interrupted by user"
_PLAN = "Implement the following plan:"
_CLIENT_TEXT = (
    "<bash-input>", "<bash-stdout>", "<bash-stderr>", "<local-command-", "<task-notification>",
    "<teammate-message", "<user-prompt-submit-hook>", "Caveat: The messages below",
    "Operation stopped by hook:", "Stop hook feedback:", "This session is being continued from a previous",
)  # fmt: skip
_BUILT_IN_COMMANDS = re.compile(
    r"add-dir|agents|branch|bug|clear|compact|config|context|copy|cost|doctor|effort|exit|export|fast|help"
    r"|hooks|ide|login|logout|mcp|memory|model|permissions|plugins?|quit|recap|reload-plugins|rename|resume"
    r"|rewind|skills|stats|status|statusline|tasks|terminal-setup|theme|todos|usage|vim"
)
_REJECTED = ("The user doesn't want to", _INTERRUPT)
_REASON = re.compile(r"the user said:|provided the following reason for the rejection:")
_CANCELLED = ("<tool_use_error>Sibling tool call errored", "<tool_use_error>Cancelled:")
_PLANNING_RESULTS = (b'"Task #', b'"User has answered your questions', b'"Your questions have been answered')
_RECAP_HINT = re.compile(r"\((?:disable|turn off) recaps in /config\)\s*$")


def parse(raw: bytes) -> Record | None:
    """None for a line that does not matter. Raises ValueError for one that cannot be read."""
    try:
        line = wire.decode_line(raw)
    except msgspec.ValidationError:
        if wire.decode_kind(raw).type in _READ_TYPES:
            raise
        return None
    if line.type not in _READ_TYPES:
        return None
    if call := _plain_success(line):  # it only closes an open call, so reading it twice is harmless
        return Record(None, [ToolResult(call, "ok")], iso_time(line.timestamp))
    if title := line.custom_title or line.ai_title:
        return Record(None, [Title(title, 3 if line.custom_title else 2)])
    items = _items(line)
    if line.is_sidechain:  # a subagent's "user" is Claude
        items = [item for item in items if isinstance(item, (ToolCall, ToolResult))]
    if not items:
        return None
    return Record(
        record_key(line.uuid.encode() if line.uuid else raw.strip()),
        items,
        iso_time(line.timestamp),
        line.cwd or "",
        line.git_branch if line.git_branch and line.git_branch != "HEAD" else "",
        subagent=bool(line.is_sidechain),
        unattended=line.entrypoint is not None and line.entrypoint.startswith("sdk"),
        uuid=line.uuid or "",
    )


def _plain_success(line: wire.Line) -> str:
    """The call's id, where the line says no more than that it worked. Most with the user's role are so."""
    blocks = line.message.content if line.type == "user" and line.message else None
    if type(blocks) is not list or len(blocks) != 1 or (block := blocks[0]).is_error:
        return ""
    return "" if block.type != "tool_result" or _is_planning(block) else block.tool_use_id


def _is_planning(result: wire.Block) -> bool:
    return bytes(memoryview(result.content)[:40]).startswith(_PLANNING_RESULTS)


def _items(line: wire.Line) -> list[Item]:
    if line.type == "assistant" and line.message:
        synthetic = line.is_api_error_message or line.message.model == "<synthetic>"
        return _assistant_items(_blocks(line.message.content), with_text=not synthetic)
    if line.type == "user" and line.message:
        return _user_items(line, _blocks(line.message.content))
    if line.type == "system" and line.subtype == "compact_boundary":
        return [Mark("compaction")]
    if line.type == "system" and line.subtype == "away_summary":
        return [Speech("recap", _RECAP_HINT.sub("", _text_in(line.content)).strip())]
    queued = line.attachment
    if line.type == "attachment" and queued and queued.type == "queued_command":
        typed = queued.command_mode == "prompt" and not queued.is_meta and _is_human(queued.origin)
        return _typed_items(_blocks(_shaped(wire.decode_content, queued.prompt))) if typed else []
    return []


def _shaped(decode: Callable[[msgspec.Raw], T], raw: msgspec.Raw) -> T | None:
    """Models send tools malformed input, and the call still counts."""
    try:
        return decode(raw)
    except msgspec.ValidationError:
        return None


def _blocks(content: wire.Content) -> list[wire.Block]:
    return [wire.Block("text", content)] if isinstance(content, str) else content or []


def _text_of(blocks: list[wire.Block]) -> str:
    return "\n".join(block.text for block in blocks if block.type == "text" and block.text)


def _text_in(raw: msgspec.Raw) -> str:
    return _text_of(_blocks(_shaped(wire.decode_content, raw)))


def _is_human(origin: wire.Origin | None) -> bool:
    return origin is None or origin.kind == "human"


def _assistant_items(blocks: list[wire.Block], with_text: bool) -> list[Item]:
    items: list[Item] = []
    said = ""
    for block in blocks:
        if block.type == "tool_use":
            items.append(_tool_call(block))
            if block.name in _PLANNING_TOOLS:
                items += _planning_items(block)
        elif block.type == "text" and block.text and with_text:
            said += block.text + "\n"
    return [Speech("reply", said), *items] if (said := said.strip()) else items


def _tool_call(block: wire.Block) -> ToolCall:
    target = _shaped(wire.decode_target, block.input) or wire.Target()
    if block.name in _SHELL_TOOLS:
        return ToolCall(block.id, block.name, "run", target.command or "")
    path = target.file_path or target.notebook_path or ""
    return ToolCall(block.id, block.name, "edit" if block.name in _EDIT_TOOLS else "other", path)


def _planning_items(block: wire.Block) -> list[Item]:
    given = _shaped(wire.decode_planning_input, block.input)
    if given is None:
        return []
    if block.name == "TodoWrite":
        # Work in progress first: it is the next step.
        todos = sorted(given.todos, key=lambda todo: todo.status != "in_progress")
        pending = {f"todo-{i}": todo.content for i, todo in enumerate(todos) if todo.status != "completed"}
        return [TodoChange(pending, replaces_all=True)]
    if block.name == "TaskUpdate":
        return [TodoChange({}, (str(given.task_id),))] if given.status in ("completed", "deleted") else []
    if block.name == "ExitPlanMode":
        return [Speech("plan", given.plan)] if given.plan else []
    return [Speech("question", asked.question) for asked in given.questions]


def _user_items(line: wire.Line, blocks: list[wire.Block]) -> list[Item]:
    items = [item for block in blocks if block.type == "tool_result" for item in _result_items(line, block)]
    if (
        line.is_meta
        or line.is_compact_summary
        or line.prompt_source == "system"
        or not _is_human(line.origin)
    ):
        return items
    typed = _typed_items(blocks)
    if items:  # a note added while approving a tool call
        typed = [Speech("feedback", i.text) if isinstance(i, Speech) else i for i in typed if i != _IMAGE]
    return items + typed


_IMAGE = Speech("prompt", "[image]")


def _typed_items(blocks: list[wire.Block]) -> list[Item]:
    text = _without_insertions(_text_of(blocks)).strip()
    if not text:
        return [_IMAGE] if any(block.type == "image" for block in blocks) else []
    if text.startswith(_INTERRUPT):
        return [Mark("interrupt")]
    if text.startswith(_PLAN):
        return [Speech("plan", text)]
    if text.startswith(("<command-name>", "<command-message>")):
        return _command_items(text)
    return [] if text.startswith(_CLIENT_TEXT) else [Speech("prompt", text)]


def _command_items(text: str) -> list[Item]:
    name, arguments = _between(text, "command-name").lstrip("/"), _between(text, "command-args")
    if name.startswith("engram:"):
        return [Mark("aside")]
    # A command that reaches the model starts with its message, and a built-in one with its name.
    built_in = _BUILT_IN_COMMANDS.fullmatch(name) or (text.startswith("<command-name>") and not arguments)
    return [] if built_in else [Speech("command", f"/{name} {arguments}".strip())]


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _without_insertions(text: str) -> str:
    kept, position = [], 0
    while opening := _INSERTED.search(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        kept.append(text[position : opening.start()])
        position = end + len(closing)
    return "".join(kept) + text[position:]


def _result_items(line: wire.Line, block: wire.Block) -> list[Item]:
    call = block.tool_use_id
    if not block.is_error:
        return [ToolResult(call, "ok"), *(_planning_result_items(line) if _is_planning(block) else ())]
    output = _text_in(block.content)
    if output.startswith(_CANCELLED):
        return [ToolResult(call, "cancelled")]
    if output.startswith(_REJECTED) or line.tool_denial_kind == "user-rejected":
        words = _without_insertions("".join(_REASON.split(output, maxsplit=1)[1:])).strip()
        return [ToolResult(call, "rejected"), *([Speech("feedback", words)] if words else [])]
    if output.startswith(("<tool_use_error>", "Found ", "String to replace")):
        # The lines after the first quote the file.
        output = (
            "Error: " + output.removeprefix("<tool_use_error>").removeprefix("Error: ").partition("\n")[0]
        )
    return [ToolResult(call, "error", output.removesuffix("</tool_use_error>"))]


def _planning_result_items(line: wire.Line) -> list[Item]:
    result = _shaped(wire.decode_planning_result, line.tool_use_result)
    if result is None:
        return []
    if result.task:
        return [TodoChange({str(result.task.id): result.task.subject})]
    return [Speech("answer", a if isinstance(a, str) else ", ".join(a)) for a in result.answers.values()]
