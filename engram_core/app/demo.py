"""Takes a sample session through the real hooks, worker and brief, in a scratch folder.

Hooks and commands run as child processes, with variables that point them at the scratch folder. This
process keeps its own variables, and only reads the scratch store.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from engram_core import paths
from engram_core.agents.claude_code import config
from engram_core.app.core import Core
from engram_core.app.results import MemoryInfo, memory_of
from engram_core.app.routes import current_access
from engram_core.data_folder import DataFolder
from engram_core.errors import Unavailable
from engram_core.llm import login
from engram_core.llm.replay import replaying
from engram_core.llm.route import folder_in
from engram_core.settings import Settings, SettingsFile, variable
from engram_core.store import jobs, memories, opening, projects
from engram_core.system import locks
from engram_core.text import moments
from engram_core.text.rendering import TEMPLATES, render

_MODEL_SETTINGS = ("backend", "model", "base_url", "claude_path", "digest_timeout")
# All that a replay passes on: no key, proxy or setting of the user's.
_HARMLESS_VARIABLES = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH")
_FAILURE = "Exit code 1\nE   OperationalError: connection to localhost:5432 failed: Connection refused"


class Demo:
    """The five steps of the demo, from `work_through_session` to `repeat_error`. Call them in that order."""

    def __init__(self, scratch: Path, model_variables: dict[str, str]) -> None:
        self._scratch = scratch
        self._project = scratch / "shop"
        self._first_transcript = scratch / "monday.jsonl"
        self._next_transcript = scratch / "tuesday.jsonl"
        folder = DataFolder(str(scratch / "engram"))
        self._variables = {
            **model_variables,
            "ENGRAM_HOME": folder.path,
            "ENGRAM_PYTHON": sys.executable,
            "ENGRAM_WIKI_DIR": str(scratch / "wiki"),
        }
        self._core = Core(folder, Settings(SettingsFile(folder), self._variables))
        self._project.mkdir()
        opening.connect(folder).close()  # makes the store, so that the hooks write straight to it

    def work_through_session(self) -> Iterator[str]:
        """Runs the hooks of a sample session, and yields each of its prompts as it comes."""
        transcript = self._first_transcript
        sample = render("demo/session.jsonl.j2", cwd=str(self._project), time_of=_time_of)
        self._run_hook("SessionStart", transcript, source="startup")
        transcript.write_text(sample + "\n", encoding="utf-8")
        for prompt in _typed_prompts(sample):
            yield prompt
            self._run_hook("UserPromptSubmit", transcript, prompt=prompt)
            self._run_hook("Stop", transcript)

    def end_session(self) -> list[MemoryInfo]:
        """Ends the session, waits for its digest, and returns the memories that came of it."""
        self._run_hook("SessionEnd", self._first_transcript, reason="prompt_input_exit")
        self.wait_for_workers()
        db = self._core.db
        if jobs.pending_count(db):
            cause = f"the demo's digest failed: {self._why_undigested()}"
            raise Unavailable(cause, "`engram doctor` checks the install")
        project_names = projects.names(db)
        return [memory_of(memory, project_names) for memory in memories.visible(db, None)]

    def start_next_session(self) -> str:
        """Returns the brief that the next session starts with."""
        return self._run_hook("SessionStart", self._next_transcript, source="startup")

    def find_patterns(self) -> list[str]:
        """Imports made-up earlier sessions, and returns a summary of each pattern in them."""
        samples = render("demo/earlier.jsonl.j2", cwd=str(self._project), time_of=_time_of, failure=_FAILURE)
        history = self._scratch / "earlier"
        history.mkdir()
        for number, sample in enumerate(samples.split("\n\n")):
            (history / f"{number}.jsonl").write_text(sample + "\n", encoding="utf-8")
        self._run_command("ingest", str(history))
        patterns = json.loads(self._run_command("patterns", "--json"))
        return [pattern["summary"] for pattern in patterns]

    def repeat_error(self) -> str:
        """Has an error of the earlier sessions happen again, and returns the hint that Claude gets."""
        return self._run_hook(
            "PostToolUseFailure",
            self._next_transcript,
            tool_name="Bash",
            tool_input={"command": "uv run pytest -x"},
            error=_FAILURE,
        )

    def wait_for_workers(self) -> None:
        lock = locks.take_turn_after_workers(self._core.folder)
        os.close(lock)

    def close(self) -> None:
        self._core.close()

    def _run_hook(self, event: str, transcript: Path, **fields: object) -> str:
        """Returns what the hook tells Claude."""
        payload = {
            "hook_event_name": event,
            "session_id": transcript.stem,
            "transcript_path": str(transcript),
            "cwd": str(self._project),
            **fields,
        }
        command = paths.python_command(sys.executable, "engram_core.hooks.main", "-S")
        process = subprocess.run(
            command, input=json.dumps(payload).encode(), env=self._variables, capture_output=True
        )
        printed = json.loads(process.stdout or "{}")
        return str(printed.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def _run_command(self, *arguments: str) -> bytes:
        """Runs `engram` in the sample project, and returns what it prints."""
        command = [*paths.python_command(sys.executable, "engram_core.cli.main"), *arguments]
        process = subprocess.run(
            command, cwd=self._project, env=self._variables, capture_output=True, check=True
        )
        return process.stdout

    def _why_undigested(self) -> str:
        reasons = [pause.reason for pause in jobs.pauses(self._core.db)]
        reasons += [job.error for job in jobs.digests(self._core.db)]
        reasons += self._core.notices.standing().values()
        for reason in reasons:
            if reason:
                return reason
        return "the worker did not run"


@contextmanager
def open_demo(core: Core, live: bool) -> Iterator[Demo]:
    """Yields a demo in a scratch folder, which is deleted afterwards.

    A `live` one calls the model that `core`'s settings name. Any other replays a recorded reply.
    """
    with tempfile.TemporaryDirectory(prefix="engram-demo-") as temporary:
        scratch = Path(temporary).resolve()
        model = _users_model(core) if live else _replayed_model(scratch)
        with model as variables, closing(Demo(scratch, variables)) as demo:
            yield demo
            demo.wait_for_workers()  # or one might write to the scratch folder once it is deleted


@contextmanager
def _users_model(core: Core) -> Iterator[dict[str, str]]:
    """Yields the user's variables, with none of Engram's settings but those for the model."""
    access = current_access(core)
    if access.is_refused:
        raise Unavailable(access.obstacle)
    inherited = login.without_session(os.environ)
    variables = {name: value for name, value in inherited.items() if not name.startswith("ENGRAM_")}
    for key in _MODEL_SETTINGS:
        variables[variable(key)] = str(getattr(core.settings, key))
    if config.is_in_session():
        # The variables hold what the session's project has set, so the sample runs on that session's route.
        variables["CLAUDECODE"] = "1"
        variables["CLAUDE_PROJECT_DIR"] = folder_in(access.route)
    yield variables


@contextmanager
def _replayed_model(scratch: Path) -> Iterator[dict[str, str]]:
    """Serves the recorded reply, and yields the variables that lead a worker to it."""
    reply = (TEMPLATES / "demo/reply.json").read_text("utf-8")
    inherited = {name: os.environ[name] for name in _HARMLESS_VARIABLES if name in os.environ}
    with replaying(reply) as address:
        yield {
            **inherited,
            "HOME": str(scratch),
            "USERPROFILE": str(scratch),
            "ENGRAM_BACKEND": "anthropic",
            "ENGRAM_BASE_URL": address,
            login.API_KEY: "replay",
        }


def _typed_prompts(transcript: str) -> list[str]:
    records = [json.loads(line) for line in transcript.splitlines() if line]
    return [record["message"]["content"] for record in records if record.get("promptSource") == "typed"]


def _time_of(minutes_ago: float) -> str | None:
    return moments.iso_time(time.time() - minutes_ago * 60)
