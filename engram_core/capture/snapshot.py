"""What a compaction would lose: the branch, dirty files, open todos and the last error."""

import os
import subprocess
import time

from engram_core.model.session import Session
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts as stored
from engram_core.store import step_log
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.text.strings import clip, one_line, some_of


def take_snapshot(db: Connection, session: Session, redact: Redactor) -> None:
    dirty = [one_line(redact(name)) for name in _dirty_files(session.worktree)]
    with transaction(db):
        facts = stored.load(db, session.n)
        steps = step_log.read(db, session.n, last=200)
        outcomes = {(step.tool, step.target): step.outcome for step in steps}
        unresolved = [step for step in steps if step.failed and outcomes[step.tool, step.target] == "error"]
        parts = {
            "on": clip(session.branch, 40),
            "uncommitted:": clip(some_of(dirty, 4), 100),
            "todo:": clip(some_of(list(facts.todos.values()), 2), 100),
            "last error:": clip(unresolved[-1].error, 90) if unresolved else "",
        }
        facts.snapshot = " · ".join(f"{label} {text}" for label, text in parts.items() if text)
        facts.snapshot_at = time.time()
        stored.save(db, facts)


def _dirty_files(worktree: str) -> list[str]:
    # No index refresh and no file-system monitor: nothing is written to the repository or left running.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", worktree]
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        status = subprocess.run(
            [*command, "status", "--porcelain", "--no-renames", "-z"],
            capture_output=True, encoding="utf-8", errors="replace", timeout=5, env=env,
        )  # fmt: skip
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [entry[3:] for entry in status.stdout.split("\0") if entry][:500]
