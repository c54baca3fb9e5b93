"""One session on several devices: as a summary, and as a transcript."""

import shutil
from pathlib import Path

import pytest

from tests.support import released
from tests.support.machines import REMOTE, Machine, decrypted, joined, sync_all
from tests.support.model import BULLETS, reply

WORDS = "The walrus is in the vault"


def two_turns(machine):
    work = machine.transcript().user("Rename the thing").edit("a.py").run("make", error="no rule")
    return work.user("Now fix the other").edit("b.py").assistant("Done")


def counts(machine):
    return [(s["prompts"], s["errors"], [Path(f).name for f in s["files"]]) for s in machine("sessions")]


@pytest.mark.parametrize("by_export", [False, True])
def test_ingesting_after_a_reinstall_counts_once_and_brings_back_what_stayed_home(
    laptop, folder, home, by_export
):
    laptop.digest(work := two_turns(laptop), reply())
    key, before = joined(folder, laptop), laptop("sessions")
    shutil.rmtree(laptop.data)
    laptop("sync", "init", folder, "--key", key)
    if by_export:
        laptop("export", home / "all.jsonl"), shutil.rmtree(laptop.data), laptop("import", home / "all.jsonl")
    laptop("ingest", work.path), laptop("ingest", work.path)
    assert laptop("sessions") == before and counts(laptop) == [(2, 1, ["a.py", "b.py"])]
    assert BULLETS["status"] in laptop("brief")["brief"]


def test_an_export_fills_in_a_summary(laptop, desktop, folder, home):
    laptop("ingest", two_turns(laptop).path), laptop("export", home / "all.jsonl")
    joined(folder, laptop, desktop)
    desktop("import", home / "all.jsonl")
    assert desktop("sessions") == laptop("sessions")


@pytest.mark.parametrize("is_synced_first", [False, True])
def test_a_copy_of_the_transcript_does_not_hold_up_later_work(laptop, desktop, folder, is_synced_first):
    laptop("ingest", (work := two_turns(laptop)).path)
    copy = shutil.copy(work.path, desktop.home)
    is_synced_first or desktop("ingest", copy)
    joined(folder, laptop, desktop)
    desktop("ingest", copy)
    assert counts(desktop) == counts(laptop)
    laptop("ingest", work.user("A third thing").edit("c.py").path)
    sync_all(laptop, desktop)
    desktop("ingest", copy)
    assert [(prompts, files) for prompts, _, files in counts(desktop)] == [(3, ["a.py", "b.py", "c.py"])]
    desktop("ingest", shutil.copy(work.path, desktop.home))
    assert counts(desktop) == counts(laptop) == [(3, 1, ["a.py", "b.py", "c.py"])]


def test_resuming_after_a_reinstall_counts_once_and_digests_only_what_is_new(world, model, laptop, folder):
    key, shop = joined(folder, laptop), world.repo("shop", REMOTE)
    session = world.session(shop, ENGRAM_AUTO_SYNC=0)
    session.turn("Rename it now", "a.py"), session.turn("Fix the other", "b.py"), session.end()
    world.settle()
    released.run("sync", "init", folder, "--key", key)
    shutil.rmtree(world.data)
    released.run("sync", "init", folder, "--key", key)
    session.start("resume"), session.turn("Port the signup", "c.py"), session.end()
    world.settle()
    released.run("sync"), laptop("sync")
    assert counts(laptop) == [(3, 0, ["a.py", "b.py", "c.py"])]
    assert [("Rename it now" in d.text, "Port the signup" in d.text) for d in model.digests] == [
        (True, False),
        (False, True),
    ]


@pytest.mark.parametrize("place", ["recap", "title", "todo"])
@pytest.mark.parametrize("compacts", [False, True])
def test_words_forgotten_elsewhere_go_from_a_session_for_good(laptop, desktop, folder, place, compacts):
    """The desktop never holds the memory, so only the summary can tell it."""
    key, work = joined(folder, laptop, desktop), two_turns(desktop)
    if place == "recap":
        work.recap(f"{WORDS}.")
    elif place == "title":
        work.write("ai-title", aiTitle=WORDS)
    else:
        work.tool("TodoWrite", {"todos": [{"content": WORDS, "status": "pending"}]})
    desktop("ingest", work.path)
    sync_all(desktop, laptop)
    assert "walrus" in laptop.on_disk()
    laptop("forget", laptop.add(WORDS))
    laptop("sync", *["compact"] * compacts)
    desktop("sync"), desktop("ingest", work.user("Go on with it").edit("c.py").path)
    desktop("sync", "compact"), laptop("sync")
    assert counts(laptop)[0][0] == 3
    assert "walrus" not in laptop.on_disk() + desktop.on_disk() + decrypted(folder, key)


def test_reading_the_transcript_does_not_undo_what_its_summary_has_forgotten(laptop, folder, home):
    laptop("ingest", (work := two_turns(laptop).recap(f"{WORDS}.")).path)
    laptop("forget", laptop.add(WORDS))
    key = joined(folder, laptop, new := Machine(home, "new"))
    new("config", "set", "keep_conversation", "true"), new("ingest", work.path), new("sync")
    assert "walrus" not in new("brief")["brief"] + str(new("search", "walrus")) + decrypted(folder, key)
