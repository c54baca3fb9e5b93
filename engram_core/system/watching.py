"""Waits for files to change, for `engram watch`."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

_WRITES = [events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent]

# In seconds.
_QUIET_AFTER_BURST = 0.3  # an editor saves in several steps
_LONGEST_BURST = 2
_LONGEST_WAIT = 5  # a synced or replaced folder can change without an event


class _ChangedPaths(events.FileSystemEventHandler):
    """Collects the paths that the observer's thread reports, until the main thread takes them."""

    def __init__(self) -> None:
        self._paths: list[Path] = []
        self._was_written = threading.Event()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self.add(Path(os.fsdecode(event.dest_path or event.src_path)))
        self._was_written.set()

    def add(self, path: Path) -> None:
        self._paths.append(path)

    def take(self) -> set[Path]:
        """Removes the paths one by one, so that none is lost that the other thread adds meanwhile."""
        return {self._paths.pop() for _ in range(len(self._paths))}

    def wait_for_burst(self) -> None:
        """Returns when a burst of writes is over, or after a few seconds without one."""
        self._was_written.wait(_LONGEST_WAIT)
        deadline = time.monotonic() + _LONGEST_BURST
        while self._was_written.is_set() and time.monotonic() < deadline:
            self._was_written.clear()
            time.sleep(_QUIET_AFTER_BURST)


def changes(wanted: Callable[[], Iterable[Path]]) -> Iterator[set[Path]]:
    """Yields what has changed: once the watch has begun, after each burst of writes, and every few seconds.

    `wanted` is asked each time which files and folders to watch. One counts as changed when first seen.
    """
    changed = _ChangedPaths()
    watched: set[Path] = set()
    observer = Observer()
    observer.start()
    try:
        while True:
            watched = _existing(watched)  # one that was deleted must be watched anew when it is back
            for path in _existing(wanted()) - watched:
                is_folder = path.is_dir()
                folder = path if is_folder else path.parent
                observer.schedule(changed, str(folder), recursive=is_folder, event_filter=_WRITES)
                watched.add(path)
                changed.add(path)
            yield changed.take()
            changed.wait_for_burst()
    finally:
        observer.stop()


def _existing(paths: Iterable[Path]) -> set[Path]:
    return {path for path in paths if path.exists()}
