"""Tells a file's own test by its name, and detects the convention that the two change together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from posixpath import basename, dirname, splitext

from engram_core.model.pattern import OWN_TESTS, Pattern
from engram_core.store import sightings, tallies
from engram_core.store.connection import Connection
from engram_core.text.regexes import regex

_LEAST_SESSIONS = 3
_LEAST_SHARE = 0.15  # of the sessions that edited anything
_PAIRS_READ = 50
_MOST_LAYOUTS = 2
_LEAST_SHARE_OF_A_LAYOUT = 0.25  # of the commonest layout's pairs
_WEIGHT = 2
_REMEMBERED_PATHS = 4096

# The name of a test's file, without its extension, around the name of what it tests.
_TEST_NAME = regex(
    r"(?:test|tst|spec)[_-](.+)"  # test_cart.py, test-cart.R
    r"|(.+?)(?:[._-](?:integration|int|unit|e2e|internal))?"
    r"[._-](?:tests?|spec|unittest|cy|SUITE)"  # cart_test.go, cart.e2e.spec.ts
    r"|(.+?)(?:Integration)?(?:Tests?|Spec|Suite|(?<=[a-z])IT)"  # CartTest.java, CartTests.swift
    r"|Test([A-Z].*)"  # TestCart.java
)
_TEST_FOLDERS = frozenset(("test", "tests", "__tests__", "spec", "specs", "t", "Tests"))
# Such a file goes by its folder's name.
_MAIN_FILES = ("__init__", "index", "mod")
# A test may be written in any of its family's extensions.
_FAMILIES = (
    "js jsx mjs cjs ts tsx mts vue svelte",
    "c cc cpp cxx h hpp m mm",
    "java kt scala groovy",
    "ex exs",
    "pm pl t",
    "sh bash bats",
    "clj cljs cljc",
)
_FAMILY_OF = {f".{extension}": family for family in _FAMILIES for extension in family.split()}


@lru_cache(_REMEMBERED_PATHS)
def _tested_name(path: str) -> str:
    """Returns the name of what the file tests, or "" if it is no test."""
    name, _ = splitext(basename(path))
    if match := _TEST_NAME.fullmatch(name):
        return next(group for group in match.groups() if group)
    return "" if _TEST_FOLDERS.isdisjoint(path.split("/")[:-1]) else name


def is_test(path: str) -> bool:
    return bool(_tested_name(path))


def _family(path: str) -> str:
    _, extension = splitext(path)
    return _FAMILY_OF.get(extension, extension)


def _names_of(path: str) -> set[str]:
    """Returns the names that the file's test may go by: "cart" and "shop_cart" for shop/cart.py."""
    name, _ = splitext(basename(path))
    folder = basename(dirname(path))
    names = {name, name.lstrip("_"), f"{folder}_{name}"}
    if name in _MAIN_FILES:
        names.add(folder)
    return names


def pairs_among(files: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yields each file that is here with its own test, and that test."""
    code_by_name: dict[tuple[str, str], list[str]] = defaultdict(list)
    tests = []
    for path in sorted(files):
        if is_test(path):
            tests.append(path)
        else:
            for name in _names_of(path):
                code_by_name[name, _family(path)].append(path)
    for test in tests:
        namesakes = code_by_name.get((_tested_name(test), _family(test)), [])
        namesakes = namesakes or _near_namesakes(test, code_by_name)
        if test.endswith(".go"):  # Go's tests are always in their package's folder
            namesakes = [path for path in namesakes if dirname(path) == dirname(test)]
        if namesakes:
            yield _nearest(namesakes, test), test


def _near_namesakes(test: str, code_by_name: Mapping[tuple[str, str], list[str]]) -> list[str]:
    """Returns the files whose name adds or drops last words: cart_tax.go for cart_test.go."""
    paths = []
    for (name, family), namesakes in code_by_name.items():
        shorter, longer = sorted((name, _tested_name(test)), key=len)
        if family == _family(test) and longer.startswith((f"{shorter}_", f"{shorter}-", f"{shorter}.")):
            paths += [path for path in namesakes if basename(path).startswith(name)]  # not by its folder
    return paths


def _nearest(paths: list[str], test: str) -> str:
    folders = set(dirname(test).split("/"))
    return min(paths, key=lambda path: len(folders.symmetric_difference(dirname(path).split("/"))))


def convention(db: Connection, project: str) -> Pattern | None:
    """Returns the one pattern for all files that change with their own tests, if several do."""
    if tallies.get(db, project, "tested").sessions < _LEAST_SESSIONS:
        return None
    pairs = [tally.key.split("\n", 1) for tally in tallies.commonest(db, project, "own-test", _PAIRS_READ)]
    if len(pairs) < 2:
        return None

    layouts = Counter(_layout(code, test) for code, test in pairs).most_common(_MOST_LAYOUTS)
    _, most_pairs = layouts[0]
    usual_layouts = [layout for layout, count in layouts if count >= _LEAST_SHARE_OF_A_LAYOUT * most_pairs]
    seen = sightings.occurrences(db, project, "tested", [""])
    editing_sessions = tallies.get(db, project, "editing").sessions
    return Pattern(
        project=project,
        kind="co-edit",
        key=OWN_TESTS,
        title="A file changes with its own test",
        count=seen.sessions,
        first=seen.first,
        last=seen.last,
        sessions=seen.newest_sessions,
        files=sorted(pairs[0]),
        subject="; ".join(usual_layouts),
        out_of=editing_sessions,
        folded=seen.sessions < _LEAST_SHARE * editing_sessions,
        weight=_WEIGHT,
    )


def _layout(code: str, test: str) -> str:
    """Returns how the test is named and where it lies: "x.go with x_test.go beside it"."""
    name = _tested_name(test)
    placeholder = "X" if name[0].isupper() else "x"
    stem, test_extension = splitext(basename(test))
    test_name = placeholder + stem.removeprefix(name)
    if stem.endswith(name):
        test_name = stem.removesuffix(name) + placeholder
    _, extension = splitext(code)
    pair = f"{placeholder}{extension} with {test_name}{test_extension}"
    if dirname(code) == dirname(test):
        return f"{pair} beside it"
    return f"{pair} under {_test_root(code, test)}/"


def _test_root(code: str, test: str) -> str:
    """Returns the first folder on the way to the test that the file is not in."""
    code_folders = code.split("/")[:-1]
    for folder in test.split("/")[:-1]:
        if folder not in code_folders:
            return folder
    return dirname(test) or "."
