"""The agents that `stops.py` measures. To add one, add its line to AGENTS."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from scratch import ENGRAM
from timing import hook_command

from tests.support.copilot_events import Events
from tests.support.opencode_database import OpenCodeSession
from tests.support.other_transcripts import Chat, Conversation, Rollout
from tests.support.pi_sessions import OpenClawSession, PiSession
from tests.support.transcript import Transcript


class Agent(NamedTuple):
    name: str  # as in `engram hook NAME`
    stop_event: str
    # Given a home and a folder, it returns a writer with `id`, `path`, `user`, `assistant`, `edit` and `run`.
    new_session: Callable[[Path, Path], Any]
    # Given a writer, a file's path and its text, it writes a tool call that brings the text in.
    read_file: Callable[[Any, str, str], object]
    # Given a home, a folder and a writer, it returns the writer of a new subagent of that session.
    new_subagent: Callable[[Path, Path, Any], Any] | None = None

    @property
    def command(self) -> list[str]:
        if self.name == "claude-code":
            return hook_command(self.stop_event)
        return [str(ENGRAM), "hook", self.name]


class LinkedTranscript(Transcript):
    """Each record names the one before it, by which a rewind is told."""

    last = None

    def write(self, kind: str, **fields: object) -> Any:
        parent = self.last
        self.last = f"{self.id}-{self.path.stat().st_size if parent else 0}"
        return super().write(kind, uuid=self.last, parentUuid=parent, **fields)


class _CursorConversation(Conversation):
    def run(self, command: str, error: str = "") -> Any:
        return self.call("Shell", {"command": command})


def _moved(writer: Any, path: Path) -> Any:
    path.parent.mkdir(parents=True, exist_ok=True)
    if writer.path.exists():
        writer.path.rename(path)
    writer.path = path
    return writer


def _claude_subagent(home: Path, folder: Path, parent: Any) -> Any:
    subagent = Transcript(parent.path.with_suffix("") / "subagents", folder)
    return _moved(subagent, subagent.path.with_name(f"agent-{subagent.id}.jsonl"))


def _codex_subagent(home: Path, folder: Path, parent: Any) -> Any:
    return Rollout(home, folder, source={"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}})


def _gemini_subagent(home: Path, folder: Path, parent: Any) -> Any:
    subagent = Chat(home, folder, kind="subagent")
    return _moved(subagent, parent.path.parent / parent.id / f"{subagent.id}.jsonl")


def _cursor_subagent(home: Path, folder: Path, parent: Any) -> Any:
    subagent = _CursorConversation(home, folder)
    return _moved(subagent, parent.path.parent / "subagents" / f"{subagent.id}.jsonl")


AGENTS = (
    Agent(
        "claude-code",
        "Stop",
        lambda home, folder: LinkedTranscript(home / ".claude/projects/shop", folder),
        lambda session, path, text: session.tool("Read", {"file_path": path}, text),
        _claude_subagent,
    ),
    Agent(
        "codex",
        "Stop",
        Rollout,
        lambda session, path, text: session.call("exec_command", {"cmd": f"cat {path}"}, f"Output:\n{text}"),
        _codex_subagent,
    ),
    Agent(
        "copilot",
        "Stop",
        Events,
        lambda session, path, text: session.call("view", {"path": path}, text),
    ),
    Agent(
        "gemini",
        "AfterAgent",
        Chat,
        lambda session, path, text: session.call("read_file", {"file_path": path}, output=text),
        _gemini_subagent,
    ),
    Agent(
        "opencode",
        "stop",
        OpenCodeSession,
        lambda session, path, text: session.call("read", {"filePath": path}, text),
        lambda home, folder, parent: OpenCodeSession(home, folder, parent=parent),
    ),
    Agent(
        "cursor",
        "stop",
        _CursorConversation,  # it records no results, so what it writes makes up its size
        lambda session, path, text: session.call("Write", {"path": path, "contents": text}),
        _cursor_subagent,
    ),
    Agent("pi", "stop", PiSession, lambda session, path, text: session.call("read", {"path": path}, text)),
    Agent(
        "openclaw",
        "stop",
        OpenClawSession,
        lambda session, path, text: session.call("read", {"path": path}, text),
    ),
)
