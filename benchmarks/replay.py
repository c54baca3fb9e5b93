"""Replays a developer's sessions through the real hooks, with recorded digest replies.

`run` lists what each session was told and when, `packets` writes questions for blind readers, and `score`
counts their answers. docs/development.md has the method.
"""

import argparse
import shutil
import signal
import statistics
import tempfile
from pathlib import Path

from replaying import history, packets, player, questions, run, score
from scratch import ROOT


def replay(given: argparse.Namespace) -> None:
    sessions = history.read_sessions(given.history, given.developer, *given.sessions)
    options = player.Options(
        engram=given.engram,
        replies=given.replies.resolve(),
        out=given.out,
        waits=given.wait,
        every_turn=given.every_turn,
        settings=dict(given.set),
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it stops its workers and tidies up
    scratch = Path(tempfile.mkdtemp()).resolve()
    try:
        replayed = player.replay(sessions, scratch, options)
    finally:
        if given.keep:
            print(f"the scratch folder is {scratch}")
        else:
            shutil.rmtree(scratch)
    median = statistics.median(session.characters for session in replayed.sessions)
    print(f"done: a median of {median:,.0f} characters added; see {given.out / 'told.txt'}")


def write_packets(given: argparse.Namespace) -> None:
    written = packets.write_packets(run.load(given.out), given.labels)
    for file in written:
        print(f"{file} ({len(file.read_text('utf-8')):,} characters)")
    if not written:
        print("every question has its answer")


def print_score(given: argparse.Namespace) -> None:
    print(score.score(run.load(given.out), questions.read_labels(given.labels)))


def session_range(text: str) -> tuple[int, int]:
    first, last = map(int, text.split("-"))
    if not 1 <= first <= last:
        raise ValueError(text)
    return first, last


def setting(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("run", help="replay sessions, and write run.json and told.txt to OUT")
    command.set_defaults(act=replay)
    command.add_argument("history", type=Path, metavar="HISTORY", help="a folder that holds projects/")
    command.add_argument("developer", metavar="DEVELOPER", help="the name of their home folder")
    command.add_argument("replies", type=Path, metavar="REPLIES")
    command.add_argument("out", type=Path, metavar="OUT")
    command.add_argument("--sessions", type=session_range, default=(1, None), metavar="FIRST-LAST")
    command.add_argument("--wait", action="store_true", help="wait for a reply that is missing or invalid")
    command.add_argument("--engram", type=Path, default=ROOT, help="the checkout to measure")
    command.add_argument("--set", type=setting, action="append", default=[], metavar="KEY=VALUE")
    command.add_argument(
        "--every-turn", action="store_true", help="keep the default digest_every; run the worker at each turn"
    )
    command.add_argument("--keep", action="store_true", help="keep the scratch folder")

    for name, act, purpose in (
        ("packets", write_packets, "write the questions about OUT that LABELS does not answer yet"),
        ("score", print_score, "print the figures for OUT, by the answers in LABELS"),
    ):
        command = commands.add_parser(name, help=purpose)
        command.set_defaults(act=act)
        command.add_argument("out", type=Path, metavar="OUT")
        command.add_argument("labels", type=Path, metavar="LABELS")

    given = parser.parse_args()
    given.act(given)


if __name__ == "__main__":
    main()
