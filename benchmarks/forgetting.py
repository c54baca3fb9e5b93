"""Forgets ten unrelated memories in a store of real history, with 0.6.1 and with this release.

Counts the stored texts that each changes, and those that `doctor --fix` does not restore after 0.6.1.
"""

import argparse
import json
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from scratch import ENGRAM, new_repository, scratch_env, scratch_home

from engram_core.store import step_log
from tests.support import last_release

# Made up, with the openings that memories and sessions commonly have.
MEMORIES = [
    "The database for local development is Postgres 16 on port 5433",
    "The implementation of the invoice exporter lives in the billing service",
    "Implement the following rule for refunds: anything over 500 euros needs a second approval",
    "All tests pass only when the mock payment gateway is started first",
    "The checkpoint for the recommendation model is saved every 2000 steps",
    "git commit -m messages in the shop repository start with the ticket number",
    "The changes to the pricing page must be approved by marketing",
    "The session cookie of the storefront expires after 30 minutes",
    "Here's a summary of the hosting contract: it renews every March",
    "The problem is that the warehouse printer only accepts A5 labels",
]
_EXCERPTS = ("title", "title_rank", "request", "edit_request", "reply", "recap", "todos", "snapshot")
_KINDS_READ = ("excerpt", "step", "turn")  # drafts and patterns are made from these


class Place(NamedTuple):
    kind: str
    session: int  # 0 for a pattern
    key: object


def run(launcher: Path, home: Path, *arguments: str | Path) -> dict:
    """Runs a command in the home's own repository, and returns its JSON."""
    command = ["sh", launcher, *arguments, "--json"]
    done = subprocess.run(command, env=scratch_env(home), cwd=home / "shop", capture_output=True, text=True)
    if not done.stdout:
        sys.exit(f"engram {arguments[0]} failed: {done.stderr}")
    return json.loads(done.stdout)


def copy_of(home: Path, name: str) -> Path:
    copy = home.with_name(name)
    shutil.copytree(home / ".claude/engram", copy / ".claude/engram")
    new_repository(copy / "shop")
    return copy


def forget_all(launcher: Path, home: Path) -> float:
    """Returns the seconds that a forget took on average."""
    seconds = 0.0
    for text in MEMORIES:
        memory = run(launcher, home, "add", text)
        started = time.monotonic()
        run(launcher, home, "forget", memory["id"])
        seconds += time.monotonic() - started
    return seconds / len(MEMORIES)


def stored_texts(home: Path) -> dict[Place, object]:
    texts: dict[Place, object] = {}
    with closing(sqlite3.connect(home / ".claude/engram/engram.db")) as db:
        for session, *values in db.execute(f"SELECT session, {', '.join(_EXCERPTS)} FROM facts").fetchall():
            for name, value in zip(_EXCERPTS, values, strict=True):
                texts[Place("excerpt", session, name)] = value
            for step in step_log.read(db, session):
                texts[Place("step", session, step.seq)] = step
        for session, key, text in db.execute("SELECT session, key, text FROM turns"):
            texts[Place("turn", session, key)] = text
        for session, *bullets in db.execute("SELECT session, status, last_change, next FROM resume_points"):
            texts[Place("draft", session, "")] = bullets
        for project, kind, key, *content in db.execute("SELECT * FROM patterns"):
            texts[Place("pattern", 0, (project, kind, key))] = content
    return texts


def report(label: str, expected: dict[Place, object], home: Path, show: bool = False) -> None:
    found = stored_texts(home)
    differing = [place for place in expected.keys() | found.keys() if expected.get(place) != found.get(place)]
    sessions = {place.session for place in differing if place.kind in _KINDS_READ}
    by_kind = dict(sorted(Counter(place.kind for place in differing).items()))
    print(f"{label}: {len(differing)} texts differ, in {len(sessions)} sessions {by_kind}", flush=True)
    if show:
        for place in differing:
            print(f"  {place}\n    was {expected.get(place)!r}\n    is  {found.get(place)!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="transcripts")
    parser.add_argument("--keep-conversation", action="store_true", help="also keep, and compare, the turns")
    parser.add_argument("--show", action="store_true", help="print what differs after the repair")
    arguments = parser.parse_args()
    transcripts = arguments.folder.resolve()

    with scratch_home() as scratch:
        old_release = last_release.unpack_into(scratch / "release") / "scripts/engram"
        undamaged = scratch / "undamaged"
        new_repository(undamaged / "shop")
        if arguments.keep_conversation:
            run(old_release, undamaged, "config", "set", "keep_conversation", "true")
        print(f"{run(old_release, undamaged, 'ingest', transcripts)['sessions']} sessions")
        run(old_release, undamaged, "doctor")  # which brings the patterns up to date
        old = copy_of(undamaged, "old")
        new = copy_of(undamaged, "new")
        before = stored_texts(undamaged)

        seconds = forget_all(ENGRAM, new)
        report(f"this release, {seconds:.1f} s a forget", before, new)
        seconds = forget_all(old_release, old)
        report(f"0.6.1, {seconds:.1f} s a forget", before, old)

        run(ENGRAM, undamaged, "doctor", "--fix")
        started = time.monotonic()
        fixed = run(ENGRAM, old, "doctor", "--fix")["fixed"]
        seconds = time.monotonic() - started
        report(f"0.6.1 and doctor --fix, {seconds:.0f} s", stored_texts(undamaged), old, arguments.show)
        print("\n".join(fixed))


if __name__ == "__main__":
    main()
