"""Tries the digest prompt on real transcripts, with any model.

For each transcript this writes NAME.prompt.txt to OUT: exactly what a digest would send. Save a model's
answer beside it as NAME.reply.json and run again: the reply goes through the validator and the quote
check, and the resulting brief is printed for reading beside the transcript.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from scratch import ROOT, scratch_env

from engram_core.data_folder import users_folder
from engram_core.settings import read_settings
from engram_core.store import opening

sys.path.insert(0, str(ROOT))

from engram_core import project
from engram_core.brief import deliver, draft
from engram_core.capture import history
from engram_core.capture.ingest import ingest
from engram_core.digest.commit import commit
from engram_core.digest.prompt import build_prompt, request_size
from engram_core.digest.reply import validate
from engram_core.digest.undigested import read_undigested
from engram_core.redaction.redactor import Redactor
from engram_core.store import memories


def try_one(transcript: history.Source, out: Path) -> int | None:
    """Returns the request's size in characters."""
    db, redact, name = opening.connect(users_folder()), Redactor(), transcript.session_id[:8]
    session = history.session_for(db, transcript)
    if isinstance(session, str):
        return None
    ingest(db, session, redact)
    undigested = read_undigested(db, session, redact)
    prompt = build_prompt(db, read_settings(users_folder()), undigested, redact)
    request = prompt.request
    parts = {"SYSTEM": request.system, "REPLY SCHEMA": json.dumps(request.schema), "USER": request.prompt}
    text = "\n\n".join(f"=== {title} ===\n{part}" for title, part in parts.items())
    (out / f"{name}.prompt.txt").write_text(text + "\n", "utf-8")

    if (answer := out / f"{name}.reply.json").exists():
        reply = validate(json.loads(answer.read_text("utf-8")))
        kept = commit(db, undigested, reply, prompt.shown, redact)
        draft.refresh(db, session.n)
        brief, _ = deliver.for_place(
            users_folder(), db, project.locate(session.root), undigested.facts.last_at + 7200
        )
        print(f"## {name}: {kept} of {len(reply.memories)} memories kept\n{brief}")
        for memory in memories.visible(db, session.project):
            print(f"  [{memory.kind}, {memory.scope}] {memory.text} ← {memory.quote!r}")
        print()
    return request_size(request)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("transcripts", type=Path, nargs="+", metavar="PATH")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    sizes = []
    for transcript in history.collect(arguments.transcripts):
        with tempfile.TemporaryDirectory() as home:
            os.environ.clear()
            os.environ.update(scratch_env(Path(home)))
            if size := try_one(transcript, arguments.out):
                sizes.append(size)
    print(f"{len(sizes)} requests: median {statistics.median(sizes):,.0f} characters, largest {max(sizes):,}")


if __name__ == "__main__":
    main()
