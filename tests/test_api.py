"""The Python API. `test_front_ends` holds it to the same results as the command line and MCP."""

import json
import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from engram_core import api
from engram_core.api import Engram, Invalid, NotFound, SwitchedOff, TooLarge, Unavailable, WrongState
from engram_core.data_folder import DataFolder
from engram_core.system import locks
from tests.support.isolation import ROOT
from tests.support.world import files_under, text_under


def test_add_search_and_forget(home, shop):
    with Engram.open(home / "data") as engram:
        memory = engram.add("The zeppelin is moored", project=shop)
        assert [(hit.id, hit.text) for hit in engram.search("zeppelin", project=shop)] == [
            (memory.id, memory.text)
        ]
        assert engram.forget(memory.id).text == memory.text
        with pytest.raises(NotFound):
            engram.forget(memory.id)
    assert "zeppelin" not in text_under(home / "data")


def test_without_a_folder_it_is_the_users_own(world, shop, wiki, monkeypatch):
    session = world.remembered(shop)
    monkeypatch.chdir(shop)
    with Engram.open() as engram:
        memory = engram.add("The zeppelin is moored", tags="airships")
        edited = engram.edit(memory.id, kind="decision")
        assert (edited.kind, edited.tags, edited.project) == ("decision", ["airships"], "shop")
        assert engram.get(memory.id[:4]) == edited
        assert abs(datetime.now(UTC) - edited.time).total_seconds() < 600
        assert engram.search("zeppelin")[0].time == edited.time
        assert [each.id for each in engram.list()] == [each["id"] for each in world.json("list", cwd=shop)]
        assert engram.list(project="shop", kind="decision") == [edited]
        assert engram.brief().text == world.engram("brief", cwd=shop).strip()
        assert [each.id for each in engram.sessions(all_projects=True)] == [session.id]
    assert "zeppelin" in text_under(world.home / ".claude/patterns")


def test_another_folder_writes_nothing_outside_itself(home, shop, monkeypatch):
    monkeypatch.setenv("ENGRAM_WIKI_DIR", str(home / "vault"))
    before = files_under(home)
    with Engram.open(home / "data") as engram:
        engram.add("The zeppelin is moored", project=shop)
        engram.forget(engram.add("The balloon has burst", project=shop).id)
    new_files = files_under(home).keys() - before.keys()
    assert [path for path in new_files if not path.is_relative_to(home / "data")] == []
    assert "zeppelin" in text_under(home / "data/wiki")


def test_a_copy_of_the_users_folder_leaves_the_users_wiki_alone(world, shop):
    memory = world.json("add", "The zeppelin is moored", cwd=shop)
    shutil.copytree(world.data, world.home / "copy")
    users_wiki = files_under(world.home / ".claude/patterns")
    with Engram.open(world.home / "copy") as engram:
        engram.forget(memory["id"])
    assert files_under(world.home / ".claude/patterns") == users_wiki
    assert [each["id"] for each in world.json("list", cwd=shop)] == [memory["id"]]
    assert "zeppelin" not in text_under(world.home / "copy")


def test_two_folders_never_see_each_other_even_from_several_threads(home, shop):
    (home / "red").mkdir()
    (home / "red/settings.json").write_text(json.dumps({"redact_patterns": ["gadget"]}))
    together = threading.Barrier(4)

    def work(engram, colour, thread):
        together.wait()
        for n in range(4):
            engram.add(f"The {colour} gadget number {thread}{n} works", project=shop)
            assert all(colour in hit.text for hit in engram.search("works", project=shop))

    with Engram.open(home / "red") as red, Engram.open(home / "blue") as blue, ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [red, red, blue, blue], ["crimson", "crimson", "azure", "azure"], "abcd"))
        assert (len(red.list(project=shop)), len(blue.list(project=shop))) == (8, 8)
        with pytest.raises(NotFound):
            red.forget(blue.list(project=shop)[0].id)
        assert all("gadget" in memory.text for memory in blue.list(project=shop))
        assert not any("gadget" in memory.text for memory in red.list(project=shop))
    assert "azure" not in text_under(home / "red")
    assert "crimson" not in text_under(home / "blue")


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda engram: engram.add(""), Invalid),
        (lambda engram: engram.add("x" * 100_001), TooLarge),
        (lambda engram: engram.add("Text", kind="rumour"), Invalid),
        (lambda engram: engram.add("Text", project="no-such-project"), Invalid),
        (lambda engram: engram.add("Text", project=""), Invalid),
        (lambda engram: engram.add("Text", project=".", everywhere=True), Invalid),
        (lambda engram: engram.list(kind="rumour"), Invalid),
        (lambda engram: engram.search("words", limit=0), Invalid),
        (lambda engram: engram.sessions(limit=-1), Invalid),
        (lambda engram: engram.edit("abcdef", "Text"), NotFound),
        (lambda engram: engram.forget(""), NotFound),
        (lambda engram: engram.brief(agent="nobody"), NotFound),
    ],
)
def test_bad_input_raises_its_category_and_stores_nothing(home, call, error):
    with Engram.open(home / "data") as engram:
        with pytest.raises(error):
            call(engram)
        assert engram.list(all_projects=True) == []


def test_an_excluded_project_takes_no_memory(world, shop):
    world.engram("exclude", shop)
    with Engram.open() as engram, pytest.raises(SwitchedOff):
        engram.add("The zeppelin is moored", project=shop)


@pytest.mark.parametrize("broken", ["settings.json", "engram.db"])
def test_a_folder_that_cannot_be_used_is_refused_when_it_is_opened(home, broken):
    (home / "data").mkdir()
    (home / "data" / broken).write_text("garbage" * 1000)
    with pytest.raises(Unavailable, match=broken):
        Engram.open(home / "data")


def test_a_closed_instance_refuses_calls(home):
    with Engram.open(home / "data") as engram:
        pass
    with pytest.raises(WrongState):
        engram.list()


def test_the_documented_example_runs_and_every_public_name_is_documented(home, capsys):
    page = (ROOT / "docs/python.md").read_text("utf-8")
    methods = [name for name in vars(Engram) if not name.startswith("_")]
    assert [name for name in [*api.__all__, *methods] if not re.search(rf"`(Engram\.)?{name}\b", page)] == []
    Path("code/shop").mkdir(parents=True)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    assert capsys.readouterr().out == re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]


def test_a_copy_of_the_users_folder_never_syncs_by_itself(world, shop):
    memory = world.json("add", "The zeppelin is moored", cwd=shop)
    world.engram("sync", "init", world.home / "target", ENGRAM_AUTO_SYNC=0)
    copy = shutil.copytree(world.data, world.home / "copy")
    with Engram.open(copy) as engram:
        engram.forget(memory["id"])
    os.close(locks.acquire(DataFolder(str(copy)).lock_path(locks.SYNC_WORKER)))  # waits for any that started
    world.engram("sync")
    assert [each["id"] for each in world.json("list", cwd=shop)] == [memory["id"]]


def test_it_takes_paths_dates_and_none_as_a_script_would_give_them(home, shop, monkeypatch):
    (shop / "src").mkdir()
    monkeypatch.chdir(shop / "src")
    with Engram.open(home / "data") as engram:
        memory = engram.add("The zeppelin is moored", files=[Path("src/a.py")], tags=(tag for tag in "ab"))
        assert (memory.files, memory.tags) == (["src/a.py"], ["a", "b"])
        for filters in [
            {"file": "./a.py"},
            {"file": "../src/a.py"},
            {"since": date.today(), "tag": None, "limit": None},
            {"until": datetime.now(UTC) + timedelta(hours=1)},
        ]:
            assert [hit.id for hit in engram.search("zeppelin", **filters)] == [memory.id]
        assert engram.search("zeppelin", since=datetime.now() + timedelta(hours=1)) == []
