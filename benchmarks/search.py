"""Search, recall, the status line and the TUI with 100,000 memories in one project.

Each whole process is timed in turn with a bare `python -I -S -c pass`. Exits 1 where a target is missed.
"""

import argparse
import asyncio
import os
import random
import statistics
import sys
import time
import uuid
from contextlib import chdir, closing
from pathlib import Path
from typing import NamedTuple

import big_store
from scratch import ENGRAM, ROOT, new_repository, scratch_home
from textual.widgets import Input
from timing import Process, bare, hook_command, medians

from engram_core.app.core import Core
from engram_core.data_folder import users_folder
from engram_core.tui.app import Browser


class Target(NamedTuple):
    """The most that a process may take."""

    times_bare: float
    megabytes: int


SEARCH = Target(times_bare=7, megabytes=60)
RECALL = Target(times_bare=4, megabytes=20)
STATUSLINE = Target(times_bare=3, megabytes=20)


class Case(NamedTuple):
    name: str
    process: Process
    target: Target


def cases(folder: Path, memories: int) -> list[Case]:
    a_memory = big_store.texts(1)[0]
    rare_words = " ".join(big_store.WORDS[5000:5002])
    common_words = "test file error user"
    many_words = big_store.prose(random.Random(2), 100)
    statusline = Process([ENGRAM, "statusline"], lambda: {}, must_print=f"{memories} memories")
    return [
        Case("search, two rare words", searching(rare_words), SEARCH),
        Case("search, a question", searching(f"why did we change the {a_memory}"), SEARCH),
        Case("search, common words", searching(common_words), SEARCH),
        Case("search, 100 words", searching(many_words), SEARCH),
        Case("recall, about a memory", prompting(folder, f"What about {a_memory}", "engram-notes"), RECALL),
        Case("recall, common words", prompting(folder, common_words), RECALL),
        Case("recall, 100 words", prompting(folder, many_words), RECALL),
        Case("statusline", statusline, STATUSLINE),
    ]


def searching(query: str) -> Process:
    return Process([ENGRAM, "search", query, "--json"], must_print="id")


def prompting(folder: Path, prompt: str, must_print: str = "") -> Process:
    def payload() -> object:
        return {
            "hook_event_name": "UserPromptSubmit",
            "session_id": str(uuid.uuid4()),  # a memory is recalled once in each session
            "cwd": str(folder),
            "prompt": prompt,
        }

    env = {**os.environ, "ENGRAM_RECALL_ON_PROMPT": "1"}
    return Process(hook_command("UserPromptSubmit"), payload, must_print, env)


def meets_target(case: Case, runs: int) -> bool:
    """Measures the case and prints its line."""
    seconds, bare_seconds = medians(runs, case.process, bare())
    megabytes = case.process.peak_megabytes()
    ratio = seconds / bare_seconds
    most = case.target
    print(
        f"{case.name:<26}{seconds * 1000:>6.1f} ms{ratio:>6.2f}× of {most.times_bare:<3}{megabytes:>5.1f} MB",
        flush=True,
    )
    return ratio <= most.times_bare and megabytes <= most.megabytes


async def measure_ui() -> None:
    """Prints the time to the first screen, and from each keystroke to its list."""
    typed = f"test error {big_store.WORDS[900]}"
    keystrokes = []
    start = time.perf_counter()
    with closing(Core.open(users_folder())) as core:
        browser = Browser(core, place=None)
        async with browser.run_test(size=(80, 24)):
            first_screen = milliseconds_since(start)
            for length in range(1, len(typed) + 1):
                browser.query_one("#search", Input).value = typed[:length]
                start = time.perf_counter()
                browser.action_reload()
                keystrokes.append(milliseconds_since(start))
    usual = statistics.median(keystrokes)
    longest = max(keystrokes)
    print(f"ui: first screen {first_screen:.0f} ms; a keystroke {usual:.0f} ms, at most {longest:.0f} ms")


def milliseconds_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=100_000, help="the rare words need some thousands")
    parser.add_argument("--runs", type=int, default=30, help="of each process (default: 30)")
    given = parser.parse_args()
    missed = False
    with scratch_home(CLAUDE_PLUGIN_ROOT=str(ROOT)) as home:
        folder = new_repository(home / "shop")
        with chdir(folder):
            big_store.add_memories(folder, given.memories)
            for case in cases(folder, given.memories):
                if not meets_target(case, given.runs):
                    missed = True
            asyncio.run(measure_ui())
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
