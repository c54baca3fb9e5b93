"""The sync worker's job: to sync each target when it is due. It waits a minute at most."""

import time

from engram_core.app.core import Core
from engram_core.app.sync import run, schedule
from engram_core.sync import links

_POLL_SECONDS = 0.25
_LONGEST_WAIT = schedule.PUSH_EVERY + 5  # seconds; it ends the wait even if the clock has gone back


class AutomaticSync:
    """One run of the sync worker. A target that it failed to reach is tried again only after a new event."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._failed: set[str] = set()

    def has_work(self) -> bool:
        return bool(self._due_times())

    def work(self) -> None:
        """Syncs until no channel has anything left to do."""
        with run.one_at_a_time(self._core):
            links.opened(self._core.db)  # a restored database may lack the channels
        while due := self._wait_until_due():
            self._sync(due)

    def _wait_until_due(self) -> list[str]:
        """Returns the ids of the channels to sync now, or none if there is nothing to wait for."""
        deadline = time.monotonic() + _LONGEST_WAIT
        while times := self._due_times():
            if time.monotonic() > deadline:
                return list(times)
            due = [channel for channel, when in times.items() if when <= time.time()]
            if due:
                return due
            time.sleep(_POLL_SECONDS)
        return []

    def _due_times(self) -> dict[str, float]:
        self._core.reread_settings()
        if not schedule.is_automatic(self._core):
            return {}
        return {
            channel: when
            for channel, when in schedule.due_times(self._core).items()
            if when == schedule.AT_ONCE or channel not in self._failed
        }

    def _sync(self, due: list[str]) -> None:
        with run.one_at_a_time(self._core):
            rounds = run.sync_each(self._core, links.opened(self._core.db), due)
            self._failed.update(rounds.failures)
        run.follow_up(self._core)
