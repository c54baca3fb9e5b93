"""Waiting for files to change."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

_WRITES = [events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent]
_QUIET = 0.3  # an editor saves in several steps
_LONGEST_BURST = 2
_EVEN_SO = 5  # a synced or replaced folder can change without an event


def changes(wanted: Callable[[], Iterable[Path]]) -> Iterator[set[Path]]:
    """Yields what changed once the watch has begun, after each burst of writes, and every few seconds.

    A wanted file or folder counts as changed when it is first seen.
    """
    written, changed, watched = threading.Event(), list[Path](), set[Path]()

    class Handler(events.FileSystemEventHandler):
        def on_any_event(self, event: events.FileSystemEvent) -> None:
            changed.append(Path(os.fsdecode(event.dest_path or event.src_path)))
            written.set()

    observer, handler = Observer(), Handler()
    observer.start()
    try:
        while True:
            watched = set(filter(Path.exists, watched))
            for path in set(filter(Path.exists, wanted())) - watched:
                folder = path if path.is_dir() else path.parent
                observer.schedule(handler, str(folder), recursive=path.is_dir(), event_filter=_WRITES)
                watched.add(path)
                changed.append(path)
            yield {changed.pop() for _ in range(len(changed))}
            written.wait(_EVEN_SO)
            deadline = time.monotonic() + _LONGEST_BURST
            while written.is_set() and time.monotonic() < deadline:
                written.clear()
                time.sleep(_QUIET)
    finally:
        observer.stop()
