"""What the digests of real Claude Code sessions would be shown. No model is called.

Each transcript is digested where a hook would ask for that, as in `cost.py`. What a request should hold is
found in the transcript's JSON, without Engram's readers: a commit is the line that git printed for it.
"""

import argparse
import json
import re
import statistics
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

from cost import REPLY, triggers
from scratch import scratch_home

from engram_core.agents import CLAUDE_CODE
from engram_core.app.core import Core
from engram_core.capture import history
from engram_core.capture.ingest import ingest
from engram_core.data_folder import users_folder
from engram_core.digest import prompt
from engram_core.digest.commit import commit
from engram_core.digest.undigested import is_worth_a_call, read_undigested

_PRINTED_COMMIT = re.compile(r"^\[[^\]\n]+ [0-9a-f]{7,40}\] (.+)$", re.MULTILINE)
# The first paragraph under a heading that announces a report's conclusion.
_CONCLUSION = re.compile(
    r"^#+ [^\n]*(?:summary|conclusion|verdict|final assessment)[^\n]*\n\s*+([^#|`].*?)(?=\n\n|\Z)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_NOTIFIED_RESULT = re.compile(r"\A<task-notification>.*?<result>(.+)</result>", re.DOTALL)
_LONGEST_WHOLE_REPLY = 2000
_SHORTEST_LINE_COUNTED = 20


@dataclass
class Expected:
    """What one stretch of a transcript holds."""

    subjects: list[str] = field(default_factory=list)
    last_reply: str = ""
    conclusions: list[str] = field(default_factory=list)
    plans: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)  # of subagents


@dataclass
class Tally:
    """Each list has a figure for each thing: whether it was shown, or how much of it."""

    sizes: list[int] = field(default_factory=list)
    subjects: list[bool] = field(default_factory=list)
    last_replies: list[bool] = field(default_factory=list)
    conclusions: list[float] = field(default_factory=list)
    plans: list[float] = field(default_factory=list)
    results: list[float] = field(default_factory=list)
    verdicts: list[float] = field(default_factory=list)  # of the results that mark one
    unanswered: int = 0  # "NO RESULT"


def blocks_of(entry: dict[str, Any]) -> list[dict[str, Any]]:
    content = entry.get("message", {}).get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def entries_in(stretch: bytes) -> Iterator[dict[str, Any]]:
    for line in stretch.splitlines():
        try:
            entry = json.loads(line)
        except ValueError:
            continue
        if entry.get("type") in ("user", "assistant") and not entry.get("isSidechain"):
            yield entry


def expected_in(stretch: bytes) -> Expected:
    expected = Expected()
    entries = list(entries_in(stretch))
    calls = {block["id"]: block for entry in entries for block in blocks_of(entry) if "input" in block}
    reply = ""  # until a tool call follows it
    for entry in entries:
        for block in blocks_of(entry):
            text = block.get("text", "").strip()
            if block["type"] == "tool_use":
                reply = ""
            elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
                note_result(expected, calls[block["tool_use_id"]], block)
            elif text and entry["type"] == "assistant" and entry["message"].get("model") != "<synthetic>":
                reply = expected.last_reply = text
            elif text and entry["type"] == "user":
                expected.conclusions.append(reply)
                reply = ""
                expected.results += _NOTIFIED_RESULT.findall(text)
                if text.startswith("Implement the following plan:"):
                    expected.plans.append(text)
    expected.conclusions = [text for text in dict.fromkeys([*expected.conclusions, reply]) if text]
    return expected


def note_result(expected: Expected, call: dict[str, Any], result: dict[str, Any]) -> None:
    output = text_of(result.get("content") or "")
    if call["name"] == "Bash":
        expected.subjects += _PRINTED_COMMIT.findall(output)
    elif result.get("is_error"):
        return
    elif call["name"] == "ExitPlanMode" and call["input"].get("plan"):
        expected.plans.append(call["input"]["plan"])
    elif call["name"] in ("Task", "Agent") and not output.startswith("Async agent launched"):
        expected.results.append(output)


def squeezed(text: str) -> str:
    return "".join(text.replace("&lt;", "<").split())


def share_shown(text: str, request: str) -> float:
    """Returns how much of the text is in the request, counting only whole sentences and lines."""
    parts = [squeezed(part) for part in re.split(r"\n|(?<=\.) ", text)]
    parts = [part for part in parts if len(part) >= _SHORTEST_LINE_COUNTED] or [squeezed(text)]
    return sum(len(part) for part in parts if part in request) / max(sum(map(len, parts)), 1)


def add(tally: Tally, expected: Expected, request: str) -> None:
    transcript = squeezed(request.partition("<transcript>")[2])
    tally.subjects += [squeezed(subject) in transcript for subject in dict.fromkeys(expected.subjects)]
    if 0 < len(expected.last_reply) <= _LONGEST_WHOLE_REPLY:
        tally.last_replies.append(squeezed(expected.last_reply) in transcript)
    tally.conclusions += [share_shown(text, transcript) for text in expected.conclusions]
    tally.plans += [share_shown(text, transcript) for text in expected.plans]
    tally.results += [share_shown(text, transcript) for text in expected.results]
    for paragraphs in filter(None, map(_CONCLUSION.findall, expected.results)):
        tally.verdicts.append(max(share_shown(paragraph, transcript) for paragraph in paragraphs))
    tally.unanswered += transcript.count("NORESULTfrom")


def build_request(core: Core, undigested: Any, preamble: int) -> tuple[str, int]:
    """Returns the prompt and the request's size, with at least `preamble` characters before the turns."""
    redact = core.redactor()
    request = prompt.build_prompt(core.db, core.settings, undigested, redact).request
    filler = preamble - len(request.system) - request.prompt.index("<transcript>")
    if filler <= 0:
        return request.prompt, prompt.request_size(request)
    with patch.multiple(
        prompt, USUAL_SIZE=prompt.USUAL_SIZE - filler, LARGEST_SIZE=prompt.LARGEST_SIZE - filler
    ):
        request = prompt.build_prompt(core.db, core.settings, undigested, redact).request
    return request.prompt, prompt.request_size(request) + filler


def measure(core: Core, path: Path, tally: Tally, given: argparse.Namespace) -> None:
    content = path.read_bytes()
    growing = Path.home() / path.name
    growing.write_bytes(content)
    session = history.session_for(core.db, history.Source(CLAUDE_CODE, growing))
    if isinstance(session, str):
        return

    digested = 0
    for trigger in triggers(path, core.settings.digest_every):
        growing.write_bytes(content[: trigger.bytes_written])
        ingest(core.db, session, core.redactor())
        undigested = read_undigested(core.db, session, core.redactor())
        if not is_worth_a_call(undigested, trigger.reason):
            continue
        request, size = build_request(core, undigested, given.preamble)
        tally.sizes.append(size)
        add(tally, expected_in(content[digested : trigger.bytes_written]), request)
        if given.write:
            (given.write / f"{path.stem}-{trigger.bytes_written}.txt").write_text(request, encoding="utf-8")
        commit(core.db, undigested, REPLY, frozenset(), core.redactor())
        digested = trigger.bytes_written


def print_tally(tally: Tally) -> None:
    over = sum(size > prompt.USUAL_SIZE for size in tally.sizes)
    median = statistics.median(tally.sizes)
    print(
        f"{len(tally.sizes)} requests: median {median:,.0f}, at most {max(tally.sizes):,}, {over} over 20,000"
    )
    for name, shown in (("commit subjects", tally.subjects), ("last replies, whole", tally.last_replies)):
        print(f"{name}: {sum(shown)} of {len(shown)} ({sum(shown) / max(len(shown), 1):.1%})")
    for name, shares in (
        ("replies that end a turn", tally.conclusions),
        ("approved plans", tally.plans),
        ("subagents' results", tally.results),
        ("their conclusions", tally.verdicts),
    ):
        median = statistics.median(shares or [0])
        counts = f"{shares.count(1)} whole, {shares.count(0)} without a whole sentence"
        print(f"{name}: {len(shares)}, median shown {median:.0%}, {counts}")
    print(f"calls said to have no result: {tally.unanswered}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, nargs="+", metavar="PATH")
    parser.add_argument(
        "--preamble",
        type=int,
        default=11_400,
        help="characters that instructions and background take at least, as they do with many memories",
    )
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="keep the requests there, for reading")
    given = parser.parse_args()
    tally = Tally()
    for source in history.collect(given.transcripts):
        if source.agent == CLAUDE_CODE:
            with scratch_home(), closing(Core.open(users_folder())) as core:
                measure(core, source.path, tally, given)
    print_tally(tally)


if __name__ == "__main__":
    main()
