"""Lists what Engram takes for corrections in real transcripts, after Claude's last words, for labelling."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from scratch import ROOT, scratch_env

from engram_core.data_folder import users_folder
from engram_core.store import opening

sys.path.insert(0, str(ROOT))

from engram_core.capture import history
from engram_core.capture.ingest import ingest
from engram_core.digest.undigested import read_undigested
from engram_core.patterns.friction import corrections_in
from engram_core.redaction.redactor import Redactor
from engram_core.text.strings import clip, one_line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, nargs="+", metavar="PATH")
    transcripts, prompts, number = history.collect(parser.parse_args().transcripts), 0, 0
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ.update(scratch_env(Path(home)))
        db = opening.connect(users_folder())
        for session in (history.session_for(db, transcript) for transcript in transcripts):
            if isinstance(session, str):
                continue
            ingest(db, session, Redactor())
            undigested = read_undigested(db, session, Redactor())
            prompts += undigested.facts.prompts
            for step in corrections_in([step for step in undigested.steps if not step.subagent]):
                number += 1
                before = [turn.text for turn in undigested.turns if turn.seq < step.seq and not turn.human][
                    -1:
                ]
                said = next(
                    (turn.text for turn in undigested.turns if turn.seq >= step.seq and turn.human), ""
                )
                source = "wording" if step.outcome == "correction" else "a rejection or an interrupt"
                print(f"{number}. {session.id[:8]}, by {source}")
                print(f"   Claude: …{one_line(''.join(before))[-400:]}\n   User: {clip(one_line(said), 500)}")
    print(f"{number} corrections among {prompts} prompts")


if __name__ == "__main__":
    main()
