"""Lists what Engram takes for corrections in real transcripts, after Claude's last words, for labelling."""

import argparse
from contextlib import closing
from pathlib import Path

from scratch import scratch_home

from engram_core.app.core import Core
from engram_core.capture import history
from engram_core.capture.ingest import ingest
from engram_core.data_folder import users_folder
from engram_core.digest.undigested import Undigested, read_undigested
from engram_core.model.session import Step
from engram_core.patterns.friction import corrections_in
from engram_core.text.strings import clip, one_line

_CHARACTERS_OF_CLAUDE = 400
_CHARACTERS_OF_USER = 500


def print_correction(number: int, step: Step, undigested: Undigested) -> None:
    claude_before = [turn.text for turn in undigested.turns if turn.seq < step.seq and not turn.human]
    user_after = [turn.text for turn in undigested.turns if turn.seq >= step.seq and turn.human]
    claude_said = claude_before[-1] if claude_before else ""
    user_said = user_after[0] if user_after else ""
    sign = "wording" if step.outcome == "correction" else "a rejection or an interrupt"
    print(f"{number}. {undigested.session.id[:8]}, by {sign}")
    print(f"   Claude: …{one_line(claude_said)[-_CHARACTERS_OF_CLAUDE:]}")
    print(f"   User: {clip(one_line(user_said), _CHARACTERS_OF_USER)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, nargs="+", metavar="PATH")
    transcripts = history.collect(parser.parse_args().transcripts)
    prompts = 0
    corrections = 0
    with scratch_home(), closing(Core.open(users_folder())) as core:
        for transcript in transcripts:
            session = history.session_for(core.db, transcript)
            if isinstance(session, str):
                continue
            ingest(core.db, session, core.redactor())
            undigested = read_undigested(core.db, session, core.redactor())
            prompts += undigested.facts.prompts
            own_steps = [step for step in undigested.steps if not step.subagent]
            for step in corrections_in(own_steps):
                corrections += 1
                print_correction(corrections, step, undigested)
    print(f"{corrections} corrections among {prompts} prompts")


if __name__ == "__main__":
    main()
