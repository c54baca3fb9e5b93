"""`engram ui`, driven by keys."""

import pytest

from engram_core.store import memories
from tests.support import history
from tests.support.browser import drive
from tests.support.inprocess import learn, remember
from tests.support.tmux import Tmux
from tests.support.world import ENGRAM


def test_search_as_you_type_then_edit_pin_copy_undo_and_forget(db, world, shop):
    memory = remember(db, "The zeppelin [b]is[/x] moored", shop)
    remember(db, "Something else", shop)

    async def steps(press, browser):
        (row,) = await press("/", *"zep")
        assert row.endswith("The zeppelin [b]is[/x] moored")
        await press("enter", "e", *"!q", "enter", "p", "y")
        assert browser.clipboard == memories.get(db, memory).text == "The zeppelin [b]is[/x] moored!q"
        assert memories.get(db, memory).pinned
        await press("u", "d", "n", "e", "x", "escape")
        assert (memories.get(db, memory).pinned, memories.get(db, memory).text[-1]) == (False, "q")
        assert await press("d", "y") == []
        assert len(await press("escape")) == 1

    drive(db, steps)
    assert "zeppelin" not in world.on_disk()


def test_projects_sessions_and_patterns(db, world, shop):
    learn(db, *history.generate(world.home / "history", shop, 10))
    remember(db, "Only there", world.repo("other"))

    async def steps(press, browser):
        assert {row.split()[1] for row in await press("4")} == {"session"}
        assert history.ERROR[:17] in "".join(await press("]"))
        await press("e", "p", "d")
        assert len(browser.screen_stack) == 1
        (row,) = await press("1", "h", "j")
        assert row.endswith("Only there")
        assert row not in await press("down")

    drive(db, steps)


@pytest.mark.parametrize(("last", "up"), [("G", "k"), ("end", "up")])
def test_a_long_list_is_loaded_page_by_page(db, last, up):
    for number in range(130):
        remember(db, f"note {number}")

    async def steps(press, browser):
        assert len(await press()) == 100
        assert len(await press(last)) == 130
        await press(last, up, "y")
        assert browser.clipboard == "note 1"

    drive(db, steps)


def test_in_a_real_terminal_of_80_by_24(db, world, shop):
    remember(db, "修复了用户身份验证 \x1b[2J", shop, "bugfix", days_old=3)
    remember(db, "Deploys go out on Tuesdays", shop)
    terminal = Tmux(world, shop)
    try:
        terminal.start([ENGRAM, "ui"], 80, 24)
        for word in ("Tuesdays", "Projects", "shop", "Patterns", "history", "Quit"):
            terminal.wait_for(word)
        terminal.press("-l", "/dry 用户\rp")  # faster than anyone types
        terminal.wait_for("bugfix · shop · pinned")
        terminal.press("-l", "e, quickly\r")
        terminal.wait_for("验证 , quickly")
        terminal.wait_for("Quit")
        terminal.press("q")
        terminal.wait_for_exit()
    finally:
        terminal.close()
    assert world.json("list", cwd=shop)[0]["text"].endswith(", quickly")
    assert "needs a terminal" in world.refusal("ui")
