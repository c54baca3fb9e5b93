"""`engram review`: says whether it is safe to /clear."""

import click

from engram_core.app.core import Core
from engram_core.app.review import Review, SessionReview, review
from engram_core.cli import options, output
from engram_core.text.strings import clip, counted, some_of

_MOST_FILES = 5
_LONGEST_HANDOFF = 200


@click.command("review", short_help="Say whether it is safe to /clear.")
@click.option(
    "--digest",
    "digest_first",
    is_flag=True,
    help="First digest what is not, one model call for each session.",
)
@options.scope_options
@options.json_option
@click.pass_obj
def command(core: Core, digest_first: bool, project: str | None, all_projects: bool, as_json: bool) -> None:
    """Show what this project's open sessions hold that no digest has read, and what was kept from them."""
    place = options.place_or_all(core, project, all_projects)
    result = review(core, place, digest_first, output.progress)
    if as_json:
        output.print_json(result)
    else:
        _print_review(result, core.command)


def _print_review(result: Review, engram: str) -> None:
    if result.safe:
        output.say("Safe to /clear: nothing is waiting for a digest.", "green")
    else:
        output.say("Not yet safe to /clear: some work is not digested.", "yellow")
    for session in result.sessions:
        if session.title:
            output.say()
            _print_session(session)
    for problem in result.problems:
        output.say(problem, "yellow", "! ")
    if not result.safe and not result.problems:
        output.say()
        output.say(
            "/clear would start that digest, and the next session gets a draft until it lands."
            f" `{engram} review --digest` does it first."
        )


def _print_session(session: SessionReview) -> None:
    state = "open" if session.open else "ended"
    rows = [
        ("session", f"{session.id[:8]} ({state}) {session.title}"),
        ("not digested", _describe_undigested(session)),
    ]
    if session.handoff:
        rows.append(("kept", f"handoff: {clip(session.handoff, _LONGEST_HANDOFF)}"))
    for memory in session.memories:
        rows.append(("kept", f"{memory.kind}: {memory.text} ({memory.id})"))
    output.fields(rows)


def _describe_undigested(session: SessionReview) -> str:
    parts = []
    if session.undigested_prompts:
        parts.append(counted(session.undigested_prompts, "prompt"))
    if session.undigested_files:
        parts.append(f"edits to {some_of(session.undigested_files, _MOST_FILES)}")
    return "; ".join(parts)
