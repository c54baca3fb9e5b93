"""`engram ingest` takes a short cut for new transcripts, which must end where the worker's way does."""

import os
import shutil
from pathlib import Path

from engram_core.app.ingest import read_sources
from engram_core.capture import history, ingest
from tests.support.inprocess import core_of, read

RECORDED = Path(__file__).parents[1] / "fixtures/transcripts"


def test_a_large_import_stores_what_reading_them_one_by_one_does(db, world, shop, home):
    folder = world.transcript(shop).path.parent
    shutil.copytree(RECORDED, folder / "recorded")
    for number in range(5):  # enough for several processes
        session = world.transcript(shop, age=3600).user(f"Log in with password=Xk9mQ2vL{number}")
        for step in range(120 * number):
            error = "Error: no such user" if step % 50 == 7 else ""
            session.run(f"./login Xk9mQ2vL{number} {step}", error)
        session.write("progress", data="x" * 9 * 2**20).edit(f"{number}.py").user("No, use tabs")
        session.assistant([{"type": "tool_use", "id": f"open{number}", "name": "Bash", "input": {}}])
    fork = world.transcript(shop)
    shutil.copy(session.path, fork.path)
    fork.user("Try it another way").assistant("Done.")
    os.utime(session.path, (0, 0))

    at_once = {"ENGRAM_HOME": home / "at-once", "ENGRAM_KEEP_CONVERSATION": 1}
    assert world.json("ingest", folder, **at_once)["sessions"] == 10
    for source in history.collect([folder]):
        read(db, source.path, keep_turns=True)

    exported = world.engram("export", "-", "--all-projects", **at_once)
    assert exported.splitlines()[1:] == world.engram("export", "-", "--all-projects").splitlines()[1:]
    assert "./login [redacted] 479" in exported and "Xk9mQ2vL" not in exported
    assert "Try it another way" in world.engram("brief", cwd=shop, **at_once)
    assert world.json("ingest", folder, **at_once)["records"] == 0


def test_the_write_lock_is_not_held_while_a_fork_is_read_again(db, world, shop, monkeypatch):
    parent = world.transcript(shop).user("Move auth to JWT")
    fork = world.transcript(shop)
    shutil.copy(parent.path, fork.path)
    os.utime(parent.path, (0, 0))
    fork.user("Try sessions instead")
    locked = []
    read_session = ingest.read_session

    def watched(source, cursors):
        locked.append(db.in_transaction)
        return read_session(source, cursors)

    monkeypatch.setattr(ingest, "read_session", watched)
    files = history.collect([parent.path, fork.path])
    assert read_sources(core_of(db), files).records == 2
    assert locked == [False]
