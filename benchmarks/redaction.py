"""Measures redaction: made-up secrets found, what real transcripts lose, and whether time grows linearly."""

import argparse
import json
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import scratch  # noqa: F401  (it makes engram_core and tests importable)

from engram_core.agents.claude_code import transcripts
from engram_core.agents.claude_code.subagents import is_subagent_file
from engram_core.model.transcript import Cursor, Speech, Title, TodoChange, ToolCall, ToolResult
from engram_core.redaction.redactor import MASK, Redactor
from engram_core.redaction.rules import RULES
from engram_core.redaction.scan import find_secrets
from tests.support import secrets

MUST_SURVIVE = {
    "hashes": re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])(?:[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64})\b(?!-)"),
    "uuids": re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"),
    "paths": re.compile(r"(?<![\w/:.+-])(?:[\w.~-]{0,80}/){1,30}[\w.-]{1,80}\.[a-z]{1,5}\b"),
}
# At ten times the size, linear time grows 10 times and quadratic 100.
SIZE_RATIO = 10
WORTH_TIMING_AGAIN = 15
CLEARLY_SUPERLINEAR = 30

_SHORTEST_LEAK = 4  # consecutive characters of a secret
_CHARACTERS_BEFORE = 40
_CHARACTERS_OF_VALUE = 70
_FIRST_PLACEHOLDER = re.compile(r"(?<!\{)\{\w+\}")
_OTHER_CUES = {
    "<private>", "<private ", "a <private> tag ", "<private> and </private>", "\x1b[", "a.", "Ab1-", "4111 ",
    "4111111111111111,", "password form Mantine7 ",
}  # fmt: skip
_VALUE_STARTS = (
    "", "password=", "token: ", "the key is ", "mysql ", "://a:", "password=$", "kind: Secret\ndata:\n",
    "eyJ",
)  # fmt: skip
_VALUE_PIECES = (*"a1 \n\"'\\/:(_", "aB", "aBC", "pw", "a ", "a.", "\n a")


def report_recall(seeds: int) -> None:
    tried = Counter[str]()
    missed = Counter[str]()
    for seed in range(seeds):
        tokens = [("token", sample) for sample in secrets.tokens(seed)]
        passwords = [(sample.kind, sample) for sample in secrets.passwords(seed)]
        for kind, sample in tokens + passwords:
            tried[kind] += 1
            redact = Redactor()
            if sample.leaks_into(redact(sample.text)):
                missed[kind] += 1
                print(f"  missed: {sample.text!r}")
    print(f"Made-up secrets, in the formats of {len(secrets.SHAPES)} issuers:")
    for kind, count in tried.items():
        print(f"  {kind}: {count - missed[kind]} of {count} masked")


def survives(secret: str, text: str, redacted: str) -> bool:
    """Returns whether four consecutive characters of the secret, or all of a shorter one, are left.

    A piece is left if the redacted text has it more often than the text around the secret does.
    """
    around = text.replace(secret, "\0")
    kept = redacted.replace(MASK, "\0")
    length = min(len(secret), _SHORTEST_LEAK)
    pieces = [secret[start : start + length] for start in range(len(secret) - length + 1)]
    return any(kept.count(piece) > around.count(piece) for piece in pieces)


def report_set(path: Path, with_lines: bool) -> None:
    """Scores lines of {"text", "secret"}, each by itself. One without a secret must not change at all."""
    samples = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    with_secret = 0
    missed = []
    changed = []
    for sample in samples:
        text = sample["text"]
        secret = sample.get("secret")
        redacted = Redactor()(text)
        if secret:
            if secret not in text:
                sys.exit(f"{path}: {secret!r} is not in {text!r}")
            with_secret += 1
            if survives(secret, text, redacted):
                missed.append(f"  missed {secret!r}: {redacted!r}")
        elif redacted != text:
            changed.append(f"  changed {text!r}: {redacted!r}")

    masked = _share(with_secret - len(missed), with_secret)
    harmed = _share(len(changed), len(samples) - with_secret)
    print(f"{path.name}: {masked} secrets masked, {harmed} harmless lines changed")
    if with_lines:
        print(*missed, *changed, sep="\n")


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.1%})"


def read_by_engram(path: Path) -> Iterator[str]:
    for batch in transcripts.read(path, Cursor(), subagent=is_subagent_file(path)):
        for record in batch.records:
            for item in record.items:
                yield from strings_of_item(item)


def strings_of_item(item: object) -> list[str]:
    match item:
        case Speech(text=text) | Title(text=text) | ToolCall(target=text) | ToolResult(error=text):
            return [text]
        case TodoChange():
            return list(item.open.values())
    return []


def all_strings(path: Path) -> Iterator[str]:
    for line in path.read_bytes().splitlines():
        try:
            pending = [json.loads(line)]
        except ValueError:
            continue
        while pending:
            value = pending.pop()
            if isinstance(value, str):
                yield value
            elif isinstance(value, dict):
                pending.extend(value.values())
            elif isinstance(value, list):
                pending.extend(value)


class Losses:
    """Counts what redaction takes out of real text."""

    def __init__(self) -> None:
        self._strings = 0
        self._characters = 0
        self._seconds = 0.0
        self._masks = 0
        self._text_before: dict[str, str] = {}  # by redacted value
        self._had = Counter[str]()  # by kind of MUST_SURVIVE
        self._lost: dict[str, list[str]] = {kind: [] for kind in MUST_SURVIVE}

    def add_file(self, texts: list[str]) -> None:
        redact = Redactor()
        started = time.process_time()
        results = [redact(text) for text in texts]
        self._seconds += time.process_time() - started
        for text, redacted in zip(texts, results, strict=True):
            self._add_string(text, redacted)

    def _add_string(self, text: str, redacted: str) -> None:
        new_masks = redacted.count(MASK) - text.count(MASK)
        self._strings += 1
        self._characters += len(text)
        self._masks += new_masks
        if new_masks:
            for start, end in find_secrets(text):
                before = text[max(start - _CHARACTERS_BEFORE, 0) : start]
                self._text_before.setdefault(text[start:end], before)
        for kind, pattern in MUST_SURVIVE.items():
            values = pattern.findall(text)
            self._had[kind] += len(values)
            if new_masks:
                self._lost[kind] += [value for value in values if value not in redacted]

    def print_counts(self, title: str) -> None:
        millions = self._characters / 1e6
        print(f"{title}: {self._strings} strings, {millions:.1f} million characters, {self._seconds:.2f} s")
        print(f"  {self._masks} redactions of {len(self._text_before)} different values")
        shares = [f"{len(self._lost[kind])} of {self._had[kind]} {kind}" for kind in MUST_SURVIVE]
        print(f"  lost: {', '.join(shares)}")

    def print_values(self) -> None:
        for kind, values in self._lost.items():
            for value in values:
                print(f"  lost, of the {kind}: {value}")
        for number, (value, before) in enumerate(self._text_before.items(), 1):
            print(f"  {number}. {before!r} {value[:_CHARACTERS_OF_VALUE]!r}")


def report_losses(folder: Path, with_values: bool) -> None:
    paths = sorted(folder.rglob("*.jsonl"))
    for title, strings_in in (("What Engram reads", read_by_engram), ("Every string", all_strings)):
        losses = Losses()
        for path in paths:
            losses.add_file(list(strings_in(path)))
        losses.print_counts(title)
        if with_values:
            losses.print_values()


class SlowInput(NamedTuple):
    """A text that is built to be slow to redact: a start, and a piece that is repeated."""

    start: str
    piece: str

    def of_length(self, length: int) -> str:
        return self.start + self.piece * (length // len(self.piece))


class Timing(NamedTuple):
    growth: float  # how many times as long the larger input takes
    seconds_per_character: float
    name: str


def slow_inputs() -> Iterator[SlowInput]:
    """Yields every cue, every place cut off where its secret begins, and values that never end."""
    pieces = set(_OTHER_CUES)
    for rule in RULES:
        pieces.update(cue.partition("(")[0] for cue in rule.cues.split())
    for places in secrets.PLACES.values():
        pieces.update(_FIRST_PLACEHOLDER.split(place)[0].format() for place in places)
    pieces.discard("")
    for piece in sorted(pieces):
        yield SlowInput("", piece)
        yield SlowInput("", f"{piece}\n")

    prefixes: set[str] = set()
    for formats in secrets.SHAPES.values():
        prefixes.update(token_format.partition("<")[0] for token_format in formats.split())
    for prefix in sorted(prefixes):
        yield SlowInput("", f"{prefix}-")

    for start in _VALUE_STARTS:
        for piece in _VALUE_PIECES:
            yield SlowInput(start, piece)


def seconds_for(text: str) -> float:
    started = time.process_time()
    redact = Redactor()
    redact(text)
    return time.process_time() - started


def timing_of(slow: SlowInput, size: int) -> Timing:
    small = slow.of_length(size)
    large = slow.of_length(SIZE_RATIO * size)
    shorter = min(seconds_for(small), seconds_for(small))
    longer = seconds_for(large)
    if longer > WORTH_TIMING_AGAIN * shorter:  # noise, unless it repeats
        longer = min(longer, seconds_for(large), seconds_for(large))
    return Timing(longer / shorter, longer / len(large), slow.start + slow.piece)


def report_growth(size: int) -> float:
    """Returns the worst growth."""
    timings = [timing_of(slow, size) for slow in slow_inputs()]
    usual = statistics.median_high(timing.growth for timing in timings)
    worst = max(timings, key=lambda timing: timing.growth)
    slowest = max(timings, key=lambda timing: timing.seconds_per_character)
    print(f"{len(timings)} adversarial inputs, at {SIZE_RATIO * size} characters against {size}:")
    print(f"  time grows {usual:.1f} times at the median, {worst.growth:.1f} for {worst.name!r}")
    print(f"  the slowest takes {slowest.seconds_per_character * 1e6:.1f} µs a character: {slowest.name!r}")
    return worst.growth


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("folder", nargs="?", type=Path, metavar="FOLDER", help="holds transcripts")
    source.add_argument("--set", nargs="+", type=Path, metavar="JSONL", help="only score labelled lines")
    parser.add_argument("--list", action="store_true", help="print each redacted value, or each mistake")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--size", type=int, default=2000, help="of the smaller adversarial input")
    given = parser.parse_args()
    if given.set:
        for path in given.set:
            report_set(path, with_lines=given.list)
        return 0

    report_recall(given.seeds)
    report_losses(given.folder, with_values=given.list)
    worst_growth = report_growth(given.size)
    return int(worst_growth >= CLEARLY_SUPERLINEAR)


if __name__ == "__main__":
    sys.exit(main())
