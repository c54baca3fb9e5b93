"""A digest reads only the end of a long session, and is shown what a reading from the start would show."""

import random

import pytest

from engram_core.agents.claude_code import transcripts
from engram_core.digest import outcomes
from engram_core.digest.undigested import read_undigested
from engram_core.redaction.redactor import Redactor
from tests.support.branching import branching
from tests.support.inprocess import digest, read
from tests.support.model import reply
from tests.support.other_transcripts import Chat, Rollout
from tests.support.transcript import Transcript

OFFER = "Which?\n1. Cache it\n2. Index it\n"


def shown(db, transcript):
    undigested = read_undigested(db, read(db, transcript.path), Redactor())
    return undigested.turns, undigested.steps


def assert_is_shown_the_same(db, transcript, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(outcomes, "_RECORDS_BACK", 10**9)
        patched.setattr(outcomes, "_is_digested", lambda *_: False)
        from_the_start = shown(db, transcript)
    assert shown(db, transcript) == from_the_start
    return from_the_start[0]


@pytest.mark.parametrize("seed", range(4))
def test_with_subagents_that_report_long_after_their_task(db, world, shop, monkeypatch, seed):
    monkeypatch.setattr(outcomes, "_RECORDS_BACK", 1)
    chance = random.Random(seed)
    main = branching(world, shop)
    subagents = {}
    voices = set()
    for number in range(40):
        main.user(chance.choice(["2", f"Build part {number}"])).run(f"git commit -m 'Build part {number}'")
        if number % 10 == 0:
            name = f"a{number}"
            main.tool("Agent", {}, f"Async agent launched\nagentId: {name}")
            subagents[name] = Transcript(main.path.parent / main.id / "subagents", shop, f"agent-{name}")
        name = chance.choice(list(subagents))
        if chance.random() < 0.3:
            subagents[name].run(f"git commit -m 'Help with part {number}'", isSidechain=True)
        if chance.random() < 0.3:
            result = f"<task-id>{name}</task-id><result>Found {number}</result>"
            main.user(f"<task-notification>{result}</task-notification>")
        main.assistant(OFFER)
        if chance.random() < 0.4:
            voices.update(turn.voice for turn in assert_is_shown_the_same(db, main, monkeypatch))
            digest(db, main, reply())
    assert {"report", "commit"} <= voices


@pytest.mark.parametrize("kind", [Rollout, Chat])
def test_another_agents_offer_from_before_the_last_digest(db, home, shop, monkeypatch, kind):
    transcript = kind(home, shop)
    for number in range(60):
        transcript.user(f"Build part {number}").edit("a.py").assistant(OFFER)
    digest(db, transcript, reply())
    transcript.user("2").run("git commit -m 'Index the orders'")
    turns = assert_is_shown_the_same(db, transcript, monkeypatch)
    assert [turn.voice for turn in turns] == ["reply", "prompt", "commit"]
    assert turns[0].text == "2. Index it"


def test_the_start_of_a_long_session_is_not_read_again(db, world, shop, monkeypatch):
    transcript = branching(world, shop)
    transcript.turn("Add a login page")
    for number in range(30):
        transcript.turn(f"Build part {number}", "Built. " * 3000)
    digest(db, transcript, reply())
    transcript.turn("Add a help page")

    session = read(db, transcript.path)
    parsed = []
    parse = transcripts.records.parse
    monkeypatch.setattr(transcripts.records, "parse", lambda *given: parsed.append(given[1]) or parse(*given))
    assert read_undigested(db, session, Redactor()).turns[0].text == "Add a help page"
    assert not any(b"login" in line for line in parsed)
