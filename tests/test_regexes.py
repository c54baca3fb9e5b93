"""Regular expressions that are compiled on first use."""

import gc
import importlib
import re

import pytest

from engram_core.text.regexes import DeferredPattern, regex
from tests.support.isolation import ROOT


def test_it_matches_as_the_compiled_pattern_does():
    word = regex(r"(?P<first>a)b+", re.IGNORECASE)
    assert word.search("xABB")["first"] == "A"
    assert word.sub("-", "ab, Abb") == "-, -"
    assert word.search("b") is None


def test_every_one_in_the_code_compiles():
    """An import does not show that."""
    for path in (ROOT / "engram_core").rglob("*.py"):
        if "regexes import regex" in path.read_text("utf-8"):
            importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    gc.unfreeze()  # an ingest in this process hides objects from the collector
    deferred = [each for each in gc.get_objects() if type(each) is DeferredPattern]
    assert len(deferred) > 100
    for each in deferred:
        each.search(each.pattern[:0])


def test_nothing_is_compiled_until_it_is_used():
    broken = regex("(")
    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.match("")
    broken.pattern = ""  # a traceback may keep it alive for the other test
