"""How many starts get the brief's friction line, when each developer's sessions are replayed in order.

At each start the store holds only what had happened by then. A start counts if the line qualifies, even where
it has been told before or the brief has no room. Exits 1 if that is over 15% of all starts.
"""

import argparse
import re
import sys
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from scratch import scratch_home

from engram_core.app.core import Core
from engram_core.capture import history
from engram_core.capture.ingest import ingest
from engram_core.data_folder import users_folder
from engram_core.model.session import Step
from engram_core.patterns.update import update
from engram_core.store import resume, sightings, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import transaction

MOST_SHARE = 0.15
_DEVELOPER = re.compile(r"-Users-([^-]+)-")


def replay(transcripts: list[Path]) -> list[list[str]]:
    """Returns the signals on the line at each start. All the transcripts count as one project's."""
    with scratch_home(), closing(Core.open(users_folder())) as core:
        project, steps_by_session = _read(core, transcripts)
        starts = sorted(steps[0].time for steps in steps_by_session.values())
        lines = []
        known: dict[int, int] = {}
        for now in starts:
            _advance(core.db, steps_by_session, known, now)
            with patch("time.time", return_value=now):
                update(core.db, also_open=True)
            standing = resume.standing_friction(resume.friction_times(core.db, project, now), now)
            lines.append([friction.signal for friction in standing])
        return lines


def _read(core: Core, transcripts: list[Path]) -> tuple[str, dict[int, list[Step]]]:
    """Reads the sessions into one project, and returns that and the steps of each."""
    project = ""
    steps_by_session = {}
    for transcript in history.collect(transcripts):
        session = history.session_for(core.db, transcript)
        if isinstance(session, str):
            continue
        ingest(core.db, session, core.redactor())
        project = project or session.project
        core.db.execute("UPDATE sessions SET project = ? WHERE n = ?", (project, session.n))
        if steps := step_log.read(core.db, session.n):
            steps_by_session[session.n] = sorted(steps, key=lambda step: step.time)
    return project, steps_by_session


def _advance(
    db: Connection, steps_by_session: dict[int, list[Step]], known: dict[int, int], now: int
) -> None:
    """Leaves each session with its steps before `now`. `known` has how many each had at the last start."""
    with transaction(db):
        for session, steps in steps_by_session.items():
            earlier = [step for step in steps if step.time < now]
            if known.get(session) != len(earlier):
                known[session] = len(earlier)
                step_log.replace(db, session, earlier)
                last_at = earlier[-1].time if earlier else 0
                db.execute("UPDATE facts SET last_at = ? WHERE session = ?", (last_at, session))
                sightings.look_again(db, session)


def print_row(name: str, lines: list[list[str]]) -> float:
    """Prints how many of the starts have a line, and returns that share."""
    shown = sum(map(bool, lines))
    share = shown / max(len(lines), 1)
    signals = Counter(signal for line in lines for signal in line)
    named = ", ".join(f"{signal} {count}" for signal, count in signals.most_common())
    print(f"{name:<8}{shown:>4} of {len(lines):<4}{share:>5.0%}  {named}")
    return share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, help="a folder that holds projects/-Users-NAME-*/*.jsonl")
    parser.add_argument("developers", nargs="*", metavar="NAME", help="by default, all")
    given = parser.parse_args()

    by_developer = defaultdict(list)
    for file in sorted(given.history.glob("projects/*/*.jsonl")):
        match = _DEVELOPER.match(file.parent.name)
        if match and (match[1] in given.developers or not given.developers):
            by_developer[match[1]].append(file)
    if not by_developer:
        sys.exit(f"{given.history} has no such sessions")

    all_lines = []
    for developer, transcripts in by_developer.items():
        lines = replay(transcripts)
        print_row(developer, lines)
        all_lines += lines
    return int(print_row("all", all_lines) > MOST_SHARE)


if __name__ == "__main__":
    sys.exit(main())
