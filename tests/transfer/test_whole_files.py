"""An import keeps all that a file says, and nothing that it marks as private."""

import sqlite3
from contextlib import closing

import pytest

from tests.support import last_release
from tests.support.machines import Machine
from tests.sync.test_oversized import OldMachine
from tests.transfer.test_foreign import SCHEMA

STAGES = """\
# Memory

## Staging
- Run migrations first

## Production
- Run migrations first
- Ask Ana

## Never deploy on a Friday
"""
KEY = (
    "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4\n\nZq8vLm2xT9wK\n\nkumquat\n-----END RSA PRIVATE KEY-----"
)
MIXED = f"""\
Tools
=====

1) Install uv
2) Run the tests

~~~sh
# not a heading

make
~~~

| Port | Use |
|---|---|
| 80 | web |

{STAGES}"""


@pytest.fixture
def new(home):
    return Machine(home, "new")


def imported(machine, text, name="MEMORY.md"):
    (machine.home / name).write_text(text, "utf-8")
    return machine("import", str(machine.home / name))


def test_one_bullet_under_two_headings_and_a_heading_alone(new):
    assert imported(new, STAGES)["memories"] == 4
    assert new.texts() == [
        "Ask Ana",
        "Never deploy on a Friday",
        "Production: Run migrations first",
        "Staging: Run migrations first",
    ]
    assert imported(new, STAGES)["memories"] == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A\n---\n- x\n\nB\n---\n* x\n", ["A: x", "B: x"]),
        ("## A\n### Db\n- x\n## B ##\n### Db\n- x\n", ["A > Db: x", "B > Db: x"]),
        ("**A**\n- x\n\nB:\n- x\n", ["**A**", "A: x", "B:", "B: x"]),
        ("- x\n\nB:\n- x\n## A\n- x\n", ["A: x", "B:", "B: x", "x"]),
        ("##\xa0A\n-\xa0x\n## B\n- x\n", ["A: x", "B: x"]),
        ("## A\n- x\n- x\n", ["x"]),
        ("- A\n  - x\n- B\n  - x\n", ["A\n  - x", "B\n  - x"]),
        ("````\n```\n# x\n```\n- y\n````\n- z\n", ["````\n```\n# x\n```\n- y\n````", "z"]),
        ("```x``` is code\n# A\n", ["A", "```x``` is code"]),
        ("---\ndescription: About the shop\n---\n- x\n", ["About the shop", "x"]),
    ],
)
def test_structure(new, text, expected):
    imported(new, text)
    assert new.texts() == expected


def test_outer_headings_and_properties_become_tags(new):
    imported(new, "---\nowner: Ana\ntags: [ops]\n---\n# Memory\n## Staging\n### Database\n- Port 5433\n")
    (memory,) = new("list")
    assert (memory["topic"], memory["tags"]) == ("database", ["ops", "owner: Ana", "Staging"])


def test_a_bullet_that_gains_or_loses_its_twin_is_not_added_again(new):
    imported(new, "## B\n- x\n")
    imported(new, "## A\n- x\n## B\n- x\n")
    assert new.texts() == ["A: x", "x"]
    for memory in new("list"):
        if memory["text"] == "A: x":
            new("forget", memory["id"])
    assert imported(new, "## A\n- x\n## B\n- x\n")["memories"] == 0


@pytest.mark.parametrize("name", ["MEMORY.md", "note.md"])
@pytest.mark.parametrize(
    "text",
    [
        "- Open\n<private>\n- one\n- kumquat\n\n## kumquat\n\nkumquat too\n</private>\n- Also\n",
        "- Open <PRIVATE>one\n- kumquat\n- two</Private>\n",
        "- Open\n\n<private>\n\n# kumquat\n- kumquat\n",
        "---\nname: <private>one\ntags: [kumquat]\n---\n- kumquat\n</private>\n- Open\n\n---\n",
        "---\n<private>\ndescription: kumquat\n</private>\npassword: Zq8vLm2xT9wK\n---\n- Open\n",
        '---\ndescription: "Open <private>one"\nname: kumquat\n---\n- kumquat\n',
        f"- Open\n\n{KEY}\n",
    ],
    ids=range(7),
)
def test_private_text_goes_whatever_it_spans(new, name, text):
    imported(new, text, name)
    stored = str(new("list"))
    assert "Open" in stored
    assert "kumquat" not in stored
    assert "Zq8vLm2xT9wK" not in stored


def test_a_memory_db(new):
    rows = [
        ("staging", "Run migrations"),
        ("production", "Run migrations"),
        ("a", "Open <private>one"),
        ("b", "kumquat"),
        ("c", "kumquat</private>Also"),
        ("<private>d", "kumquat again"),
        ("e", "Last"),
    ]
    with closing(sqlite3.connect(new.home / "memory.db", isolation_level=None)) as db:
        db.executescript(SCHEMA)
        db.executemany("INSERT INTO memories VALUES (NULL, ?, ?, 'durable', NULL, 0, 's', 1)", rows)
    new("import", str(new.home / "memory.db"))
    assert new.texts() == ["Also", "Last", "Open", "production: Run migrations", "staging: Run migrations"]


def test_repeating_the_last_releases_import_adds_only_what_it_dropped(world, home):
    old = OldMachine(home, "both")
    old.checkout = last_release.unpack_into(home / "release")
    text = f"{MIXED}\n## Rest\n- password=Zq8vLm2xT9wK\n<private>\n- one\n- kumquat\n</private>\n"
    imported(old, text)
    before = old.texts()
    (leaked,) = [memory["id"] for memory in old("list") if "kumquat" in memory["text"]]

    run = world.run("import", old.home / "MEMORY.md", cwd=old.shop, **old.env)
    assert leaked in run.stderr
    after = [memory["text"] for memory in Machine.__call__(old, "list")]
    assert sorted(after) == sorted([*before, "Never deploy on a Friday", "Production: Run migrations first"])
