"""`engram setup`: connects other agents, and adds Claude Code's optional parts."""

import sys

import click

from engram_core.app import setup
from engram_core.app.core import Core
from engram_core.app.setup import AgentSetup, SetupPlan
from engram_core.cli import output
from engram_core.cli.options import json_option
from engram_core.cli.questions import agrees
from engram_core.errors import NotAllowed, Unavailable


def _complete_agent(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    return [name for name in setup.agent_names() if name.startswith(typed)]


@click.command("setup", short_help="Connect Codex, Gemini CLI, OpenCode and other agents.")
@click.argument("names", metavar="[AGENT]...", nargs=-1, shell_complete=_complete_agent)
@click.option("--dry-run", is_flag=True, help="Print the diff and change nothing.")
@click.option("--remove", is_flag=True, help="Take Engram's entries out again.")
@click.option("-y", "--yes", is_flag=True, help="Ask nothing. This does not agree to digests.")
@click.option("--digests/--no-digests", default=None, help="Whether their transcripts may go to the model.")
@click.option("--mcp", is_flag=True, help="For claude: add the MCP server.")
@click.option("--statusline", is_flag=True, help="For claude: add the status line, unless you have one.")
@json_option
@click.pass_obj
def command(
    core: Core,
    names: tuple[str, ...],
    dry_run: bool,
    remove: bool,
    yes: bool,
    digests: bool | None,
    mcp: bool,
    statusline: bool,
    as_json: bool,
) -> None:
    """Add Engram's hooks and MCP server to each agent's own settings, and change nothing else there.

    With no AGENT, find the installed ones, show the changes and ask. An AGENT is codex, copilot, gemini,
    opencode, cursor, antigravity, windsurf, cline, zed, vscode, openclaw, pi or claude. Safe to repeat.

    Another agent's sessions get drafts until you agree that they may go to the model for a digest.
    """
    try:
        plan = setup.plan(core, names, remove, mcp=mcp, statusline=statusline)
    except setup.OnlyForClaude as error:
        raise click.UsageError(f"--{error.part} goes with claude.", click.get_current_context()) from None

    if not dry_run:
        if not (names or yes) and plan.changes:
            _require_confirmation(plan, as_json)
        setup.apply(core, plan)
        may_ask = sys.stdin.isatty() and not (yes or as_json)
        setup.settle_consent(core, plan, digests, ask=agrees if may_ask else None)
    elif not as_json:
        _print_diffs(plan)

    results = setup.describe(core, plan)
    if as_json:
        agents = [_json_of(result) for result in results]
        output.print_json({"agents": agents, "dry_run": dry_run, "problems": plan.problems})
    else:
        _print_results(results, remove, dry_run)
    if plan.problems:
        raise Unavailable("; ".join(plan.problems))


def _require_confirmation(plan: SetupPlan, as_json: bool) -> None:
    """Shows the changes, and raises unless the user agrees to them. With --json, nobody is asked."""
    if not as_json:
        _print_diffs(plan)
        if agrees("Make these changes?"):
            return
    raise NotAllowed("nothing was changed", "give --yes, or name the agents")


def _print_diffs(plan: SetupPlan) -> None:
    for change in plan.changes:
        printable = [character for character in change.diff if character.isprintable() or character in "\n\t"]
        click.echo("".join(printable))


def _json_of(result: AgentSetup) -> dict[str, object]:
    return {
        "agent": result.agent,
        "changed": result.changed,
        "digests": result.digests,
        "notes": result.remarks,
    }


def _print_results(results: list[AgentSetup], remove: bool, dry_run: bool) -> None:
    if not results:
        output.say("No other agent was found; name one to set it up anyway.")
        return
    changed = [result for result in results if result.changed]
    if remove and not changed:
        output.say("Nothing to remove.")
        return

    shown = changed if remove else results
    for result in shown:
        output.say(_summary(result, remove, dry_run), "bold", label=f"{result.label}: ")
        for change in result.changed:
            output.say(change.path, label="  ")
        for remark in result.remarks:
            output.say(remark, label="  ")
    if changed and not dry_run:
        output.remark("Restart any of them that is running.")


def _summary(result: AgentSetup, remove: bool, dry_run: bool) -> str:
    if not result.changed:
        return "no change"
    parts = ", ".join(result.parts)
    if remove:
        return f"would remove {parts}" if dry_run else f"removed {parts}"
    return f"would add {parts}" if dry_run else f"added {parts}"
