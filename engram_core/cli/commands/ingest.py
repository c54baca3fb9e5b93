"""`engram ingest`: reads transcripts into the store."""

import gc
from collections import Counter
from pathlib import Path

import click

from engram_core import limits
from engram_core.app import keeping
from engram_core.app.capture import require_on
from engram_core.app.core import Core
from engram_core.app.ingest import IngestReport, has_history, ingest
from engram_core.cli import options, output, questions
from engram_core.text.strings import counted
from engram_core.views.keeping import QUESTION, explanation, explanation_and_question


@click.command("ingest", short_help="Read transcripts, with no model call.")
@click.argument("given", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--all", "whole_history", is_flag=True, help="Read every agent's history.")
@click.option(
    "--keep-conversation/--no-keep-conversation",
    "keep",
    default=None,
    help="Answer whether to keep redacted prompts and replies. The answer is remembered.",
)
@click.option("--explain", is_flag=True, help="Say what an import would keep, and read nothing.")
@options.json_option
@options.whole_store_options
@click.pass_obj
def command(
    core: Core, given: tuple[Path, ...], whole_history: bool, keep: bool | None, explain: bool, as_json: bool
) -> None:
    """Read transcripts (files, or folders of them) into the store. Calls no model, and is safe to repeat.

    It tells by itself which agent wrote each one.

    With no PATH, read what is new in the sessions that the hooks have recorded. Imported sessions get a
    draft; only `engram digest --backfill N` spends model calls on them. Their patterns and wiki pages come
    with `engram patterns`, or with the next session.

    --all also recovers the sessions whose transcripts Claude Code has deleted, from its prompt history.
    They are marked as prompts only.

    On a terminal, the first import asks whether to keep the conversation for search.
    """
    if explain:
        _explain(core, as_json)
        return
    require_on(core)
    may_ask = keep is None and not as_json and questions.can_ask()
    if may_ask and keeping.choice(core) is None and has_history(given, whole_history):
        click.echo(f"{explanation(None, core.command)}\n", err=True)
        keep = questions.answer_to(QUESTION)
    if keep is not None and all(path.exists() for path in given):  # or else the import is refused
        keeping.choose(core, keep)

    gc.freeze()  # or each forked reader would copy every page of memory in order to collect it
    report = ingest(core, given, whole_history, output.progress)
    if report.warning:
        output.remark(report.warning)
    if as_json:
        output.print_json(_as_json(report))
    elif given or whole_history:
        _print_report(report, core.command)
    else:
        output.say(f"Recorded sessions are up to date. `{core.command} ingest --all` adds earlier ones.")


def _explain(core: Core, as_json: bool) -> None:
    choice = keeping.choice(core)
    if as_json:
        output.print_json({"keep_conversation": choice})
    else:
        click.echo(explanation_and_question(choice, core.command))


def _as_json(report: IngestReport) -> dict[str, object]:
    return {
        "sessions": report.sessions,
        "prompts_only": report.prompts_only,
        "records": report.records,
        "skipped_lines": report.skipped_lines,
        "skipped": report.skipped,
        "merge_offer": report.merge_offer,
    }


def _print_report(report: IngestReport, engram: str) -> None:
    output.say(f"Read {counted(report.sessions, 'session')}: {counted(report.records, 'new record')}.")
    if report.prompts_only:
        recovered = counted(report.prompts_only, "more session" if report.sessions else "session")
        output.say(f"Recovered {recovered} as prompts only, since Claude Code has deleted the transcripts.")
    for reason, count in Counter(file.reason for file in report.skipped).items():
        output.say(f"Skipped {counted(count, 'file')}: {reason}.", "yellow")
    if report.skipped_lines:
        why = f"not JSON, or over the limit of {limits.TRANSCRIPT_LINE // 2**20} MiB"
        output.say(f"Skipped {counted(report.skipped_lines, 'line')}: {why}.", "yellow")
    if report.merge_offer:
        output.say(f"{report.merge_offer}.")
    if report.records or report.prompts_only:
        _print_next_steps(engram)


def _print_next_steps(engram: str) -> None:
    output.remark("Next, in a project's folder:")
    output.remark(f"`{engram} search WORDS` finds the session in which something happened.")
    output.remark(f"`{engram} activity` tells what you did, and `{engram} patterns` builds the wiki.")
