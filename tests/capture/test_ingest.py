"""Transcripts become the right counts, however they arrive and whatever is wrong with them."""

import json
import random
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from engram_core import limits
from engram_core.agents.claude_code import transcripts
from engram_core.store import facts, step_log
from tests.support.inprocess import prompt_for, read
from tests.support.transcript import Transcript

RECORDED = Path(__file__).parents[1] / "fixtures/transcripts"  # by Claude Code 2.1.358, against a stub
EVENTFUL = RECORDED / "interactive-errors-edits-rewind-compact.jsonl"
EVENTFUL_TOOLS = {
    "Bash": 3,
    "Edit": 2,
    "Read": 2,
    "mcp__plugin_engram_memory__recall": 2,
    "AskUserQuestion": 1,
    "Write": 1,
}


class Counts(NamedTuple):
    prompts: int
    tools: dict[str, int]
    files: list[str]
    errors: int


# A thirteenth prompt was rewound.
EVENTFUL_COUNTS = Counts(prompts=12, tools=EVENTFUL_TOOLS, files=["NOTES.md", "cart.py"], errors=3)


def counts(db, path, subagent=False):
    session = read(db, path)
    activity = step_log.activity(db, session.n, subagent)
    prompts = facts.load(db, session.n).prompts
    return Counts(prompts, activity.tools, sorted(activity.files), activity.errors)


@pytest.fixture
def transcript(world, shop):
    return world.transcript(shop)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (EVENTFUL.name, EVENTFUL_COUNTS),
        ("interactive-midturn-prompt.jsonl", Counts(prompts=4, tools={"Bash": 1}, files=[], errors=0)),
        ("headless-subagent.jsonl", Counts(prompts=2, tools={"Agent": 1}, files=[], errors=0)),
    ],
)
def test_recorded_sessions(db, name, expected):
    assert counts(db, RECORDED / name) == expected
    assert counts(db, RECORDED / name) == expected  # a second read adds nothing


def test_a_transcript_that_arrives_in_pieces_equals_the_whole(db, home):
    whole = EVENTFUL.read_bytes()
    path = home / "pieces.jsonl"
    for cut in sorted(random.Random(1).sample(range(20_000, len(whole)), 25)):
        path.write_bytes(whole[:cut])
        read(db, path)
    path.write_bytes(whole.rstrip())
    assert counts(db, path) == EVENTFUL_COUNTS
    assert db.execute("SELECT skipped_lines FROM sources").fetchall() == [(0,)]


def test_a_file_that_was_cut_back_and_has_grown_again(db, transcript):
    kept = transcript.user("First").path.read_bytes()
    read(db, transcript.assistant("A streaming error").path)
    transcript.path.write_bytes(kept)
    transcript.user("Second, and longer than the line that was dropped " * 5).edit("a.py")
    assert counts(db, transcript.path) == Counts(prompts=2, tools={"Edit": 1}, files=["a.py"], errors=0)


def test_a_fork_counts_and_sends_only_its_own_turns(db, world, shop, transcript):
    read(db, transcript.user("In the parent").edit("a.py").path)
    fork = world.transcript(shop)
    shutil.copy(transcript.path, fork.path)
    fork.user("In the fork").edit("b.py")
    assert counts(db, fork.path) == Counts(prompts=1, tools={"Edit": 1}, files=["b.py"], errors=0)
    assert "In the parent" not in prompt_for(db, fork).request.prompt


@pytest.mark.parametrize("layout", ["inline", "beside", "nested"])
def test_subagents_are_counted_beside_the_main_thread(db, transcript, layout):
    transcript.user("Delegate it")
    agent = Transcript(transcript.path.parent / transcript.id / "subagents", transcript.cwd, transcript.id)
    agent.path = {
        "inline": transcript.path,
        "beside": transcript.path.with_name("agent-1.jsonl"),
        "nested": agent.path.with_name("agent-1.jsonl"),
    }[layout]
    agent.user("Claude's instructions", isSidechain=True).edit("sub.py", isSidechain=True)
    agent.run("make", "make: *** Error 2", isSidechain=True)

    assert counts(db, transcript.path) == Counts(prompts=1, tools={}, files=[], errors=0)
    of_subagents = counts(db, transcript.path, subagent=True)
    assert of_subagents == Counts(prompts=1, tools={"Bash": 1, "Edit": 1}, files=["sub.py"], errors=1)
    assert "sub.py" in prompt_for(db, transcript).request.prompt


def test_rejections_and_cancelled_calls_are_no_errors_and_a_failed_edit_changes_nothing(db, transcript):
    transcript.user("Go").run("rm -r x", "The user doesn't want to proceed. the user said:\nkeep x")
    transcript.run("ls", "<tool_use_error>Sibling tool call errored</tool_use_error>")
    transcript.edit(
        "a.py", result="<tool_use_error>String to replace not found.\nString: SOURCE", failed=True
    )
    assert counts(db, transcript.path) == Counts(prompts=1, tools={"Bash": 2, "Edit": 1}, files=[], errors=1)
    prompt = prompt_for(db, transcript).request.prompt
    assert "[user, on a tool call] keep x" in prompt
    assert "SOURCE" not in prompt


def test_odd_lines_cost_only_themselves(db, transcript, monkeypatch):
    monkeypatch.setattr(limits, "TRANSCRIPT_LINE", 10_000)
    monkeypatch.setattr(transcripts, "_USUAL_LINE", 1000)
    transcript.user("One").write("novel-type", message=7, content={"a": []}).user("x" * 30_000)
    two_in_one = "".join(json.dumps({"type": "user", "message": {"content": text}}) for text in ("Two", "3"))
    with transcript.path.open("ab") as file:
        file.write(b"\n[1]\n{broken\n\xff\xfe\n" + two_in_one.encode() + b"\r\n")
    transcript.user("Four \ud83d")
    assert counts(db, transcript.path).prompts == 4
    assert db.execute("SELECT skipped_lines FROM sources").fetchall() == [(4,)]


def test_a_byte_order_mark_and_crlf(db, home):
    path = home / "saved.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + EVENTFUL.read_bytes().replace(b"\n", b"\r\n"))
    assert counts(db, path) == EVENTFUL_COUNTS


def test_paths_are_kept_relative_to_the_repository_or_to_home(db, transcript, home):
    transcript.user("Go").edit("src/a.py")
    for outside in (f"{home}/.zshrc", "/etc/hosts"):
        transcript.tool("Write", {"file_path": outside})
    assert counts(db, transcript.path).files == ["/etc/hosts", "src/a.py", "~/.zshrc"]
