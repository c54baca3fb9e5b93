"""Drives `engram ui` by keys."""

import asyncio

from engram_core.app.core import Core
from engram_core.tui.app import Browser


def drive(db, steps):
    """`steps` gets a function that presses keys and returns the rows of the list."""

    async def run():
        browser = Browser(Core.open(db.folder), None)
        async with browser.run_test(size=(80, 24)) as pilot:

            async def press(*keys):
                await pilot.press(*keys)
                await pilot.pause(0.15)
                await pilot.pause()  # on a busy machine, the typing timer has only just fired
                return [str(row.prompt) for row in browser.query_one("#results").options]

            await steps(press, browser)

    asyncio.run(run())
