"""Turns a transcript into what Claude Code did: the lines that it wrote, and the events between them.

It also numbers the session's *moments*: its prompts, tool calls, replies and compactions. The start is 0.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from replaying.history import Record, Session, blocks_of, time_of
from replaying.run import Moment

EVENTS = frozenset(
    [
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "SubagentStart",
        "SubagentStop",
        "Stop",
        "PreCompact",
        "SessionEnd",
    ]
)

_SUBAGENT_TOOLS = ("Task", "Agent")
_TARGET_FIELDS = ("command", "file_path", "notebook_path", "pattern", "description", "url", "query", "skill")
_NOT_TYPED = re.compile(r"\s*(<(local-command|command-name|bash-|[\w-]+-notification)|\[Request interrupted)")
_NEVER_RAN = ("The user doesn't want to proceed", "<tool_use_error>", "[Request interrupted")
_LONGEST_MOMENT = 4000


@dataclass(frozen=True)
class Event:
    name: str
    subject: str  # what a hook's matcher is tried on
    fields: dict[str, Any]
    moment: int
    time: float
    cwd: str
    branch: str


@dataclass
class Script:
    steps: list[Record | Event] = field(default_factory=list)
    moments: list[Moment] = field(default_factory=list)
    touched: set[str] = field(default_factory=set)  # the paths that calls found to exist


def script_of(session: Session) -> Script:
    return _Writer(session).write()


class _Writer:
    def __init__(self, session: Session) -> None:
        self._records = session.records
        self._script = Script()
        self._time = session.start
        self._checkout = session.checkouts[0]
        self._cwd = self._checkout
        self._branch = next(filter(None, (record.get("gitBranch") for record in session.records)), "")
        self._reply = ""  # the agent's last words, if nothing has followed them
        self._begun: dict[str, Moment] = {}  # by call
        # A result may be written before its call.
        self._calls = {
            block["id"]: block
            for record in session.records
            for block in blocks_of(_subagents_record(record) or record)
            if block["type"] == "tool_use"
        }

    def write(self) -> Script:
        self._fire("SessionStart", "startup", source="startup")
        for record in self._records:
            self._take(record)
        self._stop()
        self._fire("SessionEnd", "prompt_input_exit", reason="prompt_input_exit")
        return self._script

    def _take(self, record: Record) -> None:
        is_main = not record.get("isSidechain")
        prompt = _prompt_in(record) if is_main else ""
        if prompt or record.get("subtype") in ("stop_hook_summary", "turn_duration"):
            self._stop()
        self._time = max(self._time, time_of(record) or 0)
        self._cwd = record.get("cwd") or self._cwd
        self._branch = record.get("gitBranch") or self._branch

        if is_main and record.get("subtype") == "compact_boundary":
            self._compact(record)
            return
        if prompt:
            self._add_moment("prompt", prompt)
            self._fire("UserPromptSubmit", "", prompt=prompt)
        self._script.steps.append(record)

        if inner := _subagents_record(record):
            self._take_calls(inner, self._agent(record.get("parentToolUseID", "")))
        elif not is_main:
            self._take_calls(record, self._agent(record.get("agentId", "")))
        else:
            if record.get("type") == "assistant":
                self._reply = _text_of(blocks_of(record))
            self._take_calls(record, {})

    def _compact(self, boundary: Record) -> None:
        trigger = (boundary.get("compactMetadata") or {}).get("trigger", "auto")
        self._stop()
        self._add_moment("compaction", "")
        self._fire("PreCompact", trigger, trigger=trigger, custom_instructions=None)
        self._script.steps.append(boundary)
        self._fire("SessionStart", "compact", source="compact")

    def _stop(self) -> None:
        if self._reply:
            self._add_moment("reply", self._reply)
            self._fire("Stop", "", stop_hook_active=False, last_assistant_message=self._reply)
        self._reply = ""

    def _take_calls(self, record: Record, agent: dict[str, str]) -> None:
        for block in blocks_of(record):
            call = self._calls.get(block.get("tool_use_id") or block.get("id", ""))
            if not call:
                continue
            if not agent:
                self._reply = ""
            if call["id"] not in self._begun:
                self._begin(call, agent)
            if block["type"] == "tool_result":
                self._finish(call, block, record.get("toolUseResult"), agent)

    def _begin(self, call: Record, agent: dict[str, str]) -> None:
        target = next(filter(None, map(_input_of(call).get, _TARGET_FIELDS)), "")
        text = f"{call['name']} {target}".replace(f"{self._checkout}/", "")
        moment = self._add_moment("call", text.strip())
        moment.by_subagent = bool(agent)
        self._begun[call["id"]] = moment
        self._fire("PreToolUse", call["name"], **_call_fields(call), **agent)
        if call["name"] in _SUBAGENT_TOOLS:
            started = self._agent(call["id"])
            self._fire("SubagentStart", started["agent_type"], **started)

    def _finish(self, call: Record, result: Record, response: object, agent: dict[str, str]) -> None:
        moment = self._begun[call["id"]]
        content = result.get("content") or ""
        output = content if isinstance(content, str) else _text_of(content)
        fields = _call_fields(call) | agent
        if result.get("is_error"):
            moment.error = output[:_LONGEST_MOMENT] or "failed"
            if not output.startswith(_NEVER_RAN):
                self._fire("PostToolUseFailure", call["name"], moment, **fields, error=output)
            return
        if call["name"] in _SUBAGENT_TOOLS:
            ended = self._agent(call["id"])
            self._fire("SubagentStop", ended["agent_type"], moment, **ended, last_assistant_message=output)
        self._fire("PostToolUse", call["name"], moment, **fields, tool_response=response or output)
        self._note_paths(call, response)

    def _note_paths(self, call: Record, response: object) -> None:
        paths = [_input_of(call).get(name) for name in ("file_path", "notebook_path", "path")]
        if isinstance(response, dict):
            paths += response.get("filenames") or []
        for path in paths:
            if path and isinstance(path, str):
                self._script.touched.add(path if path.startswith("/") else f"{self._cwd}/{path}")

    def _agent(self, call_id: str) -> dict[str, str]:
        """Returns the fields that name the subagent which a call started."""
        given = _input_of(self._calls.get(call_id, {}))
        return {"agent_id": f"a{call_id[-16:]}", "agent_type": given.get("subagent_type", "general-purpose")}

    def _add_moment(self, kind: str, text: str) -> Moment:
        if len(text) > _LONGEST_MOMENT:
            half = _LONGEST_MOMENT // 2
            text = f"{text[:half]} […] {text[-half:]}"
        moment = Moment(len(self._script.moments) + 1, kind, text)
        self._script.moments.append(moment)
        return moment

    def _fire(self, name: str, subject: str, moment: Moment | None = None, /, **fields: Any) -> None:
        number = moment.number if moment else len(self._script.moments)
        self._script.steps.append(Event(name, subject, fields, number, self._time, self._cwd, self._branch))


def _subagents_record(record: Record) -> Record | None:
    """Returns the subagent's record that a progress record carries."""
    data = record.get("data")
    if isinstance(data, dict) and data.get("type") == "agent_progress":
        return data.get("message")
    return None


def _prompt_in(record: Record) -> str:
    """Returns what the user typed, or "" for any other record."""
    blocks = blocks_of(record)
    if record.get("type") != "user" or record.get("isMeta") or record.get("isCompactSummary"):
        return ""
    text = _text_of(blocks)
    if _NOT_TYPED.match(text) or any(block["type"] == "tool_result" for block in blocks):
        return ""
    if text.startswith("<command-message>"):
        return " ".join(re.findall(r"<command-(?:name|args)>(.*?)</command-", text, re.DOTALL))
    return text


def _text_of(blocks: list[Record]) -> str:
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")


def _input_of(call: Record) -> Record:
    given = call.get("input")
    return given if isinstance(given, dict) else {}


def _call_fields(call: Record) -> Record:
    return {"tool_name": call["name"], "tool_input": _input_of(call), "tool_use_id": call["id"]}
