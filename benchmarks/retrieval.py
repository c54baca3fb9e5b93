"""Search quality on LoCoMo and DevMemBench, by words alone and with `semantic`.

Each conversation is written as Claude Code transcripts, one record for each turn, and read by `engram ingest`
with `keep_conversation` on. Each question goes, unchanged, to the function behind `engram search`.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path

from scratch import ROOT, scratch_env

from engram_core.data_folder import users_folder

sys.path.insert(0, str(ROOT))

from engram_core import project
from engram_core.app.core import Core
from engram_core.app.semantic import by_meaning
from engram_core.model.plain import Document
from engram_core.search import find
from engram_core.store import identity
from tests.support.transcript import Transcript

TARGETS = {"LoCoMo recall@10": (0.74, 0.77), "DevMemBench session recall@5": (0.90, 0.90)}
Search = Callable[[str, Path, int], list[Document]]


def write_session(folder: Path, name: str, start: datetime, turns: Iterable[tuple[str, bool, str]]) -> None:
    """Turns are an id, whether the user says it, and its text."""
    transcript = Transcript(
        Path.home() / ".claude/projects/all", folder, name, time.time() - start.timestamp()
    )
    for turn_id, is_user, text in turns:
        (transcript.user if is_user else transcript.assistant)(text, uuid=turn_id).later(30)


def locomo(path: Path) -> Callable[[Search], float]:
    """The share of a question's evidence turns in the top 10, over categories 1 to 4."""
    samples = json.loads(path.read_text("utf-8"))
    for sample in samples:
        talk, name = sample["conversation"], sample["sample_id"]
        for key in filter(re.compile(r"session_\d+").fullmatch, talk):
            turns = [
                (f"{name} {t['dia_id']}", t["speaker"] == talk["speaker_a"], f"{t['speaker']}: {t['text']}")
                for t in talk[key]
            ]
            start = datetime.strptime(talk[f"{key}_date_time"], "%I:%M %p on %d %B, %Y")
            write_session(Path.home() / name, str(uuid.uuid4()), start, turns)

    def score(search: Search) -> float:
        return statistics.mean(
            len(wanted & {hit["turn"] for hit in search(qa["question"], Path.home() / name, 10)})
            / len(wanted)
            for sample in samples
            for qa in sample["qa"]
            if (name := sample["sample_id"])
            and qa["category"] <= 4
            and (wanted := {f"{name} {turn}" for turn in re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))})
        )

    return score


def devmembench(folder: Path) -> Callable[[Search], float]:
    """The share of a question's sessions among the first five that the hits name, with all in one project."""
    home = Path.home() / "devmembench"
    for session in json.loads((folder / "sessions.json").read_text("utf-8")):
        turns = [(str(uuid.uuid4()), said["role"] == "user", said["content"]) for said in session["messages"]]
        write_session(home, session["sessionId"], datetime.fromisoformat(session["metadata"]["date"]), turns)
    questions = json.loads((folder / "questions.json").read_text("utf-8"))

    def share(search: Search, question: str, wanted: list[str]) -> float:
        named = list(dict.fromkeys(hit["session"] for hit in search(question, home, 100)))
        return len(set(wanted).intersection(named[:5])) / len(wanted)

    return lambda search: statistics.mean(
        share(search, q["question"], q["haystackSessionIds"]) for q in questions if q["haystackSessionIds"]
    )


def searcher(semantic: bool) -> Search:
    os.environ["ENGRAM_SEMANTIC"] = str(semantic)
    subprocess.run([ROOT / "scripts/engram", "ingest", "--all"], check=True, stdout=subprocess.DEVNULL)
    core = Core.open(users_folder())
    db = core.db
    nearest, warning = by_meaning(core)
    if warning:
        sys.exit(warning)

    def search(question: str, folder: Path, most: int) -> list[Document]:
        filters = find.filters_for(identity.find(db, project.locate(str(folder))), {"in": "conversation"})
        return [hit["document"] for hit in find.find(db, question, filters, most, time.time(), nearest)]

    return search


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="its JSON file")
    parser.add_argument("devmembench", type=Path, help="the folder with sessions.json and questions.json")
    given, missed = parser.parse_args(), False
    hub = {name: value for name, value in os.environ.items() if name.startswith(("HF_HUB_", "SSL_CERT_"))}
    for (name, targets), load, path in zip(
        TARGETS.items(), (locomo, devmembench), (given.locomo, given.devmembench), strict=True
    ):
        with tempfile.TemporaryDirectory() as folder:
            os.environ.clear()
            os.environ.update(scratch_env(Path(folder).resolve()) | hub, ENGRAM_KEEP_CONVERSATION="1")
            score = load(path)
            scores = [score(searcher(semantic)) for semantic in (False, True)]
        print(f"{name}: {scores[0]:.3f} lexical, {scores[1]:.3f} semantic", flush=True)
        missed |= any(got < target for got, target in zip(scores, targets, strict=True))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
