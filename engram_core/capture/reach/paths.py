"""Finds the paths in a text, and what they stand for."""

import glob
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from urllib.parse import unquote

from engram_core.text.regexes import regex

LONGEST_PATH = 1000
# What parts the paths inside one word: `--file=a/b`, `a/b:/mnt` or `open('a/b')`.
INSIDE_A_WORD = regex(r"""[\s=,;'"`(){}<>|&@]+|:(?!\\)""")

_QUOTED_PATH = regex(r"""["'`]([/~.][^"'`\n]*)""")
# One that may have spaces, as in `at main (/my code/a.js:1)`.
_PATH_TO_END_OF_FIELD = regex(r"""(?:^|[ \t(])([/~][^:"'`()\t\n]*)""")
_WILDCARD = regex(r"[*?\[]")
_INNERMOST_BRACES = regex(r"\{([^{},]*,[^{}]*)\}")  # as in `{a,b}`

_MOST_MATCHES = 200  # of a wildcard
_MOST_EXPANSIONS = 200  # of the braces in one word


def paths_in_prose(text: str) -> set[str]:
    """Returns what has a slash, as it is written."""
    pieces: set[str] = set()
    for line in filter(has_slash, text.splitlines()):
        pieces.update(INSIDE_A_WORD.split(line))
        pieces.update(_QUOTED_PATH.findall(line))
        pieces.update(_PATH_TO_END_OF_FIELD.findall(line))
    paths = (piece.strip("*[] ").rstrip(".!?") for piece in pieces if has_slash(piece))
    return {path for path in paths if 0 < len(path) <= LONGEST_PATH}


def has_slash(text: str) -> bool:
    return "/" in text or "\\" in text


def resolved(path: str, folder: str) -> str:
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    if path == "~" or path.startswith(("~/", "~\\")):
        path = os.path.expanduser(path)
    return os.path.join(folder, path).replace("\0", "")


def matches(path: str, folder: str) -> Iterator[str]:
    """Yields the path, and what its braces and wildcards stand for."""
    if not path or len(path) > LONGEST_PATH:
        return
    for alternative in alternatives(path):
        absolute = resolved(alternative, folder)
        yield absolute
        if _WILDCARD.search(alternative):
            yield from _wildcard_matches(absolute)


def alternatives(word: str) -> list[str]:
    """Returns `a/c` and `b/c` for `{a,b}/c`."""
    words = [word]
    finished = []
    expansions = 0
    while words and expansions < _MOST_EXPANSIONS:
        current = words.pop(0)
        braces = _INNERMOST_BRACES.search(current)
        if braces is None:
            finished.append(current)
            continue
        expansions += 1
        for choice in braces[1].split(","):
            words.append(current[: braces.start()] + choice + current[braces.end() :])
    return list(dict.fromkeys(finished + words))[:_MOST_MATCHES]


def _wildcard_matches(pattern: str) -> Iterator[str]:
    """Yields what each part matches, from the first with a wildcard on."""
    first, *parts = PurePath(pattern).parts
    paths = [first]
    follows_wildcard = False
    for part in parts:
        if _WILDCARD.search(part):
            follows_wildcard = True
            paths = list(islice(_children_matching(part, paths), _MOST_MATCHES))
        else:
            paths = [os.path.join(path, part) for path in paths]
        if follows_wildcard:
            yield from paths


def _children_matching(part: str, folders: list[str]) -> Iterator[str]:
    for folder in folders:
        yield from glob.iglob(os.path.join(glob.escape(folder), part))
