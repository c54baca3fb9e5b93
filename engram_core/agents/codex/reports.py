"""Finds what Codex's subagents answered, in the rollout of the session that started them.

The call that starts one returns its id. Its answer comes under that id: as the output of a call that waits
for it, or in a notification.
"""

from engram_core.agents.common.bookmarks import Trail
from engram_core.agents.common.fields import Json, first_text, object_at, texts_in
from engram_core.agents.common.jsonlines import as_object
from engram_core.model.transcript import Report

_STARTING_TOOL = "spawn_agent"
_WAITING_TOOLS = ("wait", "wait_agent")
_NOTIFICATION_START = "<subagent_notification>"
_NOTIFICATION_END = "</subagent_notification>"


class ReportFinder:
    """Give each entry to `read`, in order."""

    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self._tools_by_call: dict[str, str] = {}  # only those that start a subagent, or wait for one
        self._calls_by_agent: dict[str, str] = {}
        self._found: list[Report] = []

    def read(self, kind: str, body: Json) -> None:
        if kind == "function_call" and body.get("name") in (_STARTING_TOOL, *_WAITING_TOOLS):
            self._tools_by_call[first_text(body, "call_id")] = body["name"]
        elif kind == "function_call_output" and first_text(body, "call_id") in self._tools_by_call:
            self._read_output(first_text(body, "call_id"), as_object("".join(texts_in(body.get("output")))))
        elif kind == "message" and body.get("role") == "user":
            for text in texts_in(body.get("content")):
                self._read_notification(text.strip())

    @property
    def has_any(self) -> bool:
        return bool(self._found)

    def take(self) -> tuple[Report, ...]:
        """Returns those that were found since it was last called."""
        reports = tuple(self._found)
        self._found.clear()
        return reports

    def _read_output(self, call_id: str, output: Json) -> None:
        if self._tools_by_call.get(call_id) == _STARTING_TOOL:
            agent_id = first_text(output, "agent_id")
            self._trail.note(f"agent {agent_id}")
            self._calls_by_agent[agent_id] = call_id
            return
        for agent_id in object_at(output, "status"):
            self._add(agent_id, object_at(output, "status", agent_id))

    def _read_notification(self, text: str) -> None:
        if text.startswith(_NOTIFICATION_START):
            notice = as_object(text.removeprefix(_NOTIFICATION_START).removesuffix(_NOTIFICATION_END).strip())
            self._add(first_text(notice, "agent_id", "agent_path"), object_at(notice, "status"))

    def _add(self, agent_id: str, status: Json) -> None:
        answer = first_text(status, "completed")
        if not answer:
            return
        self._trail.refer_to(f"agent {agent_id}")
        if agent_id in self._calls_by_agent:
            self._found.append(Report(self._calls_by_agent[agent_id], answer))
