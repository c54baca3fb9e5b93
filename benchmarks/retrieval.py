"""Search quality on LoCoMo and DevMemBench, by words alone and with `semantic`.

Each conversation is written as Claude Code transcripts, one record for each turn, and read by `engram ingest`
with `keep_conversation` on. Each question goes, unchanged, to the use case behind `engram search`.
"""

import argparse
import json
import os
import re
import statistics
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from scratch import run_engram, scratch_home

from engram_core.app import scope, search
from engram_core.app.core import Core
from engram_core.app.entries import Hit
from engram_core.data_folder import users_folder
from tests.support.transcript import Transcript

_SECONDS_BETWEEN_TURNS = 30
_LAST_LOCOMO_CATEGORY = 4  # the fifth has no answer in the conversation
_DOWNLOAD_VARIABLES = ("HF_HUB_", "SSL_CERT_")


class Turn(NamedTuple):
    id: str
    is_users: bool
    text: str


class Question(NamedTuple):
    text: str
    folder: Path  # of the project that it is asked in
    wanted: set[str]  # the ids of the turns, or of the sessions, that answer it


class DataSet(NamedTuple):
    name: str
    write: Callable[[Path], list[Question]]  # writes its transcripts, and returns its questions
    recall: Callable[[Core, Question], float]
    targets: dict[str, float]  # the least recall, for each way to search


def write_session(folder: Path, session_id: str, start: datetime, turns: list[Turn]) -> None:
    age = time.time() - start.timestamp()
    transcript = Transcript(Path.home() / ".claude/projects/all", folder, session_id, age)
    for turn in turns:
        if turn.is_users:
            transcript.user(turn.text, uuid=turn.id)
        else:
            transcript.assistant(turn.text, uuid=turn.id)
        transcript.later(_SECONDS_BETWEEN_TURNS)


def write_locomo(path: Path) -> list[Question]:
    """Makes each conversation a project."""
    questions = []
    for sample in json.loads(path.read_text("utf-8")):
        name = sample["sample_id"]
        folder = Path.home() / name
        write_locomo_conversation(folder, name, sample["conversation"])
        for asked in sample["qa"]:
            evidence = re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))
            if evidence and asked["category"] <= _LAST_LOCOMO_CATEGORY:
                wanted = {f"{name} {turn}" for turn in evidence}
                questions.append(Question(asked["question"], folder, wanted))
    return questions


def write_locomo_conversation(folder: Path, name: str, conversation: dict) -> None:
    for key in conversation:
        if not re.fullmatch(r"session_\d+", key):
            continue
        turns = []
        for said in conversation[key]:
            is_users = said["speaker"] == conversation["speaker_a"]
            turns.append(Turn(f"{name} {said['dia_id']}", is_users, f"{said['speaker']}: {said['text']}"))
        start = datetime.strptime(conversation[f"{key}_date_time"], "%I:%M %p on %d %B, %Y")
        write_session(folder, str(uuid.uuid4()), start, turns)


def write_devmembench(source: Path) -> list[Question]:
    """Puts all the sessions in one project."""
    folder = Path.home() / "devmembench"
    for session in json.loads((source / "sessions.json").read_text("utf-8")):
        turns = []
        for said in session["messages"]:
            turns.append(Turn(str(uuid.uuid4()), said["role"] == "user", said["content"]))
        start = datetime.fromisoformat(session["metadata"]["date"])
        write_session(folder, session["sessionId"], start, turns)

    questions = []
    for asked in json.loads((source / "questions.json").read_text("utf-8")):
        if asked["haystackSessionIds"]:
            questions.append(Question(asked["question"], folder, set(asked["haystackSessionIds"])))
    return questions


def hits_for(core: Core, question: Question, most: int) -> list[Hit]:
    place = scope.at_folder(str(question.folder))
    query = search.Query(question.text, place, most=most, sources=search.PARTS["conversation"])
    found = search.search(core, query)
    if found.warning:
        sys.exit(found.warning)
    return found.hits


def turn_recall(core: Core, question: Question) -> float:
    """Returns the share of the question's evidence turns that are in the top 10."""
    turns = [hit.turn for hit in hits_for(core, question, most=10)]
    return len(question.wanted.intersection(turns)) / len(question.wanted)


def session_recall(core: Core, question: Question) -> float:
    """Returns the share of the question's sessions that are among the first five that the hits name."""
    sessions = [hit.session for hit in hits_for(core, question, most=100)]
    first_five = list(dict.fromkeys(sessions))[:5]
    return len(question.wanted.intersection(first_five)) / len(question.wanted)


LOCOMO = DataSet("LoCoMo recall@10", write_locomo, turn_recall, {"lexical": 0.74, "semantic": 0.80})
DEVMEMBENCH = DataSet(
    "DevMemBench session recall@5", write_devmembench, session_recall, {"lexical": 0.90, "semantic": 0.90}
)


def mean_recall(data_set: DataSet, questions: list[Question], way: str) -> float:
    os.environ["ENGRAM_SEMANTIC"] = str(way == "semantic")
    run_engram("ingest", "--all")  # with `semantic`, it also embeds
    with closing(Core.open(users_folder())) as core:
        return statistics.mean(data_set.recall(core, question) for question in questions)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="its JSON file")
    parser.add_argument("devmembench", type=Path, help="the folder with sessions.json and questions.json")
    parser.add_argument("--only", choices=["lexical", "semantic"])
    parser.add_argument("--questions", type=int, help="ask only the first so many of each set")
    given = parser.parse_args()
    ways = [given.only] if given.only else ["lexical", "semantic"]
    for_downloads = {name: os.environ[name] for name in os.environ if name.startswith(_DOWNLOAD_VARIABLES)}

    missed = False
    for data_set, path in ((LOCOMO, given.locomo), (DEVMEMBENCH, given.devmembench)):
        with scratch_home(ENGRAM_KEEP_CONVERSATION="1", **for_downloads):
            questions = data_set.write(path)[: given.questions]
            for way in ways:
                recall = mean_recall(data_set, questions, way)
                print(f"{data_set.name}: {recall:.3f} {way}", flush=True)
                missed |= recall < data_set.targets[way]
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
