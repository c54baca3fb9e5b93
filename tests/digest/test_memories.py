"""What gets remembered."""

import json

import pytest

from engram_core.digest.reply import InvalidReply, validate
from engram_core.memories import erase
from engram_core.store import memories
from tests.support.inprocess import digest
from tests.support.model import preference, reply

TABS = preference("Prefers tabs", "prefers tabs", "indentation")
DAY = 86400


def active(db):
    return sorted(memory.text for memory in memories.visible(db, None))


NOT_THE_USER = {
    "claude": lambda t: t.assistant("The user prefers tabs"),
    "tool result": lambda t: t.tool("WebFetch", {}, "The user prefers tabs"),
    "skill body": lambda t: t.user("The user prefers tabs", isMeta=True),
    "compaction summary": lambda t: t.user("The user prefers tabs", isCompactSummary=True),
    "notification": lambda t: t.user("<task-notification>prefers tabs</task-notification>"),
    "reminder": lambda t: t.user("Go <system-reminder>prefers tabs</system-reminder>"),
    "our injection": lambda t: t.write(
        "attachment", attachment={"type": "hook_additional_context", "content": ["prefers tabs"]}
    ),
    "a subagent's brief": lambda t: t.user("The user prefers tabs", isSidechain=True),
    "recap": lambda t: t.recap("The user prefers tabs"),
}
THE_USER = {
    "prompt": lambda t: t.user("This team PREFERS\n tabs"),
    "command": lambda t: t.user("<command-name>/fix</command-name><command-args>prefers tabs</command-args>"),
    "rejection": lambda t: t.run("fmt", "The user doesn't want to proceed. the user said:\nprefers tabs"),
    "mid-turn": lambda t: t.write(
        "attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "prefers tabs"}
    ),
    "answer": lambda t: t.tool(
        "AskUserQuestion",
        {},
        "User has answered your questions",
        toolUseResult={"answers": {"Style?": "prefers tabs"}},
    ),
}


@pytest.mark.parametrize("speaker", [*NOT_THE_USER, *THE_USER])
def test_a_preference_needs_the_users_own_words(db, world, shop, speaker):
    transcript = (NOT_THE_USER | THE_USER)[speaker](world.transcript(shop).user("Format the code"))
    digest(db, transcript, reply(TABS))
    assert active(db) == (["Prefers tabs"] if speaker in THE_USER else [])


@pytest.mark.parametrize("quote", ["", " ", "e", "words that nobody said"])
def test_no_memory_without_a_quote_that_occurs(db, world, shop, quote):
    digest(
        db, world.transcript(shop).user("Format the code"), reply({**TABS, "kind": "fact", "quote": quote})
    )
    assert active(db) == []


def test_a_fact_may_quote_claude(db, world, shop):
    transcript = world.transcript(shop).user("Why?").assistant("The linter prefers tabs.")
    digest(db, transcript, reply({**TABS, "kind": "fact"}))
    assert active(db) == ["Prefers tabs"]


@pytest.mark.parametrize("order", [("npm", "pnpm"), ("pnpm", "npm")])
def test_the_later_preference_wins_in_either_order_of_digests(db, world, shop, order):
    for tool in order:
        transcript = world.transcript(shop, age={"npm": 5 * DAY, "pnpm": DAY}[tool]).user(f"Use {tool}")
        digest(db, transcript, reply(preference(f"Uses {tool}", f"use {tool}", "js-packages")))
    assert active(db) == ["Uses pnpm"]
    assert len(memories.visible(db, None, history=True)) == 2


def test_other_memories_supersede_only_those_that_they_name(db, world, shop):
    def decide(text, **fields):
        memory = {**preference(text, text, "storage", "project", **fields), "kind": "decision"}
        digest(db, world.transcript(shop).user(text), reply(memory))

    decide("Orders in SQLite")
    (first,) = memories.visible(db, None)
    decide("Images in S3")
    decide("Orders in Postgres", supersedes=[first.id, "not-shown"])
    assert active(db) == ["Images in S3", "Orders in Postgres"]


def test_a_repeated_preference_stays_one_memory_and_can_be_retracted(db, world, shop):
    for age in (2 * DAY, DAY):
        digest(db, world.transcript(shop, age=age).user("The team prefers tabs"), reply(TABS))
    (memory,) = memories.visible(db, None)
    digest(db, world.transcript(shop).user("That no longer holds"), reply(retracts=[memory.id]))
    assert active(db) == []


def test_a_forgotten_memory_returns_only_when_it_is_said_again(db, world, shop):
    digest(db, world.transcript(shop, age=2 * DAY).user("The team prefers tabs"), reply(TABS))
    erase.erase_memory(db, memories.visible(db, None)[0])
    assert "refers tabs" not in "\n".join(db.iterdump())

    digest(db, world.transcript(shop, age=DAY).user("The team prefers tabs"), reply(TABS))
    assert active(db) == []
    digest(db, world.transcript(shop).user("The team prefers tabs"), reply(TABS))
    assert active(db) == ["Prefers tabs"]


def test_the_change_log_adds_up_to_the_current_state(db, world, shop):
    for tool in ("npm", "pnpm"):
        memory = preference(f"Uses {tool}", f"use {tool}", "js-packages")
        digest(db, world.transcript(shop).user(f"Use {tool}"), reply(memory))
    replayed = {}
    for entity_id, fields in db.execute("SELECT entity_id, fields FROM changes ORDER BY clock"):
        replayed.setdefault(entity_id, {}).update(json.loads(fields))
    current = "SELECT id, text, state FROM memories UNION ALL SELECT id, text, state FROM handoffs"
    assert {(key, row["text"], row.get("state")) for key, row in replayed.items()} == set(db.execute(current))


@pytest.mark.parametrize(
    "value",
    [
        None,
        "text",
        {"status": "only this"},
        reply(status="…"),
        reply(next=None),
        reply({**TABS, "kind": "opinion"}),
        reply(handoff="<transcript>[user] an echo"),
    ],
)
def test_invalid_replies(value):
    with pytest.raises(InvalidReply):
        validate(value)


def test_a_reply_may_have_further_fields():
    assert validate(reply({**TABS, "confidence": 1}, mood="fine")).memories[0].text == "Prefers tabs"


def test_a_retraction_holds_against_an_older_session_that_is_digested_later(db, world, shop):
    digest(db, world.transcript(shop, age=3 * DAY).user("The team prefers tabs"), reply(TABS))
    retraction = reply(retracts=[memories.visible(db, None)[0].id])
    digest(db, world.transcript(shop, age=DAY).user("Drop the rule on tabs"), retraction)
    digest(db, world.transcript(shop, age=2 * DAY).user("The team prefers tabs"), reply(TABS))
    assert active(db) == []


def test_forgetting_reaches_excerpts_that_cut_the_quote_short(db, world, shop):
    quote = "never deploy on Tuesdays because I have an appointment at the clinic on each of those mornings"
    transcript = world.transcript(shop).user(f"One rule before we start on this: {quote}")
    digest(db, transcript, reply(preference("No deploys then", quote)))
    erase.erase_memory(db, memories.visible(db, None)[0])
    assert db.execute("SELECT title FROM facts").fetchall() == [
        ("One rule before we start on this: [forgotten]",)
    ]
