"""The model calls that real sessions would cost with the default settings. No model is called.

Each transcript is grown line by line, and digested where a hook would ask for that: at every 25th prompt,
before a compaction and at its end. A fixed reply of typical length stands for each earlier digest.
"""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from scratch import ROOT, scratch_env

from engram_core.data_folder import users_folder
from engram_core.settings import read_settings
from engram_core.store import opening

sys.path.insert(0, str(ROOT))

from engram_core.agents import CLAUDE_CODE
from engram_core.agents.claude_code import transcripts
from engram_core.capture import history
from engram_core.capture.ingest import ingest
from engram_core.digest.commit import commit
from engram_core.digest.prompt import build_prompt, request_size
from engram_core.digest.reply import Reply
from engram_core.digest.undigested import is_worth_a_call, read_undigested
from engram_core.model.transcript import Cursor, Mark, Speech
from engram_core.redaction.redactor import Redactor
from engram_core.settings import Settings

_REPLY = Reply(*["word " * 30] * 3, "word " * 120)


def triggers(path: Path) -> Iterator[tuple[int, str]]:
    """How much of the file is written by then, and why a digest is asked for."""
    prompts = 0
    for record in (record for batch in transcripts.read(path, Cursor()) for record in batch.records):
        if Mark("compaction") in record.items:
            yield record.offset, "compact"
        if any(isinstance(item, Speech) and item.voice in ("prompt", "command") for item in record.items):
            prompts += 1
            if prompts % Settings.digest_every == 0:
                yield record.offset, "prompt"
    yield path.stat().st_size, "end"


def request_sizes(path: Path, home: Path) -> list[int] | None:
    """None for a file that holds no session."""
    sizes, growing, content = [], home / path.name, path.read_bytes()
    growing.write_bytes(content)
    with closing(opening.connect(users_folder())) as db:
        if isinstance(session := history.session_for(db, history.Source(CLAUDE_CODE, growing)), str):
            return None
        for written, reason in triggers(path):
            growing.write_bytes(content[:written])
            ingest(db, session, Redactor())
            if is_worth_a_call(undigested := read_undigested(db, session, Redactor()), reason):
                sizes.append(
                    request_size(
                        build_prompt(db, read_settings(users_folder()), undigested, Redactor()).request
                    )
                )
                commit(db, undigested, _REPLY, frozenset(), Redactor())
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, help="a folder of real ones")
    sessions = []
    found = history.collect([parser.parse_args().transcripts])
    for path in (source.path for source in found if source.agent == CLAUDE_CODE):
        with tempfile.TemporaryDirectory() as folder:
            os.environ.clear()
            os.environ.update(scratch_env(Path(folder)))
            if (sizes := request_sizes(path, Path(folder))) is not None:
                sessions.append(sizes)
    print(f"{len(sessions)} sessions, of which {sessions.count([])} cost nothing")
    for name, values in {
        "calls a session": list(map(len, sessions)),
        "characters a session": list(map(sum, sessions)),
        "characters a request": [size for sizes in sessions for size in sizes],
    }.items():
        print(f"{name}: median {statistics.median(values):,.0f}, at most {max(values):,}")


if __name__ == "__main__":
    main()
