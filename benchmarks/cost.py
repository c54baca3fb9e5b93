"""The model calls that real sessions would cost with the default settings. No model is called.

Each transcript is grown line by line, and digested where a hook would ask for that: at every 25th prompt,
before a compaction and at its end. A fixed reply of typical length stands for each earlier digest.
"""

import argparse
import statistics
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from scratch import scratch_home

from engram_core.agents import CLAUDE_CODE
from engram_core.agents.claude_code import transcripts
from engram_core.app.core import Core
from engram_core.capture import history
from engram_core.capture.ingest import ingest
from engram_core.data_folder import users_folder
from engram_core.digest.commit import commit
from engram_core.digest.prompt import build_prompt, request_size
from engram_core.digest.reply import Reply
from engram_core.digest.undigested import is_worth_a_call, read_undigested
from engram_core.model.transcript import Cursor, Mark, Record, Speech

_BULLET = "word " * 30
REPLY = Reply(status=_BULLET, last_change=_BULLET, next=_BULLET, handoff="word " * 120)


class Trigger(NamedTuple):
    """A point at which a digest is asked for."""

    bytes_written: int
    reason: str


def triggers(path: Path, digest_every: int) -> Iterator[Trigger]:
    prompts = 0
    for batch in transcripts.read(path, Cursor()):
        for record in batch.records:
            if Mark("compaction") in record.items:
                yield Trigger(record.offset, "compact")
            if is_a_prompt(record):
                prompts += 1
                if prompts % digest_every == 0:
                    yield Trigger(record.offset, "prompt")
    yield Trigger(path.stat().st_size, "end")


def is_a_prompt(record: Record) -> bool:
    return any(isinstance(item, Speech) and item.voice in ("prompt", "command") for item in record.items)


def request_sizes(core: Core, path: Path) -> list[int] | None:
    """Returns the characters of each request, or None for a file that holds no session."""
    content = path.read_bytes()
    growing = Path.home() / path.name
    growing.write_bytes(content)
    session = history.session_for(core.db, history.Source(CLAUDE_CODE, growing))
    if isinstance(session, str):
        return None

    sizes = []
    for trigger in triggers(path, core.settings.digest_every):
        growing.write_bytes(content[: trigger.bytes_written])
        ingest(core.db, session, core.redactor())
        undigested = read_undigested(core.db, session, core.redactor())
        if is_worth_a_call(undigested, trigger.reason):
            prompt = build_prompt(core.db, core.settings, undigested, core.redactor())
            sizes.append(request_size(prompt.request))
            commit(core.db, undigested, REPLY, frozenset(), core.redactor())
    return sizes


def print_spread(name: str, values: list[int]) -> None:
    print(f"{name}: median {statistics.median(values):,.0f}, at most {max(values):,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, help="a folder of real ones")
    given = parser.parse_args()
    sessions = []
    for source in history.collect([given.transcripts]):
        if source.agent != CLAUDE_CODE:
            continue
        with scratch_home(), closing(Core.open(users_folder())) as core:
            sizes = request_sizes(core, source.path)
        if sizes is not None:
            sessions.append(sizes)
    print(f"{len(sessions)} sessions, of which {sessions.count([])} cost nothing")
    print_spread("calls a session", [len(sizes) for sizes in sessions])
    print_spread("characters a session", [sum(sizes) for sizes in sessions])
    print_spread("characters a request", [size for sizes in sessions for size in sizes])


if __name__ == "__main__":
    main()
