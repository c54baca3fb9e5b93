"""How often a paraphrased question finds its memory first, in several languages and with each model.

Each language of `multilingual.txt` is a project. It is asked its own questions, and then the English ones.
"""

import argparse
import os
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from scratch import new_repository, run_engram, scratch_home

from engram_core.api import Engram
from engram_core.app import scope, search
from engram_core.app.core import Core
from engram_core.data_folder import users_folder
from engram_core.settings import Settings

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_DOWNLOAD_VARIABLES = ("HF_HUB_", "SSL_CERT_")


class Case(NamedTuple):
    memory: str
    question: str


def cases_by_language() -> dict[str, list[Case]]:
    by_language: dict[str, list[Case]] = {}
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            language, memory, question = line.split(" | ")
            by_language.setdefault(language, []).append(Case(memory, question))
    return by_language


def count_found_first(core: Core, project: Path, cases: list[Case], asked: list[Case]) -> int:
    count = 0
    for case, as_asked in zip(cases, asked, strict=True):
        found = search.search(core, search.Query(as_asked.question, scope.at_folder(str(project)), most=1))
        if found.warning:
            raise SystemExit(found.warning)
        count += [hit.text for hit in found.hits] == [case.memory]
    return count


def report(name: str, home: Path, by_language: dict[str, list[Case]]) -> None:
    own = {}
    in_english = {}
    with closing(Core.open(users_folder())) as core:
        for language, cases in by_language.items():
            own[language] = count_found_first(core, home / language, cases, cases)
            in_english[language] = count_found_first(core, home / language, cases, by_language["en"])
    print(f"{name}\n  asked in the same language: {own}\n  asked in English: {in_english}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[Settings.semantic_model, MULTILINGUAL_MODEL])
    models = parser.parse_args().models
    by_language = cases_by_language()
    for_downloads = {name: os.environ[name] for name in os.environ if name.startswith(_DOWNLOAD_VARIABLES)}
    with scratch_home(**for_downloads) as home:
        for language, cases in by_language.items():
            project = new_repository(home / language)
            with Engram.open() as engram:
                for case in cases:
                    engram.add(case.memory, project=project)
        print(f"Found first, of {len(by_language['en'])} in each language")
        report("Words only", home, by_language)
        for model in models:
            run_engram("config", "set", "semantic_model", model)
            run_engram("config", "set", "semantic", "true")
            report(model, home, by_language)


if __name__ == "__main__":
    main()
