"""Tries the digest prompt on real transcripts, with any model.

For each transcript this writes NAME.prompt.txt to OUT: exactly what a digest would send. Save a model's
answer beside it as NAME.reply.json and run again: the reply goes through the validator and the quote
check, and the resulting brief is printed for reading beside the transcript.
"""

import argparse
import json
import statistics
from contextlib import closing
from pathlib import Path

from scratch import scratch_home

from engram_core import project
from engram_core.app.core import Core
from engram_core.brief import deliver, draft
from engram_core.brief.wording import Reader
from engram_core.capture import history
from engram_core.capture.ingest import ingest
from engram_core.data_folder import users_folder
from engram_core.digest.commit import commit
from engram_core.digest.prompt import build_prompt, request_size
from engram_core.digest.reply import validate
from engram_core.digest.undigested import Undigested, read_undigested
from engram_core.llm.protocol import Request
from engram_core.store import memories

_SECONDS_TO_NEXT_SESSION = 7200


def try_one(core: Core, transcript: history.Source, out: Path) -> int | None:
    """Returns the request's size in characters, or None for a file that holds no session."""
    session = history.session_for(core.db, transcript)
    if isinstance(session, str):
        return None
    name = transcript.session_id[:8]
    redact = core.redactor()
    ingest(core.db, session, redact)
    undigested = read_undigested(core.db, session, redact)
    prompt = build_prompt(core.db, core.settings, undigested, redact)
    (out / f"{name}.prompt.txt").write_text(as_text(prompt.request), "utf-8")

    answer = out / f"{name}.reply.json"
    if answer.exists():
        reply = validate(json.loads(answer.read_text("utf-8")))
        kept = commit(core.db, undigested, reply, prompt.shown, redact)
        draft.refresh(core.db, session.n)
        print(f"## {name}: {kept} of {len(reply.memories)} memories kept")
        print_brief_and_memories(core, undigested)
    return request_size(prompt.request)


def as_text(request: Request) -> str:
    return (
        f"=== SYSTEM ===\n{request.system}\n\n"
        f"=== REPLY SCHEMA ===\n{json.dumps(request.schema)}\n\n"
        f"=== USER ===\n{request.prompt}\n"
    )


def print_brief_and_memories(core: Core, undigested: Undigested) -> None:
    """The brief is that of a session soon after this one. By today it would have expired."""
    session = undigested.session
    next_start = undigested.facts.last_at + _SECONDS_TO_NEXT_SESSION
    reader = Reader(
        session.agent, project.locate(session.root), next_start, core.folder, core.settings.brief_size
    )
    brief, _ = deliver.for_place(core.folder, core.db, reader)
    print(brief)
    for memory in memories.visible(core.db, session.project):
        print(f"  [{memory.kind}, {memory.scope}] {memory.text} ← {memory.quote!r}")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("transcripts", type=Path, nargs="+", metavar="PATH")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    sizes = []
    for transcript in history.collect(given.transcripts):
        with scratch_home(), closing(Core.open(users_folder())) as core:
            size = try_one(core, transcript, given.out)
        if size is not None:
            sizes.append(size)
    print(f"{len(sizes)} requests: median {statistics.median(sizes):,.0f} characters, largest {max(sizes):,}")


if __name__ == "__main__":
    main()
