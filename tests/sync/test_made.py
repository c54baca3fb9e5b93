"""What a session made, across forgetting, exports, devices and the last release."""

import json

import pytest

from engram_core.model.own_words import GAP
from tests.support.machines import joined, sync_all
from tests.support.model import reply
from tests.support.old_machine import UpdatableMachine

WORDS = "The walrus is in the vault"


def carry_out_a_plan(machine):
    work = machine.transcript().user(f"Implement the following plan:\n\n# Plan: Refund flow\n## {WORDS}")
    return work.edit("a.py").user("Commit it").run(f"git commit -qm 'Note: {WORDS}'").assistant("Done")


def made(machine):
    (session,) = machine("sessions")
    return [(thing["title"], *thing["headings"]) for thing in session["made"]]


WHOLE = [("Refund flow", WORDS), (f"Note: {WORDS}",)]
CUT = [("Refund flow", GAP), (f"Note: {GAP}",)]


@pytest.fixture
def old(home):
    return UpdatableMachine(home, "old")


def test_it_reaches_another_device_with_its_title(laptop, desktop, folder):
    laptop("ingest", carry_out_a_plan(laptop).path)
    joined(folder, laptop, desktop)
    assert made(desktop) == WHOLE
    assert desktop("sessions")[0]["title"] == "Refund flow"
    assert [hit["kind"] for hit in desktop("search", "walrus")] == ["session"]


@pytest.mark.parametrize("where", ["laptop", "desktop"])
def test_forgotten_words_are_cut_on_every_device_and_stay_out(laptop, desktop, folder, where, request):
    work = carry_out_a_plan(laptop)
    laptop("ingest", work.path)
    joined(folder, laptop, desktop)
    machine = request.getfixturevalue(where)
    memory = machine.add(WORDS)
    sync_all(laptop, desktop)
    machine("forget", memory)
    sync_all(laptop, desktop)
    laptop("ingest", work.user("And push").run("git push").path)
    sync_all(laptop, desktop)
    assert made(laptop) == made(desktop) == CUT
    assert "walrus" not in laptop.on_disk() + desktop.on_disk()


def test_it_survives_an_export_and_an_edited_one_is_redacted(laptop, desktop, home):
    laptop("ingest", carry_out_a_plan(laptop).path)
    file = home / "all.jsonl"
    laptop("export", file)
    file.write_text(file.read_text().replace(json.dumps([WORDS]), '["Keep <private>this</private> out"]'))
    desktop("import", file)
    (plan, commit) = made(desktop)
    assert plan[1].startswith("Keep")
    assert "this" not in plan[1]
    assert commit == WHOLE[1]


def test_the_last_release_reads_what_is_sent(laptop, old, folder):
    laptop("ingest", carry_out_a_plan(laptop).path)
    joined(folder, laptop, old)
    assert old("sync")["problems"] == []
    assert old("sync", "status")["set_aside"] == []
    assert old("sessions")[0]["title"] == "Refund flow"

    memory = old.add(WORDS)
    sync_all(old, laptop)
    old("forget", memory)
    sync_all(old, laptop)
    assert made(laptop) == CUT


def test_gaps_reach_a_device_that_never_held_the_memory(laptop, desktop, folder):
    laptop("ingest", carry_out_a_plan(laptop).path)
    joined(folder, laptop, desktop)
    desktop("forget", desktop.add(WORDS))
    sync_all(desktop, laptop)
    assert made(laptop) == made(desktop) == CUT


def test_a_session_that_the_last_release_read_gains_it_and_nothing_else(old):
    work = carry_out_a_plan(old)
    old("ingest", work.path)
    (before,) = old("sessions")
    old.update()
    old.digest(old.transcript().user("Unrelated").assistant("Yes"), reply())
    assert old("ingest", work.path)["records"] == 0

    (after,) = old("sessions", work.id)
    assert (before["title"], after["title"]) == ("Commit it", "Refund flow")
    assert [(thing["title"], *thing["headings"]) for thing in after["made"]] == WHOLE
    for name in ("prompts", "tools", "files", "errors", "digested"):
        assert after[name] == before[name]
    assert [hit["id"] for hit in old("search", "walrus")] == [work.id]
    with old.store() as db:
        assert db.execute("SELECT count(*) FROM jobs WHERE kind = 'digest'").fetchone() == (0,)


def test_words_that_the_last_release_forgot_do_not_come_back(old):
    work = carry_out_a_plan(old)
    old("ingest", work.path)
    old("forget", old.add(WORDS))
    old.update()
    old("ingest", work.path)
    assert "walrus" not in old.on_disk()
