"""Outlines a Claude Code transcript: where each turn starts, where it reached, and whether it was kept."""

import re
from collections.abc import Sequence

from engram_core.agents.claude_code import prompts, records, wire
from engram_core.agents.claude_code.branches import Thread, Tree
from engram_core.agents.claude_code.reports import ReportFinder
from engram_core.agents.common.items import iso_time
from engram_core.model.transcript import Record, ToolCall, ToolResult

# What Claude Code attaches when the user mentions a file, or has it selected in an editor.
_ATTACHED_FILE_TYPES = frozenset(
    {"file", "directory", "already_read_file", "pdf_reference", "selected_lines_in_ide", "nested_memory"}
)
_SELECTED_FILE = re.compile(r"<ide_selection>The user selected the lines \d+ to \d+ from ([^\n]+?):\n")
_REPORTED_CALL = re.compile(r"<task-notification>.{0,400}?<tool-use-id>([^<]+)</tool-use-id>", re.DOTALL)


class Outliner:
    """Give each line to `parse` in order, and call `abandoned_keys` at the end."""

    def __init__(self, is_resumed: bool = False) -> None:
        self._thread = Thread()
        self._tree = Tree()
        self._keys_by_turn: dict[int, list[int]] = {}
        self._follows_shell_input = False
        self._reports = ReportFinder(is_resumed)

    def parse(self, raw: bytes) -> Record | None:
        record = records.parse(self._thread, raw)
        line = self._thread.last_line
        self._tree.add(line, opens_turn=record is not None and record.opens_turn)
        if record is None:
            record = Record(key=None, items=[], time=iso_time(line.timestamp))
        elif record.key is not None:
            self._keys_by_turn.setdefault(self._tree.current, []).append(record.key)

        record.subagent = bool(line.is_sidechain)
        if _is_tool_result(record):
            record.cwd = line.cwd or ""
            _add_outputs(record, line)
        elif line.type in ("user", "attachment"):
            self._add_what_the_message_brings(record, line)
        record.reports = self._reports.find(record, line)
        return record if record.items or record.opens_turn or record.reports_on or record.reports else None

    def abandoned_keys(self) -> tuple[int, ...]:
        """Returns the keys of the records of the abandoned turns."""
        keys = []
        for turn in self._tree.abandoned_turns():
            keys += self._keys_by_turn.get(turn, [])
        return tuple(keys)

    def _add_what_the_message_brings(self, record: Record, line: wire.Line) -> None:
        text = _text_of(line)
        if line.is_sidechain:
            record.opens_turn = line.type == "user" and not line.is_meta
            return

        shell_input = prompts.element_text(text, "bash-input") if text.startswith("<bash-input>") else ""
        if shell_input:
            record.items.append(ToolCall(id="", tool="", action="run", target=shell_input))
            record.cwd = line.cwd or ""
        if text.startswith("<bash-stdout>"):
            record.items.append(ToolResult(id="", outcome="ok", output=text.replace("<bash-stdout>", "")))
            record.cwd = line.cwd or ""
        # The output of the user's own `!command` is first used by the next prompt, so they make one turn.
        if shell_input or record.opens_turn:
            record.opens_turn = not self._follows_shell_input
            self._follows_shell_input = bool(shell_input)

        for path in _files_brought_in(line, text):
            record.items.append(ToolCall(id="", tool="", action="other", target=path))
        if reported_call := _REPORTED_CALL.search(text):
            record.reports_on = reported_call[1]


def _is_tool_result(record: Record) -> bool:
    return bool(record.items) and isinstance(record.items[0], ToolResult)


def _add_outputs(record: Record, line: wire.Line) -> None:
    if line.message is None:
        return
    outputs = {block.tool_use_id: block.content for block in wire.blocks_of(line.message.content)}
    for item in record.items:
        if isinstance(item, ToolResult):
            item.output = outputs.get(item.id)


def _text_of(line: wire.Line) -> str:
    if line.attachment:
        return wire.decode_text(line.attachment.prompt)
    return wire.text_of(wire.blocks_of(line.message.content)) if line.message else ""


def _files_brought_in(line: wire.Line, text: str) -> Sequence[str]:
    attachment = line.attachment
    if attachment and attachment.type in _ATTACHED_FILE_TYPES:
        return [path for path in (attachment.filename, attachment.path) if isinstance(path, str)]
    return _SELECTED_FILE.findall(text)
