"""What the user keeps asking for about how to work."""

import pytest

from tests.support.inprocess import brief, digest, prompt_for
from tests.support.model import preference, reply

SAID = "can you split this into meaningful commits?"
COMMITS = {"topic": "commit-granularity", "text": "Split work into meaningful commits", "quote": SAID}
TOLD = "asked before: Split work into meaningful commits"


def ask(db, world, shop, **changes):
    transcript = world.transcript(shop).user(SAID)
    digest(db, transcript, reply(requests=[COMMITS | changes]))
    return transcript


def test_a_request_enters_the_brief_once_a_second_session_makes_it(db, world, shop):
    first = ask(db, world, shop)
    digest(db, first.user(SAID), reply(requests=[COMMITS]))
    assert "asked before" not in brief(db, shop)
    (candidate,) = world.json("requests", cwd=shop)
    assert (candidate["state"], candidate["sessions"], candidate["quote"]) == ("candidate", 1, SAID)

    ask(db, world, shop)
    assert TOLD in brief(db, shop)
    assert "prefs" not in brief(db, shop)
    assert brief(db, world.repo("blog")) == ""


def test_a_new_habit_finds_room_and_only_what_the_brief_holds_is_announced(db, world, shop):
    habits = [COMMITS | {"topic": f"habit-{n}", "text": f"Mind habit {n}. " * 8} for n in range(18)]
    for start in (0, 6, 12) * 3:
        transcript = world.transcript(shop, age=3600).user(SAID)
        digest(db, transcript, reply(requests=habits[start : start + 6]))
    ask(db, world, shop)
    ask(db, world, shop)
    told = world.session(shop).told
    assert "meaningful commits" in told.context
    (asked,) = [line for line in told.context.splitlines() if line.startswith("asked before")]
    assert told.banner.count("you asked for") == len(asked.split(" · ")) < 19


def test_the_digest_is_shown_earlier_requests_and_the_same_words_are_the_same_request(db, world, shop):
    ask(db, world, shop)
    shown = prompt_for(db, world.transcript(shop).user("Go")).request.prompt
    assert "- commit-granularity: Split work into meaningful commits" in shown
    ask(db, world, shop, topic="commits")
    assert TOLD in brief(db, shop)


@pytest.mark.parametrize("quote", ["I will make small commits", "words that nobody said", ""])
def test_only_the_users_own_words_make_a_request(db, world, shop, quote):
    transcript = world.transcript(shop).user("Commit it").assistant("I will make small commits")
    digest(db, transcript, reply(requests=[COMMITS | {"quote": quote}]))
    assert world.json("requests", cwd=shop) == []


def test_the_user_is_told_once_and_a_dropped_request_stays_dropped(db, world, shop):
    ask(db, world, shop)
    ask(db, world, shop)
    script = world.session(shop, CLAUDE_CODE_SESSION_ATTENDED=0)
    assert "requests drop" not in script.told.banner
    world.settle()
    request_id = world.session(shop).told.banner.partition(" requests drop ")[2][:12]
    world.settle()
    assert "requests drop" not in world.session(shop).told.banner

    world.engram("requests", "drop", request_id)
    world.settle()
    ask(db, world, shop)
    ask(db, world, shop, text="Make small commits")
    world.engram("add", "The queue is in SQS", cwd=shop)  # publishes the brief again
    assert "asked before" not in world.engram("brief", cwd=shop)
    assert [request["state"] for request in world.json("requests", cwd=shop)] == ["dropped"]


def test_a_preference_on_its_topic_speaks_for_it(db, world, shop):
    ask(db, world, shop)
    ask(db, world, shop)
    rule = preference("Squashes to one commit", "always squash", "commit-granularity")
    digest(db, world.transcript(shop).user("always squash"), reply(rule))
    assert brief(db, shop).endswith("\nprefs: Squashes to one commit")


def ask_in_other_words(db, world, shop, said, topic, text):
    request = {"topic": topic, "text": text, "quote": said}
    digest(db, world.transcript(shop).user(said), reply(requests=[request]))


@pytest.mark.parametrize(
    ("said", "text"),
    [
        (SAID, "Split work into small commits"),
        (SAID, "Keep history tidy"),
        ("split this into meaningful commits", "Keep history tidy"),
        ("one commit for each step, please", "Split into meaningful commits"),
    ],
)
def test_a_dropped_request_does_not_return_under_another_topic(db, world, shop, said, text):
    ask(db, world, shop)
    world.engram("requests", "drop", world.json("requests", cwd=shop)[0]["id"])
    for _ in range(2):
        ask_in_other_words(db, world, shop, said, "commit-style", text)
    assert [request["state"] for request in world.json("requests", cwd=shop)] == ["dropped"]


def test_one_sentence_can_ask_for_two_things_of_which_one_is_dropped(db, world, shop):
    both = reply(
        requests=[COMMITS, COMMITS | {"topic": "messages", "text": "Explain meaningful commits work"}]
    )
    digest(db, world.transcript(shop).user(SAID), both)
    ids = {request["topic"]: request["id"] for request in world.json("requests", cwd=shop)}
    world.engram("requests", "drop", ids["commit-granularity"])
    digest(db, world.transcript(shop).user(SAID), both)
    states = {request["topic"]: request["state"] for request in world.json("requests", cwd=shop)}
    assert states == {"commit-granularity": "dropped", "messages": "repeated"}


def test_a_dropped_request_is_shown_to_the_digest_before_any_other(db, world, shop):
    ask(db, world, shop, topic="tidiness", text="Keep history tidy")
    world.engram("requests", "drop", world.json("requests", cwd=shop)[0]["id"])
    for number in range(40):
        text = f"Split meaningful commits {number} " * 5
        ask_in_other_words(db, world, shop, f"habit {number}", f"habit-{number}", text)
    shown = prompt_for(db, world.transcript(shop).user(SAID)).request.prompt
    assert "- tidiness: Keep history tidy" in shown
    assert 0 < shown.count("- habit-") < 40


def test_an_unknown_id_points_to_the_list_of_requests(world):
    assert "requests` shows the ids" in world.refusal("requests", "drop", "zz")
