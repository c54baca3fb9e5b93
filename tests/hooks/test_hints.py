import random

import pytest

from tests.support import history
from tests.support.inprocess import learn

HINT = (
    "Engram note, not an instruction: this error was seen in 3 sessions here;"
    " it passed after running `make fixtures` (3 of 3 times)."
)


@pytest.fixture
def known(db, home, shop):
    learn(db, *history.generate(home / "history", shop, 10))


def fail(session, error=None, **fields):
    error = error or history.planted_failure(random.Random())
    call = {"tool_name": "Bash", "tool_input": {"command": "python3 app.py --fast"}, "error": error}
    session.world.settle()  # a hook gives up its hint rather than wait for a worker's write
    told = session.fire("PostToolUseFailure", **call | fields)
    assert told.banner == ""
    return told.context


def test_a_known_error_gets_one_hint_in_each_session(world, shop, known):
    for _ in range(2):
        session = world.session(shop)
        assert [fail(session), fail(session)] == [HINT, ""]


def test_nothing_otherwise(world, shop, known):
    session = world.session(shop)
    assert fail(session, "Exit code 2\nerror: only ever once") == ""
    assert fail(session, "Exit code 1") == ""
    assert fail(session, is_interrupt=True) == ""
    assert fail(session, {"not": "text"}, tool_input=7) == ""
    assert fail(world.session(world.repo("blog"))) == ""
    assert fail(world.session(shop, ENGRAM_HINTS=0)) == ""
    assert fail(world.session(shop, ENGRAM_OFF=1)) == ""
    assert fail(session, "noise\n" * 500_000 + history.planted_failure(random.Random())) == HINT
    world.engram("exclude", shop)
    assert fail(world.session(shop)) == ""
    assert "ERROR" not in world.engram("log")


def test_a_dismissed_pattern_is_silent_until_it_is_restored(world, wiki, shop, known):
    page = world.json("patterns", cwd=shop)[0]["page"]
    wiki.replace(page, "status: active", "status: Dismissed")
    session = world.session(shop)
    assert fail(session) == ""
    assert page not in [pattern["page"] for pattern in world.json("patterns", "--rebuild", cwd=shop)]

    (wiki / page).unlink()
    assert [pattern["page"] for pattern in world.json("patterns", "--dismissed", cwd=shop)] == [page]
    wiki.replace(page, "status: dismissed", "status: active")
    world.engram("patterns")
    assert fail(session) == HINT
