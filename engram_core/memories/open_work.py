"""Keeps one thread for each piece of unfinished work, however often and in whichever order it is named."""

from engram_core.memories import gate
from engram_core.memories.wording import CleanText
from engram_core.model.policy import ENGRAM
from engram_core.model.thread import Thread
from engram_core.store import changelog, threads
from engram_core.store.connection import Connection
from engram_core.text.likeness import NEARLY_THE_SAME, likeness
from engram_core.text.strings import text_hash


def keep_open(db: Connection, text: CleanText, project: str, branch: str, source: gate.Provenance) -> Thread:
    """Opens a thread, or touches the one that says the same on that branch."""
    thread = find_open(db, text, project, branch)
    if thread is None:
        return gate.add_thread(db, text, project, branch, source)
    gate.touch_thread(db, thread, source.time)
    return thread


def find_open(
    db: Connection, text: str, project: str, branch: str, shown: frozenset[str] = frozenset()
) -> Thread | None:
    """Returns the branch's thread that says the same, or else another branch's whose id is in `shown`."""
    same = [thread for thread in threads.of_project(db, project) if _says(thread, text)]
    still_open = [thread for thread in same if thread.state == "active"]
    found = [thread for thread in still_open if thread.branch == branch]
    found += [thread for thread in still_open if thread.id in shown]
    return found[0] if found else None


def stays_closed(db: Connection, text: str, project: str, session_began_at: float, named_at: float) -> bool:
    """Returns whether a session names work that has ended since.

    What the user closed has ended for every session that had begun by then, however it is worded.
    """
    for thread in threads.of_project(db, project):
        if thread.state != "closed" or thread.time < session_began_at:
            continue
        is_same = _says(thread, text)
        if is_same and thread.time >= named_at:
            return True
        is_alike = is_same or likeness(thread.text, text) >= NEARLY_THE_SAME
        if is_alike and _was_closed_by_the_user(db, thread):
            return True
    return False


def _says(thread: Thread, text: str) -> bool:
    return text_hash(thread.text) == text_hash(text)


def _was_closed_by_the_user(db: Connection, thread: Thread) -> bool:
    changes_of_state = [change for change in changelog.history(db, thread.id) if "state" in change.fields]
    return changes_of_state[-1].action == "close"


def close_duplicates(db: Connection, project: str | None = None) -> bool:
    """Of a branch's open threads that say the same, keeps the oldest. Returns whether there were any.

    Devices may differ on which was touched last, and would then each close the one that the other keeps.
    """
    still_open = [thread for thread in threads.of_project(db, project) if thread.state == "active"]
    alike: dict[tuple[str, str, str], list[Thread]] = {}
    for thread in sorted(still_open, key=lambda thread: (thread.created_at, thread.id)):
        alike.setdefault((thread.project, thread.branch, text_hash(thread.text)), []).append(thread)

    repeated = [group for group in alike.values() if len(group) > 1]
    for oldest, *duplicates in repeated:
        with changelog.action(db, "duplicate", ENGRAM.name):
            gate.touch_thread(db, oldest, max(thread.time for thread in duplicates))
            for thread in duplicates:
                gate.close_thread(db, thread, thread.time)
    return bool(repeated)
