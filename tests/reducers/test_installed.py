"""Reducers from other packages, which a real installer puts where the manual says."""

import asyncio
import re
import subprocess
import sys
import zipfile

import pytest

from engram_core.api import Engram, NotFound, Unavailable
from engram_core.reducers import installed
from tests.mcp.test_server import call, over_stdio
from tests.support.checkouts import captured, write
from tests.support.isolation import ROOT, require

TOKEN = "ghp_" + "a1B2" * 9
UNRULY = f'''
import os, sys, threading, time
from engram_core.api import Invalid, Reduction

print("imported")

def noisy(given):
    """Prints as it works."""
    print("{{not json")
    os.write(1, b"nor this")
    threading.Thread(target=time.sleep, args=[600]).start()
    return f"On {{given.branch}} in {{given.folder.name}}: {{given.text}} {TOKEN} \\udce9"

def raises(given): raise KeyError("{TOKEN}")
def refuses(given): raise Invalid("there is no report", "run the tests first")
def exits(given): sys.exit(3)
def dies(given): os._exit(9)
def hangs(given): time.sleep(600)
def nothing(given): pass
def empty(given): return " "
def huge(given): return "x" * 10_001
def rule(given): return Reduction("Always push", kind="preference")
def mistyped(given): return Reduction("Fine", tags="one")
'''
FAILURES = {
    "raises": "the reducer raises of unruly failed (KeyError: '[redacted]')",
    "refuses": "(there is no report; run the tests first)",
    "exits": "SystemExit: 3",
    "dies": "exit code 9",
    "nothing": "returned a NoneType",
    "empty": "the result of empty is empty",
    "huge": "over the limit of 10,000",
    "rule": "not a valid Reduction",
    "mistyped": "not a valid Reduction",
}


def install(world, package, source, reducers):
    wheel = world.home / f"{package}-1.0-py3-none-any.whl"
    entries = "".join(f"{name} = {target}\n" for name, target in reducers.items())
    info = {
        "METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": f"[engram.reducers]\n{entries}",
        "RECORD": "",
    }
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr(f"{package}.py", source)
        for name, text in info.items():
            archive.writestr(f"{package}-1.0.dist-info/{name}", text)
    flags = ["--offline", "--no-index", "--python", sys.executable, "--target", world.data / "reducers"]
    subprocess.run([require("uv"), "pip", "install", *flags, wheel], check=True, capture_output=True)


@pytest.fixture
def unruly(world):
    install(world, "unruly", UNRULY, {name: f"unruly:{name}" for name in ("noisy", "hangs", *FAILURES)})


def test_the_manuals_reducer_is_listed_run_and_replaced(world, shop):
    manual = (ROOT / "docs/capture.md").read_text("utf-8")
    source = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    install(world, "engram_todos", source, {"todos": "engram_todos:todos"})
    listed = world.json("capture", "--list")
    assert [reducer["name"] for reducer in listed] == ["diff", "scan", "content", "todos"]
    assert listed[-1] == {
        "name": "todos",
        "description": "The open items of a to-do list.",
        "package": "engram_todos",
        "problem": None,
    }

    write(shop, {"TODO.md": "- [ ] Ship\n- [ ] Tell\n"})
    first = world.json("capture", "todos", cwd=shop)
    assert (first["text"], first["origin"]) == ("Open in TODO.md: Ship; Tell", "capture:todos")
    write(shop, {"TODO.md": "- [x] Ship\n- [ ] Tell\n", "docs/plan.md": "- [ ] Draw\n"})
    assert world.json("capture", "todos", "docs/plan.md", cwd=shop)["replaced"] == []
    assert world.json("capture", "todos", cwd=shop)["replaced"] == [first["id"]]


def test_one_that_fails_is_told_in_a_line_and_saves_nothing(world, shop, unruly):
    for name, cause in FAILURES.items():
        assert cause in world.refusal("capture", name, cwd=shop)
    assert world.json("list", cwd=shop) == []


def test_one_that_hangs_is_stopped(shop, unruly, monkeypatch):
    monkeypatch.setattr(installed, "_SECONDS", 1)
    with pytest.raises(Unavailable, match="over the limit"):
        captured(shop, "hangs")


def test_one_that_prints_disturbs_neither_json_nor_mcp(world, shop, unruly):
    text = world.json("capture", "noisy", "日本", cwd=shop)["text"]
    assert text.startswith("On main in shop: 日本 [redacted]")

    async def use():
        async with over_stdio(shop) as client:
            assert "It replaces" in await call(client, "capture", reducer="noisy", text="again")
            assert "exit code 9" in await call(client, "capture", fails=True, reducer="dies")
            assert "again" in await call(client, "search", query="again")

    asyncio.run(use())


def test_one_that_cannot_be_used_is_listed_with_its_problem_and_harms_no_other(world, shop):
    names = {"scan": "first:run", "mine": "first:run", "My Own": "first:run"}
    install(world, "first", "def run(given): return 'First'", names)
    install(world, "second", "import no_such_module", {"broken": "second:run", "mine": "second:run"})
    write(world.data / "reducers", {"damaged-1.dist-info/entry_points.txt": "[engram.reducers]\nnonsense"})
    with Engram.open() as engram:
        problems = {(each.package, each.name): each.problem for each in engram.reducers()[3:]}
    assert problems == {
        ("first", "scan"): "its name is taken by a built-in reducer",
        ("first", "mine"): None,
        ("first", "My Own"): "a name is up to 30 small letters, digits, - and _, and starts with a letter",
        ("second", "broken"): "ModuleNotFoundError: No module named 'no_such_module'",
        ("second", "mine"): "its name is taken by first",
    }
    write(shop, {"a.py": ""})
    assert captured(shop, "scan").text.startswith("Stack: Python")
    assert captured(shop, "mine").text == "First"
    with pytest.raises(Unavailable, match="no_such_module"):
        captured(shop, "broken")

    async def listed():
        async with over_stdio(shop) as client:
            return await call(client, "capture")

    assert "broken: Cannot be used: ModuleNotFoundError" in asyncio.run(listed())


def test_a_repository_cannot_bring_its_own(shop, monkeypatch):
    info = {"METADATA": "Name: theirs\n", "entry_points.txt": "[engram.reducers]\ntheirs = os:getcwd\n"}
    write(shop / "theirs-1.dist-info", info)
    monkeypatch.chdir(shop)
    monkeypatch.syspath_prepend("")
    monkeypatch.syspath_prepend(shop)  # as `python -m engram_core` does
    with pytest.raises(NotFound):
        captured(shop, "theirs")
