"""Forgotten words stay out of what is digested or read after the forget, until the user says them again."""

import pytest

from tests.support.machines import Machine, joined, sync_all
from tests.support.model import preference, reply
from tests.support.old_machine import UpdatableMachine
from tests.support.world import wait_for

WALRUS = "The walrus key is under the third flowerpot beside the back door"


def echo(request):
    """A model repeats what it is shown."""
    return reply(handoff=WALRUS if "walrus" in request.text else "Clean")


def forget_it(world, shop):
    world.engram("forget", world.json("add", WALRUS, cwd=shop)["id"])


@pytest.mark.parametrize("is_read_first", [True, False])
def test_an_undigested_session_does_not_bring_them_back(world, model, shop, is_read_first):
    model.digest = echo
    session = world.session(shop, ENGRAM_KEEP_CONVERSATION=1)
    world.settle()
    session.transcript.user(f"Move auth to JWT. {WALRUS}.").edit("a.py").assistant(f"Noted: **{WALRUS}**")
    if is_read_first:
        session.fire("Stop")
        world.settle()
    forget_it(world, shop)
    session.transcript.run(f"echo {'abc ' * 30} {WALRUS}")
    session.turn("Port the signup", edit="b.py", answer=f"As you said, {WALRUS.lower()}.")
    session.end()
    world.settle()

    (request,) = model.digests
    assert "Move auth to JWT. [forgotten]." in request.text
    assert "walrus" not in request.text
    world.engram("export", world.home / "all.jsonl")
    assert "walrus" not in world.on_disk() + (world.home / "all.jsonl").read_text()


def test_a_reply_that_has_them_anyway_is_cut(world, model, shop):
    model.digest = reply(preference(WALRUS, "auth to JWT"), handoff=f"Mind: {WALRUS}")
    session = world.session(shop)
    session.turn("Move auth to JWT", edit="a.py")
    forget_it(world, shop)
    session.end()
    world.settle()
    assert world.json("sessions", session.id)[0]["handoff"] == "Mind: [forgotten]"
    assert "walrus" not in world.on_disk()


def test_the_model_is_asked_again_if_they_are_forgotten_during_its_call(world, model, shop):
    model.digest = echo
    model.may_answer.clear()
    session = world.session(shop)
    session.turn(f"Move auth to JWT. {WALRUS}", edit="a.py")
    session.end()
    wait_for(lambda: model.digests)
    forget_it(world, shop)
    model.may_answer.set()
    world.settle()
    assert world.json("sessions", session.id)[0]["handoff"] == "Clean"


@pytest.mark.parametrize("where", ["same session", "later session"])
def test_the_user_can_say_them_again(world, model, shop, where):
    model.digest = reply(preference(WALRUS, WALRUS))
    if where == "same session":
        session = world.session(shop)
        session.turn(f"Move auth to JWT. {WALRUS}", edit="a.py")
    forget_it(world, shop)
    if where == "later session":
        session = world.session(shop)
    session.turn(f"Do remember it: {WALRUS}", edit="a.py")
    session.end()
    world.settle()
    assert [memory["text"] for memory in world.json("list", cwd=shop)] == [WALRUS]


def test_older_history_is_read_without_them_even_where_the_memory_never_was(home):
    laptop = Machine(home, "laptop")
    desktop = Machine(home, "desktop")
    whole = desktop.transcript(age=60).user(f"Mind: {WALRUS}").edit("a.py")
    clipped = desktop.transcript(age=60).user("Tidy up").run(f"echo {'abc ' * 30} {WALRUS}")
    laptop("forget", laptop.add(WALRUS))
    joined(home / "Dropbox", laptop, desktop)
    sync_all(laptop, desktop)
    assert desktop("ingest", whole.path, clipped.path)["sessions"] == 2
    assert "walrus" not in desktop.on_disk()
    desktop("ingest", desktop.transcript().user(f"Once more: {WALRUS}").path)
    assert "walrus" in desktop.on_disk()


def test_what_an_earlier_release_forgot_stays_out_of_a_digest(home, world, model):
    model.digest = echo
    old = UpdatableMachine(home, "old")
    old("ingest", old.transcript(age=60).user(f"Move auth to JWT. {WALRUS}").edit("a.py").path)
    old("forget", old.add(WALRUS))
    world.engram("digest", "--backfill", "1", cwd=old.shop, **old.env)
    (request,) = model.digests
    assert "Move auth to JWT. [forgotten]" in request.text
