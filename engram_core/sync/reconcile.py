"""What follows from two histories having met. It waits for a pull's end, as a later file may settle it."""

from engram_core.memories import erase, rivals
from engram_core.model.memory import Memory
from engram_core.store import changelog, memories, queue
from engram_core.store.connection import Connection
from engram_core.sync.incoming import Merged
from engram_core.sync.store import conflicts


def reconcile(db: Connection) -> Merged:
    arrived = list(filter(None, (memories.get(db, each) for each in queue.take(db, queue.RECONCILE))))
    merged = _forget_echoes(db, arrived)
    for gone in (each for each in arrived if each.state == "forgotten"):
        for copy in (each for each in memories.copies_of(db, gone.id) if each.state != "forgotten"):
            with changelog.action(db, "forget", "engram"):
                merged.sessions |= erase.erase_memory(db, copy)
            merged.count += 1
    merged.count += sum(_break_circle(db, each.id) for each in arrived if each.superseded_by)
    for project, topic in {(each.project, each.topic) for each in arrived if each.kind == "preference"}:
        if topic and len(memories.on_topic(db, project, topic)) > 1:
            with changelog.action(db, changelog.SETTLE, "engram"):
                for older, newer in rivals.settle_topic(db, project, topic):
                    conflicts.note(db, older, newer)
                    merged.count += 1
    return merged


def _break_circle(db: Connection, start: str) -> bool:
    """Opposite verdicts leave each memory replaced by the other. The earlier one gives way."""
    replaced_at, at = dict[str, int](), start
    while at not in replaced_at and (memory := memories.get(db, at)) and memory.state == "superseded":
        replaced_at[at] = max(c.clock for c in changelog.history(db, at) if "superseded_by" in c.fields)
        at = memory.superseded_by
    if at != start or not replaced_at:
        return False
    with changelog.action(db, changelog.SETTLE, "engram"):
        earliest = min(sorted(replaced_at), key=replaced_at.__getitem__)
        memories.update(db, earliest, state="active", superseded_by="")
    return True


def _forget_echoes(db: Connection, arrived: list[Memory]) -> Merged:
    """A device that had not yet heard of a forget may have digested the same words again."""
    merged, barred = Merged(), dict[str, list[Memory]]()
    for gone in memories.forgotten(db) if arrived else ():
        for words in (each for each in gone.evidence if each.startswith("words:")):
            barred.setdefault(words, []).append(gone)
    suspects = {each.id: each for each in arrived if each.quote}
    for project in {each.project for each in arrived if each.state == "forgotten"}:
        suspects |= {each.id: each for each in memories.from_digests(db, project)}
    for memory in suspects.values():
        if any(_is_echo(db, memory, gone) for words in memory.evidence for gone in barred.get(words, ())):
            with changelog.action(db, "forget", "engram"):
                merged.sessions |= erase.erase_memory(db, memory)
            merged.count += 1
    return merged


def _is_echo(db: Connection, memory: Memory, gone: Memory) -> bool:
    """One digest can draw two memories from one quote, and forgetting one of those leaves the other."""
    is_users = memory.edited_at or memory.pinned or memory.time > gone.time
    born_in = {changelog.history(db, each.id)[0].batch for each in (memory, gone)}
    return not is_users and memory.project == gone.project and len(born_in) == 2
