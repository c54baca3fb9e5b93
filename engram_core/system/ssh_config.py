"""Finds the host behind an alias in the user's ssh configuration. It runs nothing, and opens no key."""

import glob
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase

from engram_core.paths import read_text
from engram_core.text.regexes import regex

_DEEPEST_INCLUDE = 5
_LINE = regex(r"\s*(\w+)[\s=]+(.*)")  # "HostName github.com" or "HostName=github.com"
_WORD = regex(r'"([^"]*)"|(#.*)|(\S+)')
_TUNNEL_ENDS = ("localhost", "127.0.0.1", "::1")  # only the port tells which server is behind one


def host_name(alias: str) -> str:
    """Returns the host that ssh would connect to, or the alias itself where the files do not prove one."""
    names = _host_names(os.path.expanduser("~/.ssh/config"), alias, depth=0)
    first = next(names, "").replace("%h", alias).lower()
    if not first or first in _TUNNEL_ENDS:
        return alias
    return first


def _host_names(file: str, alias: str, depth: int) -> Iterator[str]:
    """Yields each `HostName` that applies, in order, and "" for one that may or may not."""
    if depth > _DEEPEST_INCLUDE or not os.path.isfile(file):
        return
    applies: bool | None = True
    for keyword, words in _settings(file):
        if keyword == "host":
            applies = _fits(alias, words)
        elif keyword == "match":
            applies = _meets(alias, words)
        elif applies is False:
            continue
        elif keyword == "hostname":
            yield words[0] if applies else ""
        elif keyword == "include":
            for included in _included_files(words):
                for name in _host_names(included, alias, depth + 1):
                    yield name if applies else ""


def _settings(file: str) -> Iterator[tuple[str, list[str]]]:
    for line in read_text(file).splitlines():
        if setting := _LINE.match(line):
            words = [quoted or plain for quoted, comment, plain in _WORD.findall(setting[2]) if not comment]
            if words:
                yield setting[1].lower(), words


def _included_files(patterns: list[str]) -> Iterator[str]:
    folder = glob.escape(os.path.expanduser("~/.ssh"))
    for pattern in patterns:
        yield from sorted(glob.glob(os.path.join(folder, os.path.expanduser(pattern))))


def _fits(alias: str, patterns: list[str]) -> bool:
    """Returns whether a pattern fits the alias, and none that starts with "!" does."""
    fitting = [pattern for pattern in patterns if fnmatchcase(alias, pattern.removeprefix("!").lower())]
    return bool(fitting) and not any(pattern.startswith("!") for pattern in fitting)


def _meets(alias: str, criteria: list[str]) -> bool | None:
    """Returns whether a `Match` line applies, or None if that hangs on more than the host, as with `exec`."""
    if criteria[0].lower() == "all":
        return True
    if criteria[0].lower() not in ("host", "originalhost") or len(criteria) == 1:
        return None
    if not _fits(alias, criteria[1].split(",")):
        return False
    return None if criteria[2:] else True
