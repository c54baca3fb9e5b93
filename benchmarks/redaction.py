"""Measures redaction: made-up secrets found, what real transcripts lose, and whether time grows linearly."""

import argparse
import json
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from scratch import ROOT

sys.path.insert(0, str(ROOT))

from engram_core.agents.claude_code import transcripts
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
CLEARLY_SUPERLINEAR = 30  # at ten times the size, linear is 10 and quadratic 100


def recall(seeds: int) -> None:
    tried, missed = Counter[str](), Counter[str]()
    for seed in range(seeds):
        samples = [("token", sample) for sample in secrets.tokens(seed)]
        for kind, sample in samples + [(sample.kind, sample) for sample in secrets.passwords(seed)]:
            tried[kind] += 1
            if sample.leaks_into(Redactor()(sample.text)):
                missed[kind] += 1
                print(f"  missed: {sample.text!r}")
    print(f"Made-up secrets, in the shapes of {len(secrets.SHAPES)} issuers:")
    for kind, count in tried.items():
        print(f"  {kind}: {count - missed[kind]} of {count} masked")


def read_by_engram(path: Path) -> Iterator[str]:
    for batch in transcripts.read(path, Cursor(), subagent=transcripts.is_subagent_file(path)):
        for item in (item for record in batch.records for item in record.items):
            match item:
                case Speech(text=text) | Title(text=text) | ToolCall(target=text) | ToolResult(error=text):
                    yield text
                case TodoChange():
                    yield from item.open.values()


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
            elif isinstance(value, (list, dict)):
                pending += value.values() if isinstance(value, dict) else value


def losses(title: str, files: list[list[str]], listed: bool) -> None:
    found, had, lost, masks, size, seconds = dict[str, str](), Counter[str](), Counter[str](), 0, 0, 0.0
    for texts in files:
        redact, started = Redactor(), time.process_time()
        results = [redact(text) for text in texts]
        seconds += time.process_time() - started
        for text, redacted in zip(texts, results, strict=True):
            size += len(text)
            added = redacted.count(MASK) - text.count(MASK)
            masks += added
            for start, end in find_secrets(text, set()) if added else ():
                found.setdefault(text[start:end], text[max(start - 40, 0) : start])
            for kind, pattern in MUST_SURVIVE.items():
                values = pattern.findall(text)
                had[kind] += len(values)
                gone = [value for value in values if added and value not in redacted]
                lost[kind] += len(gone)
                for value in gone if listed else ():
                    print(f"  lost, of the {kind}: {value}")
    strings = sum(map(len, files))
    print(f"{title}: {strings} strings, {size / 1e6:.1f} million characters, {seconds:.2f} s")
    print(f"  {masks} redactions of {len(found)} different values")
    print("  lost: " + ", ".join(f"{lost[kind]} of {had[kind]} {kind}" for kind in MUST_SURVIVE))
    for number, (value, before) in enumerate(found.items() if listed else (), 1):
        print(f"  {number}. {before!r} {value[:70]!r}")


def adversarial() -> Iterator[tuple[str, str]]:
    """A start and a piece to repeat: every cue, and every place cut off where its secret begins."""
    cues = {cue.partition("(")[0] for rule in RULES for cue in rule.cues.split()}
    starts = {
        re.split(r"(?<!\{)\{\w+\}", place)[0].format()
        for places in secrets.PLACES.values()
        for place in places
    }
    prefixes = {shape.partition("<")[0] for shapes in secrets.SHAPES.values() for shape in shapes.split()}
    for piece in sorted((cues | starts | {"<private>", "<private ", "\x1b[", "a.", "Ab1-"}) - {""}):
        yield from (("", piece), ("", f"{piece}\n"))
    yield from (("", f"{prefix}-") for prefix in sorted(prefixes))
    for start in (
        "",
        "password=",
        "token: ",
        "the key is ",
        "mysql ",
        "://a:",
        "password=$",
        "kind: Secret\ndata:\n",
        "eyJ",
    ):
        yield from ((start, piece) for piece in (*"a1 \n\"'\\/:(_", "aB", "aBC", "pw", "a ", "a.", "\n a"))


def seconds_for(text: str) -> float:
    started = time.process_time()
    Redactor()(text)
    return time.process_time() - started


def linearity(size: int) -> bool:
    rows = []
    for start, piece in adversarial():
        small, large = (start + piece * (length // len(piece)) for length in (size, 10 * size))
        base, seconds = min(seconds_for(small) for _ in range(2)), seconds_for(large)
        if seconds > 15 * base:  # noise, unless it repeats
            seconds = min(seconds, seconds_for(large), seconds_for(large))
        rows.append((seconds / base, seconds / len(large), start + piece))
    ratio, _, worst = max(rows)
    _, per_character, slowest = max(rows, key=lambda row: row[1])
    print(f"{len(rows)} adversarial inputs, at {10 * size} characters against {size}:")
    print(
        f"  time grows {sorted(rows)[len(rows) // 2][0]:.1f} times at the median, {ratio:.1f} for {worst!r}"
    )
    print(f"  the slowest takes {per_character * 1e6:.1f} µs a character: {slowest!r}")
    return ratio < CLEARLY_SUPERLINEAR


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="holds transcripts")
    parser.add_argument("--list", action="store_true", help="print each redacted value, for labelling")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--size", type=int, default=2000, help="of the smaller adversarial input")
    options = parser.parse_args()
    recall(options.seeds)
    paths = sorted(options.folder.rglob("*.jsonl"))
    losses("What Engram reads", [list(read_by_engram(path)) for path in paths], options.list)
    losses("Every string", [list(all_strings(path)) for path in paths], options.list)
    sys.exit(0 if linearity(options.size) else 1)


if __name__ == "__main__":
    main()
