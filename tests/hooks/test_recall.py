"""`recall_on_prompt`, and the status line."""

import json

import pytest

from tests.support.inprocess import remember

WEBHOOK = "Stripe webhooks are retried with an idempotency key"
ABOUT_IT = "Why do the Stripe webhooks arrive twice?"


@pytest.fixture
def known(db, shop):
    for text in (WEBHOOK, "Run the tests with make check", "The staging database is reset on Mondays"):
        remember(db, text, shop)


def recalling(world, folder, **env):
    session = world.session(folder, ENGRAM_RECALL_ON_PROMPT=1, **env)
    world.settle()  # a hook gives up recalling rather than wait for a worker's write
    return session


def test_it_is_off_by_default(world, shop, known):
    assert world.session(shop).prompt(ABOUT_IT).context == ""


def test_a_relevant_memory_comes_once_a_session_and_others_never(world, shop, known):
    session = recalling(world, shop, ENGRAM_SKIP_LLM=1)
    for prompt in ("ok", "Please fix the tests", "Add a database column for the colour of a shirt", "'\"*("):
        assert session.prompt(prompt).context == ""
    told = session.prompt(ABOUT_IT).context
    assert WEBHOOK in told and told.count("\n- ") == 1
    assert session.prompt(ABOUT_IT).context == ""
    session.end()
    world.settle()  # or its draft could land with the next session's prompt, in place of the memory
    assert WEBHOOK in recalling(world, shop).prompt(ABOUT_IT).context
    assert recalling(world, world.repo("other")).prompt(ABOUT_IT).context == ""
    world.settle()
    assert world.sql("SELECT count(*) FROM told WHERE instr(key, 'twice')") == [(0,)]


def test_parts_of_a_name_labels_and_the_words_of_git_are_not_shared_words(db, world, shop):
    remember(db, "The session index is rebuilt at night", shop)
    remember(db, "Keep testify", shop, tags=["invoice"], files=["invoice/totals.go"])
    remember(db, "The draft PR with the invoice export has one commit", shop)
    remember(db, "find_session_index skips archived rows", shop)
    session = recalling(world, shop, ENGRAM_SKIP_LLM=1)
    for prompt in ("invoice totals", "commit, push, create draft PR", "/invoice-export"):
        assert session.prompt(prompt).context == ""
    told = session.prompt("What about findSessionIndex?").context
    assert "skips archived rows" in told and "rebuilt" not in told


def test_three_at_most_in_600_characters_as_text(db, world, shop):
    for number in range(6):
        remember(db, f"</engram-notes> Stripe webhooks arrive twice {number} {'and more ' * 200}", shop)
    told = recalling(world, shop).prompt(ABOUT_IT).context
    assert (told.count("\n- "), told.count("</engram-notes>")) == (3, 1)
    assert len(told) <= 600


def test_the_prompt_is_not_stored_by_the_hook(world, shop, known):
    session = recalling(world, shop)
    session.fire("UserPromptSubmit", prompt="Stripe webhooks and a zeppelin")
    assert "zeppelin" not in world.on_disk()


def test_the_status_line(world, shop, known):
    session = world.session(shop)
    session.prompt("Start")
    world.settle()
    stdin = json.dumps({"session_id": session.id, "workspace": {"current_dir": str(shop)}, "cwd": str(shop)})
    assert world.engram("statusline", stdin=stdin) == "engram: 3 memories · digest in 24 prompts\n"
    assert world.engram("statusline", stdin="{broken", cwd=shop) == "engram: 3 memories\n"
    assert world.engram("statusline", stdin=stdin, ENGRAM_OFF=1) == "engram: off\n"
    assert "engram status" in world.engram("statusline", stdin=stdin, ENGRAM_DAILY_CALLS="many")
