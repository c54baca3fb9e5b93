"""Forgetting reaches threads, requests, cues and deliveries."""

import sqlite3
from contextlib import closing

import pytest

from engram_core import paths
from engram_core.app.forget import forget
from engram_core.errors import Invalid, UnknownId
from engram_core.memories import gate
from engram_core.model import policy
from engram_core.store import backups
from tests.support.inprocess import core_of, digest
from tests.support.model import preference, reply
from tests.support.world import wait_for

WALRUS = "The walrus key is under the third flowerpot beside the back door"
WORK = "Rotate the narwhal keys"
SAID = "can you split this into meaningful commits?"
COMMITS = {"topic": "axolotl-commits", "text": "Split work as the axolotl does", "quote": SAID}


def ask(db, world, shop, age=60):
    transcript = world.transcript(shop, age=age).user(SAID)
    digest(db, transcript, reply(requests=[COMMITS]))
    return transcript


def texts(world, shop, *command):
    return [row["text"] for row in world.json(*command, cwd=shop)]


def test_a_thread_is_erased_and_nothing_else(world, shop):
    thread = world.json("threads", "add", WORK, cwd=shop)["id"]
    world.engram("threads", "add", "Port the signup", cwd=shop)
    world.settle()
    assert world.engram("forget", thread[:6]).endswith(f"{WORK}\nNothing else was changed.\n")
    assert texts(world, shop, "threads", "--all") == ["Port the signup"]
    assert "narwhal" not in world.on_disk() + world.engram("brief", cwd=shop)


def test_only_a_later_session_or_the_user_opens_it_again(db, world, shop):
    transcript = world.transcript(shop, age=60).user("Move auth")
    digest(db, transcript, reply(open=[WORK]))
    world.engram("forget", world.json("threads", cwd=shop)[0]["id"])
    digest(db, transcript.user("Go on"), reply(open=[WORK]))
    assert texts(world, shop, "threads") == []
    digest(db, world.transcript(shop, age=0).user("Rotate them"), reply(open=[WORK]))
    assert texts(world, shop, "threads") == [WORK]


def test_a_handoff_that_keeps_a_threads_words_is_named(db, world, shop):
    digest(db, world.transcript(shop).user("Move auth"), reply(open=[WORK], next=WORK.lower()))
    (handoff,) = world.json("handoffs", cwd=shop)
    forgotten = forget(core_of(db), policy.THE_USER, world.json("threads", cwd=shop)[0]["id"])
    assert f"forget {handoff['id']}` erases it" in forgotten.warnings[0]


def test_a_request_goes_with_every_asking(db, world, shop):
    ask(db, world, shop)
    ask(db, world, shop)
    assert "axolotl" in world.engram("brief", cwd=shop)
    world.engram("threads", "add", "Port the signup", cwd=shop)  # publishes the brief
    assert "requests drop" in world.session(shop, ENGRAM_SKIP_LLM=1).told.banner
    world.settle()
    request = world.json("requests", cwd=shop)[0]["id"]
    assert "Also erased 1 other asking of it" in world.engram("forget", request)
    assert "axolotl" not in world.on_disk() + world.engram("brief", cwd=shop)


def test_only_a_later_turn_makes_the_request_again(db, world, shop):
    first = ask(db, world, shop)
    world.engram("forget", world.json("requests", cwd=shop)[0]["id"])
    db.execute("UPDATE facts SET digested_seq = 0, digested_offset = 0, digested_check = ''")
    digest(db, first, reply(requests=[COMMITS]))
    assert texts(world, shop, "requests") == []
    ask(db, world, shop, age=0)
    assert texts(world, shop, "requests") == [COMMITS["text"]]


def test_an_agent_does_not_reach_into_an_excluded_project(db, world, shop):
    thread = world.json("threads", "add", WORK, cwd=shop)["id"]
    world.engram("exclude", cwd=shop)
    with pytest.raises(UnknownId):
        forget(core_of(db), policy.agent("codex"), thread)
    world.engram("include", cwd=shop)
    assert forget(core_of(db), policy.agent("codex"), thread).text == WORK


def test_an_id_that_also_starts_a_memorys_is_refused(db, world, shop):
    memory = world.json("add", WALRUS, cwd=shop)["id"]
    gate.add_thread(
        db, WORK, world.json("projects")[0]["id"], "", gate.Provenance("user", 1, id=memory[:6] + "x")
    )
    with pytest.raises(Invalid, match="more than one id"):
        forget(core_of(db), policy.THE_USER, memory[:6])


def test_a_backup_from_before_there_were_threads_stays(db, world, shop):
    backups.before_migration(db, 5)
    (older,) = backups.restorable(db.folder)
    with closing(sqlite3.connect(older)) as copy:
        copy.execute("DROP TABLE threads")
    thread = world.json("threads", "add", WORK, cwd=shop)["id"]
    assert older.name in world.json("forget", thread)["changed"]["backups_kept"]


def test_a_memorys_words_are_cut_from_threads_and_requests(db, world, shop):
    words = "The walrus key is under the third flowerpot"
    said = f"can you mind this? {words}"
    asked = {"topic": words, "text": f"Mind this: {words}", "quote": said}
    only_the_words = {"topic": "keys", "text": words, "quote": said}
    left_open = [f"Move it: {words}", words, WORK]
    digest(db, world.transcript(shop).user(said), reply(open=left_open, requests=[asked, only_the_words]))
    changed = world.json("forget", world.json("add", words, cwd=shop)["id"])["changed"]
    assert (len(changed["threads"]), len(changed["requests"])) == (2, 2)
    assert sorted(texts(world, shop, "threads", "--all")) == ["Move it: [forgotten]", WORK]
    assert texts(world, shop, "requests") == ["Mind this: [forgotten]"]
    assert "walrus" not in world.on_disk()


def test_its_cues_and_deliveries_go_and_so_does_anothers_cue_with_its_words(world, shop):
    memory = world.json("add", WALRUS, "--cue", "narwhal", "--cue", "file:axolotl/*", cwd=shop)["id"]
    other = world.json("add", "Lock up", "--cue", WALRUS, "--cue", "leaving", cwd=shop)["id"]
    session = world.session(shop, ENGRAM_SKIP_LLM=1)
    world.settle()
    told = session.fire("UserPromptSubmit", prompt=f"narwhal. {WALRUS}").context
    assert "Lock up" in told and WALRUS in told
    world.settle()

    assert world.json("forget", memory)["changed"]["other_memories"] == [other]
    shown = world.json("show", other)
    assert shown["cues"] == ["leaving"]
    assert "cue [forgotten]" in [delivery["why"] for delivery in shown["deliveries"]]
    on_disk = world.on_disk()
    assert [word for word in ("walrus", "narwhal", "axolotl") if word in on_disk] == []
    assert not list(world.home.rglob(paths.CUED_FOLDERS))


def test_a_request_that_the_preference_spoke_for_is_named(db, world, shop):
    ask(db, world, shop)
    rule = world.json("add", "Always squash", "--kind", "preference", "--topic", COMMITS["topic"], cwd=shop)[
        "id"
    ]
    (warning,) = forget(core_of(db), policy.THE_USER, rule).warnings
    assert warning.startswith(f"Request {world.json('requests', cwd=shop)[0]['id']} is on its topic")


def test_a_reply_cannot_bring_the_words_back(world, model, shop):
    asked = {"topic": "auth", "text": "Use JWT", "quote": "auth to JWT"}
    model.digest = reply(
        preference("Uses JWT", "auth to JWT", cues=[WALRUS, f"command:{WALRUS}", "tokens"]),
        open=[f"Mind: {WALRUS}", WALRUS],
        requests=[asked | {"topic": "a", "text": WALRUS}, asked | {"topic": WALRUS.replace(" ", "-")}, asked],
    )
    session = world.session(shop)
    session.turn("Move auth to JWT", edit="a.py")
    world.engram("forget", world.json("add", WALRUS, cwd=shop)["id"])
    session.end()
    world.settle()
    assert texts(world, shop, "threads") == ["Mind: [forgotten]"]
    assert [request["topic"] for request in world.json("requests", cwd=shop)] == ["auth"]
    assert world.json("list", cwd=shop)[0]["cues"] == ["tokens"]
    assert "walrus" not in world.on_disk()


def test_a_reply_is_redacted(db, world, shop):
    secret = "ghp_" + "aB3x" * 9
    asked = {"topic": f"use {secret}", "text": f"Use {secret}", "quote": SAID}
    memory = preference("Splits", SAID, cues=[f"command:gh auth {secret}"])
    digest(db, world.transcript(shop).user(SAID), reply(memory, open=[f"Revoke {secret}"], requests=[asked]))
    assert texts(world, shop, "threads") and texts(world, shop, "requests")
    assert "ab3xab3x" not in world.on_disk().lower()


def test_the_model_is_asked_again_if_a_thread_is_forgotten_during_its_call(world, model, shop):
    thread = world.json("threads", "add", WORK, cwd=shop)["id"]
    model.digest = lambda request: reply(handoff=WORK if WORK in request.text else "Clean")
    model.may_answer.clear()
    session = world.session(shop)
    session.turn("Move auth to JWT", edit="a.py")
    session.end()
    wait_for(lambda: model.digests)
    world.engram("forget", thread)
    model.may_answer.set()
    world.settle()
    assert "narwhal" not in world.on_disk()
