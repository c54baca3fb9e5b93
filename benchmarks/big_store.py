"""Generates memories whose words are as unevenly spread as those of real text."""

import itertools
import random
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import scratch  # noqa: F401  (it makes engram_core importable)

from engram_core.brief.publish import publish
from engram_core.data_folder import users_folder
from engram_core.memories import gate
from engram_core.model.memory import USER, Memory, MemoryKind
from engram_core.project import locate
from engram_core.store import changelog, database, identity, indexing, opening

_COMMON = (
    "test file error user request config build database cache token server client query deploy module"
    " function service migration session handler schema timeout retry index package script route log"
)
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_MADE_UP = ["".join(parts) for parts in itertools.product(_SYLLABLES, repeat=3)][::11]
WORDS = [*_COMMON.split(), *_MADE_UP]  # the most frequent first
_ZIPF_WEIGHTS = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(WORDS))))

_YEAR = 365 * 86400
_MEMORIES_PER_PREFERENCE = 500
# Half are files, a quarter commands and a quarter phrases.
_CUE_SHAPES = (
    "file:src/{common}/{rare}.py",
    "file:src/{common}/{rare}/**",
    "file:tests/**/test_{rare}*.py",
    "file:web/{rare}/*.{{ts,tsx}}",
    "command:{program} {rare}",
    "command:{program} {common} --{rare}",
    "{common} {rare}",
    "{rare} {common} limit",
)
_PROGRAMS = ("git", "make", "npm run", "uv run", "docker compose")


def prose(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=_ZIPF_WEIGHTS, k=words))


def texts(count: int) -> list[str]:
    """Returns the same texts each time."""
    chance = random.Random(1)
    return [f"The {prose(chance, chance.randint(8, 30))}." for _ in range(count)]


def cues(count: int) -> list[str]:
    """Returns the same cues each time."""
    chance = random.Random(2)
    return [
        shape.format(
            common=chance.choice(_COMMON.split()),
            rare=chance.choice(_MADE_UP),
            program=chance.choice(_PROGRAMS),
        )
        for shape in itertools.islice(itertools.cycle(_CUE_SHAPES), count)
    ]


def add_memories(folder: Path, count: int, cued: int = 0) -> None:
    """Adds them to the folder's project, dated over the last year. `cued` of them have a cue, set by hand.

    They go straight to the gate in one transaction, as the use case would compare each with all the others.
    """
    a_year_ago = time.time() - _YEAR
    cue_by_number = dict(zip(random.Random(3).sample(range(count), cued), cues(cued), strict=True))
    with closing(opening.connect(users_folder())) as db:
        with database.transaction(db):
            project = identity.register(db, locate(str(folder)))
            for number, text in enumerate(texts(count)):
                kind: MemoryKind = "preference" if number % _MEMORIES_PER_PREFERENCE == 0 else "fact"
                said_at = a_year_ago + _YEAR * number / count
                memory = new_memory(project, kind, text, said_at)
                if number in cue_by_number:
                    memory = replace(memory, cues=[cue_by_number[number]], cues_by_hand=True)
                gate.add_copy(db, memory)
            indexing.catch_up(db)
            publish(db, [project])
        database.empty_wal(db, wait_ms=0)


def new_memory(project: str, kind: MemoryKind, text: str, said_at: float) -> Memory:
    return Memory(
        id=changelog.new_id(),
        kind=kind,
        project=project,
        topic="",
        text=text,
        quote="",
        origin=USER,
        session="",
        time=said_at,
    )
