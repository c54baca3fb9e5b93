"""Generated memories whose words are as unevenly spread as those of real text."""

import itertools
import random
import time

from engram_core.brief.publish import publish
from engram_core.data_folder import users_folder
from engram_core.memories import gate
from engram_core.model.memory import Memory
from engram_core.project import locate
from engram_core.store import changelog, database, identity, indexing, opening

_COMMON = (
    "test file error user request config build database cache token server client query deploy module"
    " function service migration session handler schema timeout retry index package script route log"
)
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_MADE_UP = ["".join(parts) for parts in itertools.product(_SYLLABLES, repeat=3)][::11]
WORDS = [*_COMMON.split(), *_MADE_UP]
_BY_ZIPF = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(WORDS))))


def prose(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=_BY_ZIPF, k=words))


def texts(count: int) -> list[str]:
    chance = random.Random(1)
    return [f"The {prose(chance, chance.randint(8, 30))}." for _ in range(count)]


def add_memories(folder: str, count: int) -> None:
    """All in one project, over a year. One in 500 is a preference."""
    db, now = opening.connect(users_folder()), time.time()
    with database.transaction(db):
        project = identity.register(db, locate(folder))
        for number, text in enumerate(texts(count)):
            kind, when = "fact" if number % 500 else "preference", now - (1 - number / count) * 365 * 86400
            gate.add_copy(db, Memory(changelog.new_id(), kind, project, "", text, "", "user", "", when))
        indexing.catch_up(db)
        publish(db, [project])
    database.empty_wal(db, wait_ms=0)
    db.close()
