"""Keeps one thread for each piece of unfinished work, however often and in whichever order it is named."""

from engram_core.memories import gate
from engram_core.memories.wording import CleanText
from engram_core.model.thread import Thread
from engram_core.store import threads
from engram_core.store.connection import Connection
from engram_core.text.strings import text_hash


def keep_open(db: Connection, text: CleanText, project: str, branch: str, source: gate.Provenance) -> Thread:
    """Opens a thread, or touches the one that says the same. One that was closed since stays closed."""
    wanted = text_hash(text)
    for thread in threads.of_project(db, project):
        if text_hash(thread.text) != wanted:
            continue
        if thread.state == "active":
            gate.touch_thread(db, thread, source.time)
            return thread
        if thread.time >= source.time:
            return thread
    return gate.add_thread(db, text, project, branch, source)


def close_duplicates(db: Connection, project: str) -> None:
    """Of the open threads that say the same, as after a merge, keeps the one that was touched last."""
    still_open = [thread for thread in threads.of_project(db, project) if thread.state == "active"]
    seen = set()
    # The id breaks a tie in the same way on every device.
    for thread in sorted(still_open, key=lambda thread: (thread.time, thread.id), reverse=True):
        if text_hash(thread.text) in seen:
            gate.close_thread(db, thread, thread.time)
        seen.add(text_hash(thread.text))
