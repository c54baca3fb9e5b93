"""Tells, in a message of the user's, their own sentences from a log or code that they pasted unmarked.

This decides only what is cut first when a request is full. In doubt, a line is the user's.
"""

import re
from collections import Counter
from itertools import groupby
from typing import NamedTuple

from engram_core.text.regexes import regex

# In characters.
_LEAST_LOG_IN_A_MESSAGE = 500
_SHORTEST_LOG = 120

_FEWEST_REPEATS = 4  # of a line's shape, for a program to have written it
_FEWEST_LIKE_STARTS = 20  # the same, for its first word
_FEWEST_WORDS_AMID_A_LOG = 3
# How much of a line is plain words.
_WORDY_AMID_A_LOG = 0.75
_WORDY_ON_ITS_OWN = 0.4

# A line. A very long one is judged in stretches, as a log without line breaks may follow a question.
_STRETCH = regex(r"[^\n]{0,600}(?:\n|\Z)|[^\n]{100,400}[.?!:] |[^\n]{100,400} |[^\n]{400}")
_PROGRAMS_START = regex(
    r"""\s*(?:
        \[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d: | \[?\d\d:\d\d:\d\d | [A-Z][a-z]{2}\ +\d+\ \d\d:\d\d:  # a time
      | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAIL|FAILED|PASS|PASSED)\b
      | (?:[\w.]*(?:Error|Exception)|error|warning|fatal|panic|remote|hint)(?:\[\w+\])?:\ | npm\ (?:ERR|WARN)
      | [\w./\\-]+\.\w{1,5}[:(]\d+\S*: | at\ \S+\ ?\( | File\ "  # a place in a file
      | ===|---\ |\+\+\+\ |@@\ |//|\$\ |E\ {3} | [\u2500-\u259f\u2713\u2717\u276f\u23bf\u23fa]
    )""",
    re.VERBOSE,
)
_PERSONAL = regex(
    r"(?<![\w./-])(?:I|(?i:we|you|my|our|please|always|never|should|don't|let's|why|prefer))(?![\w/=-])"
    r"|\w\?\s*$"
)
_LIST_MARK = regex(r"\s*(?:[-*•]|\d{1,3}[.)])\s+")
_SENTENCE_END = regex(r"[^.\s][.!]\s*$")
_INLINE_CODE = regex(r"`[^`\n]{1,200}`")
_MARKS_OF_CODE = regex(r"[\d_/\\=<>{}\[\]|@#$%^&+~]|\w[.:(]\w|\(\)")
_NUMBER = regex(r"\b[0-9a-f]{7,}\b|\d+")
_WITHOUT_SPACES = regex("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana and Han


class Passage(NamedTuple):
    text: str
    is_log: bool


def split_off_logs(message: str) -> list[Passage]:
    """Returns passages that together are the message."""
    if len(message) < _LEAST_LOG_IN_A_MESSAGE:
        return [Passage(message, is_log=False)]
    lines = [line for line in _STRETCH.findall(message) if line]
    runs = _joined([Passage(*pair) for pair in zip(lines, _verdicts_on(lines), strict=True)])
    passages = _joined([Passage(run.text, run.is_log and len(run.text) >= _SHORTEST_LOG) for run in runs])
    if sum(len(passage.text) for passage in passages if passage.is_log) < _LEAST_LOG_IN_A_MESSAGE:
        return [Passage(message, is_log=False)]
    return passages


def _joined(passages: list[Passage]) -> list[Passage]:
    groups = groupby(passages, key=lambda passage: passage.is_log)
    return [Passage("".join(passage.text for passage in group), is_log) for is_log, group in groups]


def _verdicts_on(lines: list[str]) -> list[bool]:
    """Returns for each line whether it is a log's."""
    repeated = _repeated_among([line for line in lines if line.endswith("\n") and line.strip()])
    verdicts: list[bool] = []
    for index, line in enumerate(lines):
        follows_log = bool(verdicts) and verdicts[-1]
        if not line.strip():
            verdicts.append(follows_log)
        elif index in (0, len(lines) - 1):  # a request often shares its line with the log's first or last
            verdicts.append(False)
        else:
            is_amid_log = follows_log and bool(lines[index - 1].strip()) and bool(lines[index + 1].strip())
            verdicts.append(_is_of_a_log(line, line in repeated, is_amid_log))
    return verdicts


def _repeated_among(lines: list[str]) -> set[str]:
    """Returns those that differ from several others only in numbers, and fragments that start like many."""
    shapes = Counter(_shape_of(line) for line in lines)
    fragments = [line for line in lines if not _LIST_MARK.match(line) and not _SENTENCE_END.search(line)]
    starts = Counter(line.split()[0] for line in fragments)
    alike = {line for line in lines if shapes[_shape_of(line)] >= _FEWEST_REPEATS}
    return alike | {line for line in fragments if starts[line.split()[0]] >= _FEWEST_LIKE_STARTS}


def _shape_of(line: str) -> str:
    return _NUMBER.sub("0", line.strip())


def _is_of_a_log(line: str, is_repeated: bool, is_amid_log: bool) -> bool:
    if _PROGRAMS_START.match(line):
        return True
    if _PERSONAL.search(line):
        return False
    if is_repeated:
        return True

    list_mark = _LIST_MARK.match(line)
    text = line[list_mark.end() :] if list_mark else line
    tokens = _WITHOUT_SPACES.sub(" w ", _INLINE_CODE.sub("code", text)).split()
    words = [token for token in tokens if any(map(str.isalpha, token)) and not _MARKS_OF_CODE.search(token)]
    wordiness = len(words) / max(len(tokens), 1)
    if not is_amid_log:
        return wordiness < _WORDY_ON_ITS_OWN
    is_indented = text.startswith(("  ", "\t"))
    if _SENTENCE_END.search(text):
        return is_indented or wordiness < _WORDY_ON_ITS_OWN
    return is_indented or len(words) < _FEWEST_WORDS_AMID_A_LOG or wordiness < _WORDY_AMID_A_LOG
