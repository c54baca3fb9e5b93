"""Waiting for someone to save a page."""

import os
import threading
import time
from collections.abc import Iterator

from watchdog import events
from watchdog.observers import Observer

_SAVES = [events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent]
_QUIET = 0.3  # an editor saves in several steps
_EVEN_SO = 5  # a synced or replaced folder can change without an event


def saves(root: str) -> Iterator[None]:
    """Yields once the watch has begun, after each burst of changes, and every few seconds."""
    saved = threading.Event()

    class Handler(events.FileSystemEventHandler):
        def on_any_event(self, event: events.FileSystemEvent) -> None:
            if any(os.fsdecode(path).endswith(".md") for path in (event.src_path, event.dest_path)):
                saved.set()

    os.makedirs(root, 0o700, exist_ok=True)
    observer = Observer()
    observer.schedule(Handler(), root, recursive=True, event_filter=_SAVES)
    observer.start()
    try:
        while True:
            yield
            saved.wait(_EVEN_SO)
            while saved.is_set():
                saved.clear()
                time.sleep(_QUIET)
    finally:
        observer.stop()
