"""Finds what Claude Code's subagents answered, in the transcript of the session that started them.

An answer is the result of the call that started the subagent. If that runs in the background, the result only
names it, and the answer comes later: in a notification, or as the result of a call that asks for it.
"""

import re

from engram_core.agents.claude_code import wire
from engram_core.agents.claude_code.prompts import element_text, without_insertions
from engram_core.model.transcript import UNKNOWN_REPORT, Record, Report, ToolCall

_STARTING_TOOLS = ("Task", "Agent")
_FETCHING_TOOLS = ("TaskOutput", "AgentOutputTool")

_LAUNCH_STARTS = ("Async agent launched", "Spawned successfully")
# It starts the client's own lines at the end of a result.
_AGENT_ID = re.compile(r"^agentId: ([\w-]+)", re.MULTILINE)
# A fetched output lists the subagent's calls before its answer. Their input may be a file's content.
_LISTED_CALL = re.compile(r"^\[Tool: .*", re.MULTILINE)


class ReportFinder:
    """Give it each line of one transcript, in order."""

    def __init__(self, is_resumed: bool) -> None:
        self._is_resumed = is_resumed  # so a subagent may have been started before the first line
        self._commands: set[str] = set()  # their calls, if it is resumed
        self._tools_by_call: dict[str, str] = {}  # only those that start a subagent, or fetch from one
        self._calls_by_agent: dict[str, str] = {}

    def find(self, record: Record, line: wire.Line) -> tuple[Report, ...]:
        if line.is_sidechain:
            return ()
        for item in record.items:
            if isinstance(item, ToolCall) and item.tool in _STARTING_TOOLS + _FETCHING_TOOLS:
                self._tools_by_call[item.id] = item.tool
            elif self._is_resumed and isinstance(item, ToolCall) and item.action == "run":
                self._commands.add(item.id)
        if not self._tools_by_call and not self._is_resumed:
            return ()

        reports = []
        if line.attachment:
            reports.append(self._notified(wire.decode_text(line.attachment.prompt)))
        elif line.type == "user" and line.message:
            reports += [self._in_block(block) for block in wire.blocks_of(line.message.content)]
        return tuple(report for report in reports if report and report.text)

    def _in_block(self, block: wire.Block) -> Report | None:
        if block.text:
            return self._notified(block.text)
        tool = self._tools_by_call.get(block.tool_use_id)
        if tool is None or block.is_error:
            return None
        output = without_insertions(wire.decode_text(block.content))
        if tool in _FETCHING_TOOLS:
            return self._fetched(output)
        return self._returned(block.tool_use_id, output)

    def _returned(self, call_id: str, output: str) -> Report | None:
        agent_ids = list(_AGENT_ID.finditer(output))
        if agent_ids:
            self._calls_by_agent[agent_ids[-1][1]] = call_id
            output = output[: agent_ids[-1].start()]
        if output.startswith(_LAUNCH_STARTS):
            return None
        return Report(call_id, output.strip())

    def _fetched(self, output: str) -> Report | None:
        call_id = self._calls_by_agent.get(element_text(output, "task_id"))
        if call_id is None and self._is_resumed and element_text(output, "task_type") != "local_bash":
            return UNKNOWN_REPORT
        if call_id is None or element_text(output, "status") != "completed":
            return None
        answer = _LISTED_CALL.split(_outermost(output, "output"))[-1]
        return Report(call_id, answer.strip())

    def _notified(self, text: str) -> Report | None:
        if not text.startswith("<task-notification>"):
            return None
        agent_id = element_text(text, "task-id")
        call_id = self._calls_by_agent.get(agent_id, element_text(text, "tool-use-id"))
        if self._is_resumed and agent_id not in self._calls_by_agent and call_id not in self._commands:
            return UNKNOWN_REPORT
        if call_id not in self._tools_by_call:  # a background command notifies too
            return None
        return Report(call_id, _outermost(text, "result"))


def _outermost(text: str, tag: str) -> str:
    """Returns an element's content, which may itself hold such an element."""
    after_opening = text.partition(f"<{tag}>")[2]
    return after_opening.rpartition(f"</{tag}>")[0].strip()
