"""One session on several devices: as a summary, and as a transcript."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import released
from tests.support.machines import REMOTE, decrypted, joined, sync_all
from tests.support.model import BULLETS, reply
from tests.support.transcript import Transcript

WORDS = "The walrus is in the vault"


def two_turns(machine):
    work = machine.transcript().user("Rename the thing").edit("a.py").run("make", error="no rule")
    return work.user("Now fix the other").edit("b.py").assistant("Done")


def counts(machine):
    return [(s["prompts"], s["errors"], [Path(f).name for f in s["files"]]) for s in machine("sessions")]


def but_for_labels(sessions):
    return [each | {"device": "", "title": ""} for each in sessions]


def with_a_subagent(work):
    helper = Transcript(work.path.with_suffix("") / "subagents", work.cwd, work.id)
    helper.path = helper.path.with_name("agent-a1.jsonl")
    for number in range(10):
        helper.tool("Read", {"file_path": f"{work.cwd}/{number}.py"}, isSidechain=True)
    return work


def reinstall(machine, folder, key):
    shutil.rmtree(machine.data)
    machine("sync", "init", folder, "--key", key, "--name", machine.name)


@pytest.mark.parametrize("by_export", [False, True])
def test_ingesting_after_a_reinstall_counts_once_and_brings_back_what_stayed_home(
    laptop, folder, home, by_export
):
    work = two_turns(laptop)
    laptop.digest(work, reply())
    key = joined(folder, laptop)
    before = laptop("sessions")
    reinstall(laptop, folder, key)
    if by_export:
        laptop("export", home / "all.jsonl")
        shutil.rmtree(laptop.data)
        laptop("import", home / "all.jsonl")
    laptop("ingest", work.path)
    laptop("ingest", work.path)
    assert but_for_labels(laptop("sessions")) == but_for_labels(before)
    assert counts(laptop) == [(2, 1, ["a.py", "b.py"])]
    assert BULLETS["status"] in laptop("brief")["brief"]


def test_an_export_fills_in_a_summary(laptop, desktop, folder, home):
    laptop("ingest", two_turns(laptop).path)
    laptop("export", home / "all.jsonl")
    joined(folder, laptop, desktop)
    desktop("import", home / "all.jsonl")
    assert but_for_labels(desktop("sessions")) == but_for_labels(laptop("sessions"))


@pytest.mark.parametrize("is_synced_first", [False, True])
def test_a_copy_of_the_transcript_does_not_hold_up_later_work(laptop, desktop, folder, is_synced_first):
    work = two_turns(laptop)
    laptop("ingest", work.path)
    copy = shutil.copy(work.path, desktop.home)
    if not is_synced_first:
        desktop("ingest", copy)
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
    key = joined(folder, laptop)
    shop = world.repo("shop", REMOTE)
    session = world.session(shop, ENGRAM_AUTO_SYNC=0)
    with_a_subagent(session.transcript)
    session.turn("Rename it now", "a.py")
    session.turn("Fix the other", "b.py")
    session.end()
    world.settle()
    released.run("sync", "init", folder, "--key", key)
    shutil.rmtree(world.data)
    released.run("sync", "init", folder, "--key", key)
    session.start("resume")
    session.turn("Port the signup", "c.py")
    session.end()
    world.settle()
    released.run("sync")
    laptop("sync")
    assert counts(laptop) == [(3, 0, ["a.py", "b.py", "c.py"])]
    assert [("Rename it now" in d.text, "Port the signup" in d.text) for d in model.digests] == [
        (True, False),
        (False, True),
    ]


@pytest.mark.parametrize("place", ["recap", "title", "todo"])
@pytest.mark.parametrize("compacts", [False, True])
def test_words_forgotten_elsewhere_go_from_a_session_for_good(laptop, desktop, folder, place, compacts):
    """The desktop never holds the memory, so only the summary can tell it."""
    key = joined(folder, laptop, desktop)
    work = two_turns(desktop)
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
    if compacts:
        laptop("sync", "compact")
    else:
        laptop("sync")
    desktop("sync")
    desktop("ingest", work.user("Go on with it").edit("c.py").path)
    desktop("sync", "compact")
    laptop("sync")
    assert counts(laptop)[0][0] == 3
    assert "walrus" not in laptop.on_disk() + desktop.on_disk() + decrypted(folder, key)


@pytest.mark.parametrize("way", ["ingest", "ingest before joining", "import"])
def test_reading_it_again_does_not_undo_what_its_summary_has_forgotten(laptop, desktop, folder, home, way):
    work = with_a_subagent(two_turns(laptop))
    laptop("ingest", work.path)
    laptop("ingest", work.recap(f"{WORDS}.").path)
    laptop("export", home / "old.jsonl")
    laptop("forget", laptop.add(WORDS))
    if way == "ingest before joining":
        desktop("ingest", work.path)
    key = joined(folder, laptop, desktop)
    desktop("config", "set", "keep_conversation", "true")
    if way == "import":
        desktop("import", home / "old.jsonl")
    else:
        desktop("ingest", work.path)
    sync_all(desktop, laptop)
    shown = desktop("brief")["brief"] + str(desktop("search", "walrus"))
    assert "walrus" not in shown + laptop.on_disk() + decrypted(folder, key)


@pytest.mark.parametrize("order", [1, -1])
def test_a_fork_and_its_parent_keep_their_counts_after_a_reinstall(laptop, desktop, folder, order):
    work = two_turns(laptop)
    laptop("ingest", work.path)
    fork = laptop.transcript()
    fork.path.write_text(work.path.read_text().replace(work.id, fork.id))
    laptop("ingest", fork.user("Try another way").edit("f.py").path)
    laptop("ingest", work.user("A third thing").edit("c.py").path)
    key = joined(folder, laptop, desktop)
    before = counts(laptop)
    reinstall(laptop, folder, key)
    for each in [work, fork][::order]:
        laptop("ingest", each.path)
    assert counts(laptop) == before


def test_a_session_that_goes_on_in_another_clone_comes_back(world, desktop, folder):
    key = joined(folder, desktop)
    shop = world.repo("shop", REMOTE)
    session = world.session(shop, ENGRAM_AUTO_SYNC=0)
    session.turn("Rename it now", "a.py")
    session.end()
    world.settle()
    released.run("sync", "init", folder, "--key", key)
    desktop("sync")
    copy = desktop.transcript(session_id=session.id)
    shutil.copy(session.transcript.path, copy.path)
    desktop("ingest", copy.user("Port the signup").edit("c.py").path)
    desktop("sync")
    released.run("sync")
    assert counts(lambda command: released.run(command, "--all-projects")) == [(2, 0, ["a.py", "c.py"])]


def test_a_digest_reaches_a_device_that_has_ingested_a_copy(laptop, desktop, folder):
    work = two_turns(laptop)
    laptop("ingest", work.path)
    desktop("ingest", work.path)
    joined(folder, laptop, desktop)
    laptop.digest(work, reply())
    sync_all(laptop, desktop)
    assert desktop("sessions")[0]["digested"] and "since then" not in desktop("brief")["brief"]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_transcript_without_times_is_counted_by_position(laptop, desktop, folder, turns):
    def ingest(machine, turns):
        path = machine.home / ".cursor/projects/shop/agent-transcripts/one/one.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        said = ([{"type": "text", "text": f"<user_query>Port page {n}</user_query>"}] for n in range(turns))
        path.write_text("".join(json.dumps({"role": "user", "message": {"content": c}}) + "\n" for c in said))
        machine("ingest", path)
        return machine("sessions", "--all-projects")[0]["prompts"]

    ingest(laptop, 2)
    joined(folder, laptop, desktop)
    assert (ingest(desktop, turns), ingest(desktop, 4)) == (max(turns, 2), 4)
