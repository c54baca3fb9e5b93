"""How `reflect` groups what the user said."""

import sys

import pytest

from engram_core.patterns import themes
from tests.support import isolation
from tests.support.history import DAY
from tests.support.inprocess import digest, learn
from tests.support.model import reply


def group_count(texts):
    return len(themes.grouped([], list(range(len(texts))), themes.by_words(texts)))


@pytest.mark.parametrize(
    "texts",
    [
        ["Don't add comments", "stop commenting the code", "no, too many docstrings"],
        ["the PR description is too long", "keep the pull request summary short"],
        ["never mock the database", "no, use a real db, not a fake"],
        ["wait, ask me first", "check with me before doing that"],
        ["don't push to main", "I told you never to push directly to master"],
        ["don't commit", "stop committing", "no, never commit"],
        ["не пиши комментарии в коде", "нет, убери комментарий из кода"],
        ["コメントを書かないで", "コメントを書かないでください"],
    ],
)
def test_paraphrases_join(texts):
    assert group_count(texts) == 1


@pytest.mark.parametrize(
    "texts",
    [
        ["no, run the tests first", "no, read the file first", "wait, ask me first", "plan first"],
        ["never mock the database", "don't drop the database"],
        ["the strategy is a trailer on the commit", "no, I did not say commit anything"],
        ["commit", "do we even need to commit this?", "no, I did not say commit anything"],
        ["more changes come from team/shop-221-hooks", "the parent is team/shop-221-types"],
        ["read https://example.com/docs/api/auth", "file it at https://example.com/docs/api/bugs"],
        ["нет, не трогай это", "нет, не удаляй это"],
        ["nein, bitte nicht die Tests", "nein, bitte nicht die Farbe"],
        ["no, the button should be blue", "no, the button should be on the left"],
    ],
)
def test_a_shared_word_joins_nothing(texts):
    assert group_count(texts) == len(texts)


def groups_in(world, shop):
    return [sorted(each["text"] for each in group) for group in world.json("reflect", cwd=shop)["repeated"]]


def test_requests_are_grouped_by_their_topic_and_gather_corrections(db, world, shop):
    quotes = ["can you split this into sensible pieces", "group the changes logically"]
    for quote in quotes:
        request = {"topic": "commit-grouping", "text": "Split work into meaningful commits", "quote": quote}
        digest(db, world.transcript(shop, age=DAY).user(quote).edit("a"), reply(requests=[request]))
    learn(db, world.transcript(shop).user("Work").assistant("Done.").user("No, I said meaningful commits"))
    assert groups_in(world, shop) == [["No, I said meaningful commits", *quotes]]
    heading = "Repeated request, in 3 sessions: Split work into meaningful commits"
    assert heading in world.engram("reflect", cwd=shop)


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="ONNX Runtime has no build for it")
def test_semantic_joins_what_shares_no_word(db, world, shop):
    alike = ["No, the automobile is too expensive", "No, the car is too costly"]
    for words in [*alike, "No, use tabs"]:
        learn(db, world.transcript(shop).user("Work").assistant("Done.").user(words))
    assert groups_in(world, shop) == []
    world.run("config", "set", "semantic_reranker", "off")
    world.run("config", "set", "semantic", "true", **isolation.installer_env())
    assert groups_in(world, shop) == [alike]


def test_a_sessions_repeats_are_quoted_once(db, world, shop):
    for _ in range(2):
        learn(db, world.transcript(shop).user("Work").user("No, use tabs").user("No, use tabs"))
    assert groups_in(world, shop) == [["No, use tabs"] * 2]
