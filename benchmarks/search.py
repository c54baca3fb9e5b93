"""Search, recall, the status line and the TUI with 100,000 memories in one project.

Each whole process is timed in turn with a bare `python -I -S -c pass`. Exits 1 where a target is missed.
"""

import asyncio
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from scratch import ROOT, scratch_env

from engram_core.data_folder import users_folder
from engram_core.store import opening

sys.path.insert(0, str(ROOT))

import big_store
from timing import Process, bare, hook_command, medians

from engram_core.tui.app import Browser

MEMORIES, RUNS = 100_000, 30


def cases(folder: Path) -> Iterator[tuple[str, Process, float, int]]:
    """Each with the most that it may take: times the bare interpreter, and megabytes."""
    chance, known = random.Random(2), big_store.texts(RUNS + 2)
    queries = {
        "two rare words": " ".join(big_store.WORDS[5000:5002]),
        "a question": f"why did we change the {known[0]}",
        "common words": "test file error user",
        "100 words": big_store.prose(chance, 100),
    }
    for name, query in queries.items():
        yield (
            f"search, {name}",
            Process([ROOT / "scripts/engram", "search", query, "--json"], str, "id"),
            10,
            60,
        )

    def prompting(prompts: Iterator[str], must_print: str) -> Process:
        def payload() -> object:
            session = {"session_id": str(uuid.uuid4()), "cwd": str(folder)}  # a memory comes once in each
            return {"hook_event_name": "UserPromptSubmit", **session, "prompt": next(prompts)}

        env = {**os.environ, "ENGRAM_RECALL_ON_PROMPT": "1"}
        return Process(hook_command("UserPromptSubmit"), payload, must_print, env)

    yield "recall, about a memory", prompting(cycle([f"What about {known[0]}"]), "engram-notes"), 4, 20
    yield "recall, common words", prompting(cycle([queries["common words"]]), ""), 4, 20
    yield "recall, 100 words", prompting(cycle([queries["100 words"]]), ""), 4, 20
    yield "statusline", Process([ROOT / "scripts/engram", "statusline"], dict, f"{MEMORIES} memories"), 3, 20


async def keystrokes() -> tuple[float, float, float]:
    """Seconds to the first screen, and the median and the longest from a keystroke to its list."""
    start, times = time.perf_counter(), []
    browser = Browser(opening.connect(users_folder()), None)
    async with browser.run_test(size=(80, 24)):
        opened, typed = time.perf_counter() - start, f"test error {big_store.WORDS[900]}"
        for length in range(1, len(typed) + 1):
            browser.query_one("#search").value = typed[:length]
            start = time.perf_counter()
            browser.action_reload()
            times.append(time.perf_counter() - start)
    return opened, statistics.median(times), max(times)


def main() -> int:
    missed = False
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ.update(scratch_env(Path(home).resolve()), CLAUDE_PLUGIN_ROOT=str(ROOT))
        subprocess.run(["git", "init", "-q", folder := Path.home() / "shop"], check=True)
        os.chdir(folder)
        big_store.add_memories(str(folder), MEMORIES)
        for name, process, most_ratio, most_megabytes in list(cases(folder)):
            (seconds, start), peak = medians(RUNS, process, bare()), process.peak_megabytes()
            ratio = seconds / start
            print(f"{name:<26}{seconds * 1000:>6.1f} ms{ratio:>6.2f}× of {most_ratio:<3}{peak:>5.1f} MB")
            missed |= ratio > most_ratio or peak > most_megabytes
        opened, usual, longest = (seconds * 1000 for seconds in asyncio.run(keystrokes()))
        print(f"ui: first screen {opened:.0f} ms; a keystroke {usual:.0f} ms, at most {longest:.0f} ms")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
