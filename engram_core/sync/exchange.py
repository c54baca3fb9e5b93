"""One round with one target: read what is new, then write what waits. The caller holds the sync lock.

Nothing leaves the outbox before the target has it, and reading twice does no harm, so it can be killed at
any step.
"""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

from engram_core import paths
from engram_core.data_folder import users_folder
from engram_core.store import changelog, outbox
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.sync import records as wire
from engram_core.sync import segments, team
from engram_core.sync.incoming import Merged, Receiver
from engram_core.sync.links import Link
from engram_core.sync.outgoing import Lines, Sender
from engram_core.sync.reconcile import reconcile
from engram_core.sync.segments import DRAFTS, Refused, line_of, number_of, writer_of
from engram_core.sync.store import channels
from engram_core.sync.store.channels import File
from engram_core.sync.transport import Transport, Unreadable
from engram_core.text.strings import fingerprint

_NAMES_IN_A_COVER = 1000
_MOST_COVERED = 20_000
_OF_ANOTHER_KEY = "is another key's folder: join again with that key, or delete it"


@dataclass
class Outcome:
    pulled: int = 0
    pushed: int = 0
    replaced: int = 0  # files, by a snapshot
    memories: list[str] = field(default_factory=list)  # the last that came in


class Exchange:
    def __init__(
        self, db: Connection, link: Link, transport: Transport, after_merge: Callable[[Merged], object]
    ) -> None:
        """`after_merge` runs in the transaction of each file that changed something."""
        self._db, self._link, self._transport, self._after_merge = db, link, transport, after_merge
        self._key, self._channel, self._outcome = link.key, link.id, Outcome()
        self._has_met_snapshot = False

    def run(self, compact: bool = False, forget_history: bool = False) -> Outcome:
        db = self._db
        self._check_home()
        if self._link.project:  # first, so that an edit here does not pass for an answer
            team.follow_sources(db, self._link, by_rule=False)
        listed, other_keys = self._listing()
        self._check_name(list(listed))
        broken = self._pull(listed)
        with transaction(db):
            if (merged := reconcile(db)).count:
                self._after_merge(merged)
            channels.update(db, self._channel, pulled_at=time.time())
        self._push(listed, broken, compact, forget_history)
        for key in other_keys:  # as when two devices each began before the other's files had arrived
            channels.note_file(db, self._channel, File(f"../{key}", "", "refused", _OF_ANOTHER_KEY))
        if self._has_met_snapshot or compact:
            self._transport.drop_cache()
        return self._outcome

    @property
    def _me(self) -> str:
        return changelog.device(self._db)

    def _listing(self) -> tuple[dict[str, str], set[str]]:
        """With the ids of any other keys."""
        by_key = segments.by_key(self._transport.listing())
        return by_key.pop(self._channel, {}), set(by_key)

    def _check_home(self) -> None:
        """A copy of the data folder is in another place, or is another file."""
        database = os.path.realpath(users_folder().file(paths.DATABASE))
        here, was = (
            fingerprint(f"{_machine()} {database} {os.stat(database).st_ino}"),
            channels.home(self._db),
        )
        if here != was:
            channels.settle_at(self._db, here, as_new_device=bool(was))

    def _check_name(self, names: list[str]) -> None:
        """A file under this name that it did not write means that it is a copy, or has been restored."""
        me, known = self._me, channels.files(self._db, self._channel)
        if any(writer_of(name) == me and name not in known for name in names):
            channels.settle_at(self._db, channels.home(self._db), as_new_device=True)

    def _records(self, name: str) -> Iterator[wire.Record]:
        data = self._transport.read(f"{self._channel}/{name}", segments.LARGEST_FILE + 1)
        return segments.unpack(self._key, name, data)

    def _pull(self, listed: dict[str, str]) -> list[str]:
        """Returns this device's own files that are no longer as it wrote them."""
        known, broken = channels.files(self._db, self._channel), []
        for name in sorted(listed, key=lambda name: (name.endswith(DRAFTS), name)):
            file = known.get(name)
            is_settled = file and file.state in ("read", "covered") and not name.endswith(DRAFTS)
            # A refused one is tried again once it has changed, or Engram has.
            stamp = f"{listed[name]} {segments.VERSION}"
            if is_settled or (file and file.stamp == stamp):
                continue
            is_own = writer_of(name) == self._me
            try:
                self._verify(name, stamp) if is_own else self._merge(name, stamp)
            except FileNotFoundError:
                del listed[name]
            except Unreadable as cause:
                if not is_own:  # with no stamp, so that each round tries it again
                    channels.note_file(self._db, self._channel, File(name, "", "refused", str(cause)))
            except Refused as cause:
                broken += [name] * is_own
                if not is_own:
                    channels.note_file(self._db, self._channel, File(name, stamp, "refused", str(cause)))
        return broken

    def _verify(self, name: str, stamp: str) -> None:
        next(self._records(name), None)
        channels.note_file(self._db, self._channel, File(name, stamp, "own"))

    def _merge(self, name: str, stamp: str) -> None:
        db, records = self._db, self._records(name)
        with transaction(db):
            merged = Receiver(db, self._link, writer_of(name)).take(records)
            channels.note_file(db, self._channel, File(name, stamp, "read"))
            last = channels.every(db)[self._channel].number
            self._check_name([each for each in merged.covered if number_of(each) > last])
            if merged.count:
                self._after_merge(merged)
        self._has_met_snapshot |= bool(merged.covered)
        self._outcome.pulled += merged.count
        self._outcome.memories = (self._outcome.memories + merged.memories)[-200:]

    def _push(self, listed: dict[str, str], broken: list[str], compact: bool, forget_history: bool) -> None:
        db, channel = self._db, self._channel
        with transaction(db):
            known = channels.files(db, channel)
            gone = known.keys() - listed.keys()
            # Which things a lost file held is not kept, and sending one twice does no harm.
            lost = [name for name in gone if known[name].state == "own"]
            if compact or broken or any(not name.endswith(DRAFTS) for name in lost):
                outbox.queue_everything(db, channel)
            channels.drop_files(db, channel, gone)
        if self._link.project:
            team.follow_sources(db, self._link, by_rule=True)
        up_to, sender = outbox.last(db, channel), Sender(db, self._link)
        lines, replaced, drafts = sender.lines(outbox.waiting(db, channel, up_to)), list[str](), list[str]()
        if compact:
            readable = [name for name in listed if known[name].state != "refused"]
            replaced = [name for name in readable if not name.endswith(DRAFTS)]
            # The snapshot has them too. A device that is still in use writes its own again.
            drafts = [name for name in readable if name.endswith(DRAFTS) and writer_of(name) != self._me]
            lines = chain(lines, self._rest_of([name for name in replaced if name not in broken], sender))
        files = self._sealed(lines, at_least_one=not channels.every(db)[channel].number)
        remove = [*replaced, *drafts, *broken]
        if sender.has_met_sessions or compact or lost:
            files |= self._drafts(sender, listed, remove)
        if files or remove:
            self._publish(files, [name for name in remove if name not in files], forget_history)
        outbox.mark_sent(db, channel, up_to)
        self._outcome.pushed, self._outcome.replaced = len(sender.keys), len(replaced)

    def _rest_of(self, replaced: list[str], sender: Sender) -> Lines:
        """What the old files hold that this device keeps home or has erased for itself, and their names."""
        covered = list(replaced)
        for name in replaced:
            projects: dict[str, bytes] = {}
            with suppress(Refused, FileNotFoundError):  # its writer sends it again
                for record in self._records(name):
                    if isinstance(record, wire.Project):
                        projects[record.id] = line_of(record)
                    elif isinstance(record, wire.Cover):
                        covered += record.names
                    elif not isinstance(record, wire.Writer) and wire.key_of(record) not in sender.keys:
                        yield b"".join(projects.values()), line_of(sender.less_withdrawn(record))
        for start in range(0, min(len(covered), _MOST_COVERED), _NAMES_IN_A_COVER):
            yield b"", line_of(wire.Cover(covered[start : start + _NAMES_IN_A_COVER]))

    def _sealed(self, lines: Lines, at_least_one: bool) -> dict[str, bytes]:
        number, files = channels.every(self._db)[self._channel].number, {}
        for portion in segments.in_portions(chain([(b"", b"")] * at_least_one, lines)):
            name = segments.new_name(self._me, number := number + 1)
            files[name] = self._pack(name, portion)
        return files

    def _drafts(self, sender: Sender, listed: dict[str, str], remove: list[str]) -> dict[str, bytes]:
        name, portion = f"{self._me}/{DRAFTS}", next(segments.in_portions(sender.drafts()), b"")
        remove += [name] * (name in listed)
        return {name: self._pack(name, portion)} if portion else {}

    def _pack(self, name: str, portion: bytes) -> bytes:
        return segments.pack(self._key, name, line_of(wire.Writer(self._link.name, time.time())) + portion)

    def _publish(self, files: dict[str, bytes], remove: list[str], forget_history: bool) -> None:
        db, channel = self._db, self._channel
        with transaction(db):  # before they exist, or after a crash they would pass for a copy's
            for name in files:
                channels.note_file(db, channel, File(name, "", "sending"))
            channels.update(
                db, channel, number=max([channels.every(db)[channel].number, *map(number_of, files)])
            )
        placed = {f"{channel}/{name}": data for name, data in files.items()}
        self._transport.publish(placed, [f"{channel}/{name}" for name in remove], forget_history)
        with transaction(db):
            for name in files:  # with no stamp, so that the next round checks what has arrived
                channels.note_file(db, channel, File(name, "", "own"))
            channels.drop_files(db, channel, remove)
            channels.update(db, channel, pushed_at=time.time())


def _machine() -> str:
    """A laptop's host name changes with its network, so it counts only where there is no better id."""
    return paths.read_text("/etc/machine-id") or ("" if os.path.isdir("/Library") else socket.gethostname())
