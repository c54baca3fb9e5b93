"""Reading only what is new gives what a reading from the start gives."""

import random
import tempfile
from hashlib import blake2b
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from engram_core import agents
from engram_core.agents.common import jsonlines
from engram_core.agents.opencode import database
from engram_core.model.transcript import Cursor
from engram_core.store import facts, step_log
from tests.support import released
from tests.support.growing import FOLDER, HISTORIES, MARKER, CodexHistory
from tests.support.inprocess import read
from tests.support.other_transcripts import Rollout

each_history = pytest.mark.parametrize("kind", HISTORIES)


def reader_of(history):
    return agents.get(history.agent).transcripts()


def read_on(history, cursor):
    """Returns the records after the cursor, and the next cursor."""
    batches = list(reader_of(history).read(history.path, cursor, batch_bytes=0))
    return [record for batch in batches for record in batch.records], batches[-1].cursor


def counted(history, records):
    """Gemini's summary closes each reading that meets it."""
    return [record for record in records if history.agent != "gemini" or record.key is not None]


def identities(records):
    return [(record.offset, record.key or record.items, type(record.items[0])) for record in records]


class Follower:
    """Reads a history in steps, and holds each step against a reading without bookmarks."""

    def __init__(self, history):
        self.history = history
        self.cursors = [Cursor()]
        self.known = []

    def step(self):
        history, cursor = self.history, self.cursors[-1]
        whole, end = read_on(history, Cursor())
        new, next_cursor = read_on(history, cursor)
        assert next_cursor[:2] == end[:2]
        assert MARKER not in repr(next_cursor)

        whole, new = counted(history, whole), counted(history, new)
        before = len(whole) - len(new)
        assert new == whole[before:]
        assert identities(whole[:before]) == identities(self.known[:before])  # nothing new was passed over
        if identities(whole[: len(self.known)]) == identities(self.known) and self.is_whole(cursor):
            assert before == len(self.known)  # and nothing is handed on twice
        self.known = whole
        self.cursors.append(next_cursor)
        self.check_earlier_places(next_cursor, whole)

    def is_whole(self, cursor):
        return cursor.offset == len(self.known)  # which it is not with a damaged line

    def check_earlier_places(self, cursor, whole):
        """A digest reads from an older cursor, and the search for echoes reads single records."""
        history = self.history
        older = history.chance.choice(self.cursors)
        with_bookmarks, _ = read_on(history, older._replace(bookmarks=cursor.bookmarks))
        without, _ = read_on(history, older._replace(bookmarks=b""))
        assert counted(history, with_bookmarks) == counted(history, without)

        picked = [record for record in whole if history.chance.random() < 0.1]
        found = reader_of(history).read_at(history.path, [record.offset for record in picked], cursor)
        assert self.undated(found) == self.undated(picked)

    def undated(self, records):
        """A revision that changes only a time leaves the bookmarks as they are."""
        return [replace(record, time=None) for record in records]


@each_history
@given(seed=st.integers())
def test_a_random_history_read_in_random_steps(kind, seed):
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as home:
        history = kind(Path(home), chance)
        follower = Follower(history)
        for _ in range(10):
            for _ in range(chance.choice([0, 1, 1, 3, 10, 25])):
                history.change()
            if history.path.is_file() and chance.random() < 0.3:
                written = history.path.read_bytes()
                history.path.write_bytes(written[: -chance.randrange(1, 60)])
                follower.step()
                history.path.write_bytes(written)
            follower.step()


def add_turns(history, count):
    for number in range(count):
        history.writer.user(f"Step {number}").edit(f"{number}.py").assistant(f"Done {number}")


@pytest.fixture
def parsed(monkeypatch):
    """Collects each line or row as it is decoded."""
    seen = []

    def watch(module, name):
        decode = getattr(module, name)
        monkeypatch.setattr(module, name, lambda data: seen.append(data) or decode(data))

    watch(jsonlines, "_decode_objects")
    watch(database, "as_object")
    return seen


@each_history
def test_a_new_turn_takes_as_much_parsing_however_long_the_session(db, home, parsed, kind):
    history = kind(home, random.Random(0))
    history.writer.user("Use DB_PASSWORD=k7Qw2xVb9Lm4")
    counts = []
    for turns in (10, 100):
        add_turns(history, turns)
        read(db, history.path if history.path.exists() else history.path.parent)
        history.writer.user("Is k7Qw2xVb9Lm4 still right?").assistant("Yes.")
        parsed.clear()
        session = read(db, history.path if history.path.exists() else history.path.parent)
        counts.append(len(parsed))
    assert counts[1] <= counts[0] + 10
    known = facts.load(db, session.n)
    assert known.request == "Is [redacted] still right?"
    assert known.prompts == 113 + (history.agent == "cursor")


@each_history
@pytest.mark.parametrize("bookmarks", [b"", b"damaged"])
def test_a_cursor_of_0_6_1_goes_on_and_gains_bookmarks(home, parsed, kind, bookmarks):
    history = kind(home, random.Random(0))
    add_turns(history, 50)
    earlier, _ = read_on(history, Cursor())
    texts = [
        f"({each.key!r}, <class 'engram_core.model.{type(each.items[0]).__name__}'>)" for each in earlier
    ]
    old = Cursor(len(earlier), blake2b("".join(texts).encode(), digest_size=8).hexdigest(), bookmarks)

    new, cursor = read_on(history, old)
    assert new == []
    history.writer.user("Go on")
    parsed.clear()
    new, _ = read_on(history, cursor)
    assert [record.items[0].text for record in new] == ["Go on"]
    assert len(parsed) < 30


def test_a_rollout_that_is_compressed_meanwhile_counts_once(db, home):
    history = CodexHistory(home, random.Random(0))
    add_turns(history, 20)
    read(db, history.path)
    add_turns(history, 1)
    packed = history.path.with_suffix(".jsonl.zst")
    packed.write_bytes(jsonlines.zstd_module().compress(history.path.read_bytes()))
    history.path.unlink()
    released.run("ingest", packed)
    session = read(db, packed)
    assert facts.load(db, session.n).prompts == 21


def test_a_process_that_ends_many_turns_later_fails_the_call_that_started_it(db, home):
    rollout = Rollout(home, FOLDER).user("Start the server")
    rollout.call("exec_command", {"cmd": "make serve"}, "Process running with session ID 7\nOutput:\n")
    for number in range(20):
        read(db, rollout.user(f"Step {number}").edit("a.py").path)
    rollout.call("write_stdin", {"session_id": 7}, "Process exited with code 2\nOutput:\nError: no port")
    steps = step_log.read(db, read(db, rollout.path).n)
    assert [(step.target, step.error) for step in steps if step.failed] == [("make serve", "Error: no port")]
