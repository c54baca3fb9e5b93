"""Threads, requests and cues follow a whole export of version 1, as one of version 2."""

import json
import subprocess

import pytest

from engram_core.errors import EngramError
from tests.support.machines import Machine, joined
from tests.support.old_machine import UpdatableMachine
from tests.support.open_work import CUE, assert_filled, cues_of, fill, threads_of


@pytest.fixture
def laptop(home):
    return Machine(home, "laptop")


@pytest.fixture
def desktop(home):
    return Machine(home, "desktop")


@pytest.fixture
def file(home):
    return home / "all.jsonl"


@pytest.fixture
def memory(laptop, file):
    memory_id = fill(laptop)
    laptop("export", file)
    return memory_id


def lines_of(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def edit(file, kind, also_history=False, **fields):
    lines = lines_of(file)
    line = next(line for line in lines if line["type"] == kind)
    line["fields"].update(fields)
    if also_history:
        line["history"][-1]["fields"].update(fields)
    file.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def hand_set_cues(machine):
    with machine.store() as db:
        return [subject for (subject,) in db.execute("SELECT subject FROM triggers WHERE by_hand")]


def test_they_round_trip_byte_for_byte(laptop, desktop, memory, file, home):
    laptop("forget", laptop.add("Gone soon", "--cue", "command:gone"))
    laptop("forget", laptop("threads", "add", "Gone too")["id"])
    laptop("threads", "close", laptop("threads", "add", "Done")["id"])
    laptop.add("Tabs in Go files", "--kind", "auto")
    written = laptop("export", file)
    imported = desktop("import", file)
    assert (imported["memories"], imported["threads"], imported["requests"]) == (3, 3, 1)
    assert (written["memories"], written["threads"], written["requests"]) == (3, 3, 1)

    desktop("export", home / "again.jsonl")
    assert (home / "again.jsonl").read_bytes() == file.read_bytes()
    assert_filled(desktop, memory)
    assert hand_set_cues(desktop) == ["secret-plans/*.sql"]
    assert {name for name, count in desktop("import", file).items() if count} == {"known"}


def test_a_store_without_them_exports_version_1_alone(laptop, file, home):
    laptop("forget", laptop.add("Port is 80"))
    laptop.add("Port is 81")
    laptop("export", file)
    assert [line["version"] for line in lines_of(file) if line["type"] == "header"] == [1]
    assert UpdatableMachine(home, "old")("import", file)["memories"] == 2


def test_the_last_release_refuses_the_whole_and_takes_the_first_part(memory, file, home, capfd):
    old = UpdatableMachine(home, "old")
    with pytest.raises(subprocess.CalledProcessError):
        old("import", file)
    assert "version 2 of the format, and this Engram reads 1; update Engram" in capfd.readouterr().err

    (home / "first.jsonl").write_bytes(subprocess.check_output(["sed", '/^{"type":"end"/q', file]))
    old("import", home / "first.jsonl")
    assert old.texts() == ["Migrations need a lock"]
    old.update()
    assert old("import", file)["memories"] == 1  # for its cues
    assert_filled(old, memory)


def test_somebody_elses_cues_are_not_by_hand(laptop, desktop, memory, file):
    desktop.add("I have memories of my own")
    desktop("import", file)
    laptop("edit", memory, "--cue", "command:alembic")
    laptop("export", file)
    edit(file, "filing", cues_by_hand=True)
    desktop("import", file)
    assert cues_of(desktop, memory) == ["command:alembic"]
    assert hand_set_cues(desktop) == []


@pytest.mark.parametrize("known_by", ["sync", "restore"])
def test_cues_from_the_users_other_device_stay_by_hand(laptop, desktop, memory, file, home, known_by):
    if known_by == "sync":
        joined(home / "Dropbox", laptop, desktop)
    else:
        desktop("import", file)
    laptop("edit", memory, "--cue", "command:alembic")
    laptop("export", file)
    desktop("import", file)
    assert hand_set_cues(desktop) == ["alembic"]


def test_forgetting_travels_and_an_older_export_brings_nothing_back(laptop, desktop, memory, file, home):
    desktop("import", file)
    for each in (memory, laptop("threads")[0]["id"], laptop("requests")[0]["id"]):
        laptop("forget", each)
    laptop("import", file)
    laptop("export", file)
    desktop("import", file)
    for words in ("signup to JWT", "Asked for small", "secret-plans"):
        assert words not in laptop.on_disk() + desktop.on_disk() + file.read_text()


@pytest.mark.parametrize("also_history", [False, True])
def test_what_is_edited_is_redacted(desktop, memory, file, also_history):
    secret = "password=hunter2hunter2"
    edit(file, "thread", also_history, text=f"Rotate {secret}")
    edit(file, "request", also_history, quote=f"Use {secret}")
    edit(file, "filing", also_history, cues=[CUE, f"command:login {secret}"])
    desktop("import", file)
    assert threads_of(desktop)[0].startswith("Rotate password=")
    assert len(cues_of(desktop, memory)) == 2
    assert "hunter2" not in desktop.on_disk()


@pytest.mark.parametrize("also_history", [False, True])
@pytest.mark.parametrize(
    ("kind", "fields", "cause"),
    [
        ("thread", {"text": "x " * 300}, "over the limit of 400"),
        ("thread", {"state": "maybe"}, "Invalid enum value"),
        ("request", {"time": -1}, "out of range"),
        ("filing", {"cues": "file:x"}, "Expected `array`"),
        ("filing", {"cues": ["x " * 150]}, "over the limit of 200"),
        ("filing", {"cues": [f"cue {n}" for n in range(33)]}, "32 cues"),
        ("filing", {"text": "Other words"}, "unknown field"),
        ("memory", {"cues": ["x"]}, "unknown field"),
    ],
)
def test_what_is_unfit_is_refused(desktop, memory, file, kind, fields, cause, also_history):
    edit(file, kind, also_history, **fields)
    with pytest.raises(EngramError, match=rf"line \d+: .*{cause}"):
        desktop("import", file)
    assert desktop("projects") == []


def test_the_wiki_lists_open_threads_with_the_handoffs(laptop, memory):
    laptop("threads", "close", laptop("threads", "add", "Ship the [[invoices]]")["id"])
    (page,) = [path.read_text() for path in laptop.home.rglob("*andoffs*.md")]
    assert "## Open threads\n\n- Port signup to JWT (" in page
    assert "invoices" not in page
