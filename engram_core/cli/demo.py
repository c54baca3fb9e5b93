"""`demo`: a sample session through the real hooks, worker and brief, in a scratch folder."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from engram_core import paths, settings
from engram_core.cli import output
from engram_core.cli.old_options import json_option
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.llm import login
from engram_core.llm.replay import replaying
from engram_core.memories import details
from engram_core.store import database, jobs, memories, projects
from engram_core.system import locks
from engram_core.system.notices import Notices
from engram_core.text import moments
from engram_core.text.rendering import TEMPLATES, render

_MODEL_SETTINGS = ("backend", "model", "base_url", "claude_path", "digest_timeout")
_FAILURE = "Exit code 1\nE   OperationalError: connection to localhost:5432 failed: Connection refused"
_REPLAYED = "No model is called: the digest is a recorded reply, replayed. --live makes the real call."


@click.command(short_help="See the whole loop on a sample session.")
@click.option("--live", is_flag=True, help="Make one real model call, with your own settings and login.")
@json_option
def demo(live: bool, as_json: bool) -> None:
    """Take a sample session through the real hooks, worker and brief, then show patterns and a hint.

    Runs in a scratch folder. Needs no account and calls no model: a recorded reply is replayed.
    """

    def tell(text: str, style: str = "") -> None:
        if not as_json:
            for line in text.split("\n"):
                output.say(line, style, "" if style else "  ")

    tell("This makes one real model call." if live else _REPLAYED, "yellow")
    with _scratch_install(live) as scratch:
        shop, transcript = scratch / "shop", scratch / "monday.jsonl"
        shop.mkdir()
        sample = render("demo/session.jsonl.j2", cwd=str(shop), time_of=_time_of)
        records = [json.loads(line) for line in sample.splitlines() if line]
        prompts = [r["message"]["content"] for r in records if r.get("promptSource") == "typed"]

        tell("\n1. You work with Claude Code. The hooks record ids and times, never text.", "bold")
        _hook("SessionStart", transcript, source="startup")
        transcript.write_text(sample + "\n", encoding="utf-8")
        for prompt in prompts:
            tell(f"> {prompt}")
            _hook("UserPromptSubmit", transcript, prompt=prompt)
            _hook("Stop", transcript)

        tell("\n2. You quit. The worker redacts the transcript and digests it in one call.", "bold")
        _hook("SessionEnd", transcript, reason="prompt_input_exit")
        os.close(locks.take_turn_after_workers(users_folder()))
        kept = _memories_kept()
        for memory in kept:
            tell(f'{memory["kind"]} ({memory["scope"]}): {memory["text"]} ← "{memory["quote"]}"')

        context = _hook("SessionStart", scratch / "tuesday.jsonl", source="startup")
        tell(f"\n3. The next session starts with this ({len(context)} characters):", "bold")
        tell(context)

        tell("\n4. Made-up earlier sessions are imported. With no model, they give these patterns:", "bold")
        found = _patterns_of_earlier_sessions(scratch)
        tell("\n".join(found))

        tell("\n5. The error comes back, and a hook tells Claude what worked before:", "bold")
        failure = {"tool_name": "Bash", "tool_input": {"command": "uv run pytest -x"}, "error": _FAILURE}
        hint = _hook("PostToolUseFailure", scratch / "tuesday.jsonl", **failure)
        tell(hint)
    if as_json:
        shown = {"context": context, "memories": kept, "patterns": found, "hint": hint}
        output.print_json({"live": live, "replayed": not live, **shown})


@contextmanager
def _scratch_install(live: bool) -> Iterator[Path]:
    """Points this process, and so the hooks that it starts, at an empty store."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="engram-demo-"))).resolve()
        if live:
            chosen = settings.load()
            env = {k: v for k, v in login.without_session(os.environ).items() if not k.startswith("ENGRAM_")}
            env |= {settings.variable(key): str(getattr(chosen, key)) for key in _MODEL_SETTINGS}
        else:
            address = stack.enter_context(replaying((TEMPLATES / "demo/reply.json").read_text("utf-8")))
            env = {name: os.environ[name] for name in _passed_on()}
            env |= {
                **dict.fromkeys(("HOME", "USERPROFILE"), str(scratch)),
                "ENGRAM_BACKEND": "anthropic",
                "ENGRAM_BASE_URL": address,
            }
            env[login.API_KEY] = "replay"
        os.environ.clear()
        os.environ.update(env, ENGRAM_HOME=str(scratch / "engram"), ENGRAM_PYTHON=sys.executable)
        os.environ["ENGRAM_WIKI_DIR"] = str(scratch / "wiki")
        database.connect(users_folder()).close()
        yield scratch
        os.close(locks.take_turn_after_workers(users_folder()))


def _passed_on() -> set[str]:
    """No key, proxy or setting of the user's."""
    return {
        "PATH",
        "SYSTEMROOT",
        "LD_LIBRARY_PATH",
        "TERM",
        "COLORTERM",
        "NO_COLOR",
        "FORCE_COLOR",
    } & os.environ.keys()


def _time_of(minutes_ago: float) -> str | None:
    return moments.iso_time(time.time() - minutes_ago * 60)


def _hook(event: str, transcript: Path, **fields: object) -> str:
    """Returns what the hook tells Claude."""
    payload = {
        "hook_event_name": event,
        "session_id": transcript.stem,
        "transcript_path": str(transcript),
        "cwd": str(transcript.parent / "shop"),
        **fields,
    }
    command = paths.python_command(sys.executable, "engram_core.hooks.main", "-S")
    printed = subprocess.run(command, input=json.dumps(payload).encode(), capture_output=True).stdout
    return str(json.loads(printed or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))


def _patterns_of_earlier_sessions(scratch: Path) -> list[str]:
    earlier = render("demo/earlier.jsonl.j2", cwd=str(scratch / "shop"), time_of=_time_of, failure=_FAILURE)
    (scratch / "earlier").mkdir()
    for number, session in enumerate(earlier.split("\n\n")):
        (scratch / f"earlier/{number}.jsonl").write_text(session + "\n", encoding="utf-8")
    engram = paths.python_command(sys.executable, "engram_core.cli.main")
    subprocess.run([*engram, "ingest", scratch / "earlier"], capture_output=True, check=True)
    report = subprocess.check_output([*engram, "patterns", "--json"], cwd=scratch / "shop")
    return [pattern["summary"] for pattern in json.loads(report)]


def _memories_kept() -> list[dict[str, Any]]:
    db = database.connect(users_folder())
    if jobs.pending_count(db):
        failures = [*(pause.reason for pause in jobs.pauses(db)), *(job.error for job in jobs.digests(db))]
        cause = next(
            filter(None, [*failures, *Notices(users_folder()).standing().values()]), "the worker did not run"
        )
        raise EngramError(f"the demo's digest failed: {cause}; `engram doctor` checks the install")
    return [details.of_memory(memory, projects.names(db)) for memory in memories.visible(db, None)]
