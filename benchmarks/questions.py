"""How often a search of real history has a right session among its first five hits.

The history becomes one project, which is imported as a user would: `engram ingest --all`, then
`engram patterns`. Each question goes, unchanged and with no filter, to the use case behind `engram search`.
A file of questions is a JSON list, each with its `question` and the ids of the `sessions` that answer it.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from replaying.history import copy_as_one_project
from scratch import new_repository, run_engram, scratch_env

from engram_core.app import scope, search
from engram_core.app.core import Core
from engram_core.data_folder import users_folder
from engram_core.store import indexing
from engram_core.store.database import transaction

FIRST_HITS = 5
_RANKED_HITS = 10  # a session further down counts as not found
_DOWNLOAD_VARIABLES = ("HF_HUB_", "SSL_CERT_")


class Way(NamedTuple):
    keeps_conversation: bool
    is_semantic: bool
    must: float  # the least share of questions that are answered


WAYS = {
    "default": Way(keeps_conversation=False, is_semantic=False, must=0.55),
    "conversation": Way(keeps_conversation=True, is_semantic=False, must=0.75),
    "semantic": Way(keeps_conversation=True, is_semantic=True, must=0.80),
}


def variables_for(way: Way, folder: Path) -> dict[str, str]:
    """The two ways that keep the conversation share a store."""
    for_downloads = {name: os.environ[name] for name in os.environ if name.startswith(_DOWNLOAD_VARIABLES)}
    return {
        **scratch_env(folder / "home"),
        **for_downloads,
        "ENGRAM_HOME": str(folder / ("with-conversation" if way.keeps_conversation else "default")),
        "ENGRAM_KEEP_CONVERSATION": str(way.keeps_conversation),
        "ENGRAM_SEMANTIC": str(way.is_semantic),
    }


def import_history(reindex: bool) -> None:
    is_new = not Path(users_folder().path).exists()
    if reindex and not is_new:
        with closing(Core.open(users_folder())) as core, transaction(core.db):
            indexing.start_over(core.db)
    run_engram("ingest", "--all")  # with `semantic`, it also embeds
    if is_new:
        run_engram("patterns")


def rank_of_answer(core: Core, question: str, sessions: list[str]) -> int | None:
    """Returns the place of the first hit from one of the sessions, counting from 1."""
    found = search.search(core, search.Query(question, scope.at_folder(os.getcwd()), most=_RANKED_HITS))
    if found.warning:
        sys.exit(found.warning)
    return next((rank for rank, hit in enumerate(found.hits, start=1) if hit.session in sessions), None)


def share_answered(name: str, file: Path, show_misses: bool) -> float:
    """Asks a file's questions, and prints its line."""
    questions = json.loads(file.read_text("utf-8"))
    with closing(Core.open(users_folder())) as core:
        ranks = [rank_of_answer(core, asked["question"], asked["sessions"]) for asked in questions]
    missed = [asked for asked, rank in zip(questions, ranks, strict=True) if not rank or rank > FIRST_HITS]
    share = 1 - len(missed) / len(questions)
    reciprocal_rank = statistics.mean(1 / rank if rank else 0 for rank in ranks)
    print(
        f"{name:<14}{file.name}: {share:.0%} of {len(questions)} in the first {FIRST_HITS},"
        f" {ranks.count(1) / len(questions):.0%} first, mean reciprocal rank {reciprocal_rank:.3f}",
        flush=True,
    )
    if show_misses:
        for asked in missed:
            print(f"  missed: {asked['question']}")
    return share


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, help="the folder that holds projects/")
    parser.add_argument("questions", type=Path, nargs="+", help="JSON files")
    parser.add_argument("--only", choices=list(WAYS), action="append", help="repeatable")
    parser.add_argument("--keep", type=Path, help="a folder to keep the stores in, or to reuse them from")
    parser.add_argument("--reindex", action="store_true", help="index the kept stores anew")
    parser.add_argument("--misses", action="store_true", help="list the questions that were missed")
    return parser.parse_args()


def main() -> int:
    given = parse_arguments()
    files = [file.resolve() for file in given.questions]
    missed = False
    with tempfile.TemporaryDirectory() as temporary:
        folder = (given.keep or Path(temporary)).resolve()
        repository = folder / "project"
        if not repository.exists():
            copy_as_one_project(given.history, repository, folder / "home/.claude")
            new_repository(repository)
        for name in given.only or WAYS:
            with patch.dict(os.environ, variables_for(WAYS[name], folder), clear=True), chdir(repository):
                import_history(given.reindex)
                for file in files:
                    missed |= share_answered(name, file, given.misses) < WAYS[name].must
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
