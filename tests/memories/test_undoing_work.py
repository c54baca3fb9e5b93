"""`engram undo` for threads, requests and cues."""

import pytest

from engram_core.errors import CannotUndo
from tests.support.machines import Machine, joined, sync_all
from tests.support.model import reply
from tests.support.open_work import CUE, ask, cues_of, requests_of, threads_of


@pytest.fixture
def laptop(home):
    return Machine(home, "laptop")


def test_it_opens_a_closed_thread_and_then_takes_back_its_add(laptop):
    thread = laptop("threads", "add", "Port signup")["id"]
    laptop("threads", "close", thread)
    restored = {"id": thread, "kind": "thread", "text": "Port signup", "state": "active"}
    assert laptop("undo")["restored"] == [restored]
    assert "Port signup" in str(laptop("brief"))
    laptop("undo")
    assert laptop("threads", "--all") == []
    assert "Port signup" not in str(laptop("brief"))


def test_by_id_it_takes_back_one_thread_of_a_digest(laptop):
    talk = laptop.transcript().user("Move auth to JWT").edit("auth.py").assistant("Login is done.")
    laptop.digest(talk, reply(open=["Write the migration", "Rotate the keys"]))
    by_text = {thread["text"]: thread["id"] for thread in laptop("threads")}
    laptop("undo", by_text["Rotate the keys"])
    assert threads_of(laptop) == ["Write the migration"]


def test_a_drop_is_taken_back_on_every_device(laptop, home):
    desktop = Machine(home, "desktop")
    ask(laptop)
    ask(laptop)
    laptop("requests", "drop", laptop("requests")[0]["id"])
    joined(home / "Dropbox", laptop, desktop)
    assert requests_of(desktop) == [(2, "dropped")]
    assert laptop("undo")["undone"] == "drop"
    sync_all(laptop, desktop)
    assert requests_of(laptop) == requests_of(desktop) == [(2, "repeated")]


def test_cues_go_back_edit_by_edit_to_none(laptop):
    memory = laptop.add("Migrations need a lock")
    laptop("edit", memory, "--cue", CUE)
    laptop("edit", memory, "--cue", "command:alembic", "--text", "Migrations need two locks")
    laptop("undo")
    assert (laptop.texts(), cues_of(laptop, memory)) == (["Migrations need a lock"], [CUE])
    laptop("undo")
    assert (laptop.texts(), cues_of(laptop, memory)) == (["Migrations need a lock"], [])
    with laptop.store() as db:
        assert db.execute("SELECT cues_by_hand FROM memories").fetchall() == [(0,)]


def test_a_forgotten_thread_stays_forgotten(laptop):
    laptop("forget", laptop("threads", "add", "Port signup")["id"])
    with pytest.raises(CannotUndo):
        laptop("undo")
