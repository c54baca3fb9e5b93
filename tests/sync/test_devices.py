"""Between a user's own machines."""

import gc
import lzma
import shutil
import time

import pytest

from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.store import notes
from engram_core.sync import links, segments
from engram_core.sync.keys import Key
from tests.support import released
from tests.support.machines import Machine, joined, readable_in, sync_all
from tests.support.model import BULLETS, preference, reply
from tests.support.world import files_under, git


def test_a_handoff_an_edit_and_a_forget_travel_and_the_target_shows_nothing(laptop, desktop, target):
    work = laptop.transcript().user("Move auth to JWT, and always use uv").edit("auth/tokens.py")
    work.tool("Write", {"file_path": "/etc/outside.conf"}).assistant("A remark in passing.")
    laptop.digest(work, reply(preference("Uses uv", "always use uv")))
    port = laptop.add("The port is 80", "--file", "/etc/outside.conf")
    gone = laptop.add("The walrus key is under the mat")
    joined(target, laptop, desktop)
    brief = desktop("brief")["brief"]
    assert BULLETS["status"] in brief and "from laptop" in brief and "prefs: Uses uv" in brief
    assert [each["files"] for each in desktop("sessions")] == [["auth/tokens.py"]]
    assert not any(
        word in desktop.on_disk() for word in ("outside.conf", "in passing", "Move auth", str(laptop.home))
    )

    desktop("edit", port, "--text", "The port is 81")
    laptop("forget", gone)
    desktop("edit", gone, "--text", "The walrus key is in the shed")
    desktop("handoff", "Drain the queue next")
    sync_all(desktop, laptop)
    assert laptop.texts() == desktop.texts() == ["The port is 81", "Uses uv"]
    assert "walrus" not in laptop.on_disk() + desktop.on_disk()
    assert "at desktop (just now): Drain the queue" in laptop("brief")["brief"]
    assert not any(
        word in readable_in(target) for word in ("zeppelin", "walrus", "JWT", "laptop", "tokens.py")
    )
    status = desktop("sync", "status")
    assert ([each["name"] for each in status["devices"]], status["waiting"]) == (["desktop", "laptop"], 0)
    assert laptop("sync") == {"pulled": 0, "pushed": 0, "problems": []}


def test_a_wrong_key_is_refused_before_anything_is_written(laptop, desktop, target):
    key = joined(target, laptop)
    desktop.add("Mine")
    before = files_under(target)
    for wrong, cause in [
        (Key.new(False).text, "not the key"),
        (key[:-2], "not a whole"),
        (Key.new(True).text, "team"),
    ]:
        with pytest.raises(EngramError, match=cause):
            desktop("sync", "init", target, "--key", wrong)
    assert files_under(target) == before and not list(desktop.data.glob("sync*"))
    assert (
        desktop("sync", "init", target, "--key", f" {key.upper()}\r\n")["key"] == laptop("sync", "key")["key"]
    )
    desktop("sync", "off")
    assert (desktop("sync", "status"), desktop.texts()) == ({"enabled": False}, ["Mine"])


def test_a_stale_device_cannot_digest_forgotten_words_back(laptop, desktop, folder):
    def digest(machine, age):
        talk = machine.transcript(age=age).user("Please always use the walrus")
        machine.digest(
            talk,
            reply(preference("Likes the walrus", "always use the walrus"), status="always use the walrus"),
        )

    joined(folder, laptop, desktop)
    digest(laptop, 100)
    digest(desktop, 90)
    laptop("forget", laptop("list")[0]["id"])
    sync_all(laptop, desktop)
    digest(desktop, 80)
    sync_all(desktop, laptop)
    assert laptop.texts() == desktop.texts() == []


def test_forgotten_words_leave_the_handoffs_and_a_snapshot(home, laptop, desktop, target):
    laptop.digest(
        laptop.transcript().user("Plan it").edit("a.py"), reply(status="The walrus key is under the mat")
    )
    gone = laptop.add("The walrus key is under the mat")
    laptop.add("This stays")
    key = joined(target, laptop, desktop)
    desktop("forget", gone)
    sync_all(desktop, laptop)
    assert "walrus" not in laptop.on_disk() + desktop.on_disk()
    assert desktop("sync", "compact", "--drop-history")["replaced"] > 2
    assert "walrus" not in unsealed(desktop) and "This stays" in unsealed(desktop)
    if target.suffix:
        assert git(target, "rev-list", "--count", "engram-sync") == "1\n"
    assert laptop("sync")["pushed"] == 0
    third = Machine(home, "third")
    (third)("sync", "init", target, "--key", key)
    assert third.texts() == ["This stays"] and "from laptop" in third("brief")["brief"]


def unsealed(machine):
    with machine.at_the_keyboard():
        link = links.load(users_folder())[0]
        transport = link.transport(users_folder())
        files = {name.partition("/")[2]: transport.read(name, 2**24) for name in transport.listing()}
        return str([list(segments.unpack(link.key, name, data)) for name, data in files.items()])


def test_an_excluded_project_stays_home_and_a_snapshot_drops_nobodys_memory(home, laptop, desktop, folder):
    laptop.add("Kept at home")
    laptop("exclude")
    key = joined(folder, laptop, desktop)
    assert "zeppelin" not in unsealed(laptop)
    desktop.add("From the desktop")
    sync_all(desktop, laptop)
    laptop("sync", "compact")
    third = Machine(home, "third")
    (third)("sync", "init", folder, "--key", key)
    assert third.texts() == ["From the desktop"]
    laptop("include")
    sync_all(laptop, third)
    assert third.texts() == ["From the desktop", "Kept at home"]


def test_clones_are_one_project_even_when_the_remote_came_later(laptop, desktop, folder):
    git(laptop.shop, "remote", "rename", "origin", "aside")
    git(laptop.shop, "config", "--unset", "remote.aside.url")
    laptop.add("Before the remote")
    desktop.add("On the desktop")
    joined(folder, laptop, desktop)
    git(laptop.shop, "remote", "add", "origin", "https://example.com/acme/zeppelin")
    laptop.add("After the remote")
    sync_all(laptop, desktop)
    for machine in (laptop, desktop):
        assert len(machine("list")) == 3 and len(machine("projects")) == 1


@pytest.mark.parametrize("how", ["copied", "restored"])
def test_two_devices_never_write_under_one_name(laptop, desktop, folder, how):
    joined(folder, laptop)
    shutil.copytree(laptop.data, desktop.data)
    laptop.add("Written after the copy")
    laptop("sync")
    before = files_under(folder)
    if how == "restored":
        gc.collect()  # closes the connections of the commands so far
        for ending in ("-wal", "-shm"):
            (laptop.data / f"engram.db{ending}").unlink(missing_ok=True)
        for path in desktop.data.glob("engram.db*"):
            (laptop.data / path.name).write_bytes(path.read_bytes())
    second = desktop if how == "copied" else laptop
    second.add("Written by the copy")
    sync_all(second, laptop)
    assert laptop.texts() == second.texts() == ["Written after the copy", "Written by the copy"]
    new = files_under(folder).keys() - before.keys()
    assert {path.parent for path in new}.isdisjoint(path.parent for path in before)


def test_a_store_of_the_first_format_syncs(laptop, desktop, folder):
    laptop.data.mkdir(parents=True)
    (laptop.data / "engram.db").write_bytes(
        lzma.decompress((released.FORMATS / "1/engram.db.xz").read_bytes())
    )
    joined(folder, laptop, desktop)
    for view in ("list --history", "handoffs"):
        assert laptop(*view.split(), "--all-projects") == desktop(*view.split(), "--all-projects") != []
    desktop("export", desktop.home / "all.jsonl")
    assert laptop("import", desktop.home / "all.jsonl")["memories"] == 0


def test_a_forget_reaches_a_note_that_was_on_its_way(laptop, desktop, folder):
    memory = laptop.add("The walrus key is under the mat")
    joined(folder, laptop, desktop)
    desktop("note", "FYI The walrus key is under the mat")
    desktop("sync")
    laptop("forget", memory)
    sync_all(laptop, desktop)
    assert "FYI [forgotten]" in laptop.on_disk() and "walrus" not in laptop.on_disk() + desktop.on_disk()


def test_each_new_name_of_a_project_travels(laptop, desktop, folder):
    laptop.add("Something")
    joined(folder, laptop, desktop)
    for machine, name in ((laptop, "Zulu"), (laptop, "Yankee"), (desktop, "Alpha")):
        machine("projects", "rename", machine("projects")[0]["id"], name)
        sync_all(laptop, desktop)
        assert [each("projects")[0]["name"] for each in (laptop, desktop)] == [name, name]


def test_a_forget_does_not_make_the_first_prompt_travel(laptop, desktop, folder):
    laptop(
        "ingest", laptop.transcript().user("The zebra is awful; deploy through the bastion").edit("a.py").path
    )
    laptop("forget", laptop.add("deploy through the bastion"))
    joined(folder, laptop, desktop)
    assert len(desktop("sessions")) == 1 and "zebra" not in desktop.on_disk()
    assert (laptop("review")["safe"], desktop("review")["safe"]) == (False, True)


@pytest.mark.parametrize(
    "form", ["“{}”", "{}.", "<{}>", "**{}**", "key: {} (keep it safe)", "\ufeff{}\u200b"]
)
def test_a_key_is_found_in_what_is_pasted(form):
    key = Key.new(False)
    assert Key.parse(form.format(key.text), False) == Key.parse(key.text[11:], False) == key


def test_two_keys_in_one_target_are_reported_until_one_is_left(laptop, desktop, folder, home):
    key = joined(folder, laptop)
    laptop.add("From the laptop")
    laptop("sync")
    mistaken = Key.parse(joined(home / "late", desktop), False)
    shutil.copytree(folder, home / "late", dirs_exist_ok=True)
    assert "another key" in desktop("sync")["problems"][0]
    desktop("sync", "init", home / "late", "--key", key)
    shutil.rmtree(home / "late/engram-sync" / mistaken.id)
    assert (desktop("sync")["problems"], desktop.texts()) == ([], ["From the laptop"])


@pytest.mark.parametrize("ending", [" ", "/engram-sync", "/"])
def test_a_near_miss_of_the_target_is_the_target(laptop, desktop, folder, ending):
    key = joined(folder, laptop)
    assert desktop("sync", "init", f"{folder}{ending}", "--key", key)["target"] == str(folder)


def test_rejoining_shows_no_note_again(laptop, desktop, folder):
    key = joined(folder, laptop, desktop)
    laptop("note", "Mind the gap")
    laptop("sync")
    laptop("sync", "off")
    laptop("sync", "init", folder, "--key", key)
    desktop("sync")
    for machine, unseen in ((laptop, 0), (desktop, 1)):
        with machine.store() as db:
            assert len(notes.take_unseen(db, "", time.time())) == unseen


def pins(machine):
    return [(memory["text"], memory["pinned"]) for memory in machine("list")]


def test_a_pin_passes_to_a_later_preference_when_both_devices_settle(laptop, desktop, home):
    """Each has its own copy of the target, so that it settles before it hears that the other has."""
    here = home / "here"
    there = home / "there"

    def sync_both_and_carry_files():
        laptop("sync")
        desktop("sync")
        shutil.copytree(here, there, dirs_exist_ok=True)
        shutil.copytree(there, here, dirs_exist_ok=True)

    desktop("sync", "init", there, "--key", joined(here, laptop))
    on_the_topic = ("--kind", "preference", "--topic", "packaging")
    laptop("pin", laptop.add("Use pip", *on_the_topic))
    later = desktop.add("Use uv", *on_the_topic)
    sync_both_and_carry_files()
    for _ in range(2):
        sync_both_and_carry_files()
        assert pins(laptop) == pins(desktop) == [("Use uv", True)]

    desktop("unpin", later)
    sync_both_and_carry_files()
    sync_both_and_carry_files()
    assert pins(laptop) == pins(desktop) == [("Use uv", False)]


def test_a_pin_passes_to_the_memory_that_a_verdict_keeps(laptop, desktop, folder):
    laptop("pin", laptop.add("The API listens on port 8080"))
    kept = desktop.add("The API listens on port 9090")
    joined(folder, laptop, desktop)
    sync_all(laptop, desktop)
    (conflict,) = laptop("conflicts")
    laptop("conflicts", "keep", conflict["id"], "first" if conflict["first"]["id"] == kept else "second")
    sync_all(laptop, desktop)
    assert pins(laptop) == pins(desktop) == [("The API listens on port 9090", True)]


@pytest.mark.parametrize("verdict", ["first", "second", "both"])
def test_undoing_a_verdict_reopens_an_edit_conflict_on_each_device(laptop, desktop, folder, verdict):
    memory = laptop.add("The port is 80")
    joined(folder, laptop, desktop)
    laptop("edit", memory, "--text", "The port is 81")
    desktop("edit", memory, "--text", "The port is 82")
    sync_all(laptop, desktop)
    (conflict,) = laptop("conflicts")
    for _ in range(2):
        laptop("conflicts", "keep", conflict["id"], verdict)
        sync_all(laptop, desktop)
        assert laptop("conflicts") == desktop("conflicts") == []
        laptop("undo")
        assert laptop("conflicts") == [conflict]
        sync_all(laptop, desktop)
        assert [each["id"] for each in desktop("conflicts")] == [conflict["id"]]

    desktop("edit", memory, "--text", "The port is 83")
    sync_all(desktop, laptop)
    assert laptop("conflicts") == desktop("conflicts") == []
