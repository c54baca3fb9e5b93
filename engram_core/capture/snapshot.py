"""Records what a compaction would lose: the branch, the uncommitted files, open todos and the last error."""

import time

from engram_core.capture.exclusions import Exclusions
from engram_core.model.session import Session
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts as stored_facts
from engram_core.store import step_log
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.system import git
from engram_core.text.strings import clip, one_line, some_of

_RECENT_STEPS = 200
_MOST_FILES_COUNTED = 500
_MOST_FILES_NAMED = 4
_MOST_TODOS_NAMED = 2
_STATUS_PREFIX = len("XY ")  # `git status --porcelain` puts two letters and a space before each path

# In characters.
_LONGEST_BRANCH = 40
_LONGEST_LIST = 100
_LONGEST_ERROR = 90


def take_snapshot(db: Connection, session: Session, redact: Redactor) -> None:
    """Stores one line in the session's facts, such as "on main · uncommitted: a.py · todo: Add tests"."""
    names = _uncommitted_files(session.worktree)
    exclusions = Exclusions(db)
    if exclusions.any_holds:  # git lists a repository inside this one
        names = [name for name in names if not exclusions.of_path(f"{session.worktree}/{name}").is_excluded]
    files = [one_line(redact(name)) for name in names]
    with transaction(db):
        facts = stored_facts.load(db, session.n)
        todos = list(facts.todos.values())
        texts_by_label = {
            "on": clip(session.branch, _LONGEST_BRANCH),
            "uncommitted:": clip(some_of(files, _MOST_FILES_NAMED), _LONGEST_LIST),
            "todo:": clip(some_of(todos, _MOST_TODOS_NAMED), _LONGEST_LIST),
            "last error:": clip(_last_unresolved_error(db, session), _LONGEST_ERROR),
        }
        facts.snapshot = " · ".join(f"{label} {text}" for label, text in texts_by_label.items() if text)
        facts.snapshot_at = time.time()
        stored_facts.save(db, facts)


def _last_unresolved_error(db: Connection, session: Session) -> str:
    """Returns the error of the last failed call whose latest attempt also failed, or ""."""
    steps = step_log.read(db, session.n, last=_RECENT_STEPS)
    latest_attempts = {(step.tool, step.target): step for step in steps}
    for step in reversed(steps):
        if step.failed and latest_attempts[step.tool, step.target].failed:
            return step.error
    return ""


def _uncommitted_files(worktree: str) -> list[str]:
    status = git.ask(worktree, "status", "--porcelain", "--no-renames", "-z") or ""
    files = [entry[_STATUS_PREFIX:] for entry in status.split("\0") if entry]
    return files[:_MOST_FILES_COUNTED]
