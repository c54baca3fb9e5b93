"""`setup`: wiring other agents, and Claude Code's opt-ins."""

import difflib
import sys
from typing import Any

import click

from engram_core import agents, settings
from engram_core.agents.common.protocol import Agent
from engram_core.app.work import current_route
from engram_core.cli import output
from engram_core.cli.configure import agrees
from engram_core.cli.old_options import json_option
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.llm.consent import agreement, is_agreed
from engram_core.setup import wiring
from engram_core.setup.wiring import Edit, Plan

_PARTS = {"hooks": "hooks", "mcp": "MCP server", "rule": "usage rule", "statusline": "status line"}


def _complete(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    return [name for name in agents.names() if name.startswith(typed)]


@click.command(short_help="Connect Codex, Gemini CLI, OpenCode and other agents.")
@click.argument("names", metavar="[AGENT]...", nargs=-1, shell_complete=_complete)
@click.option("--dry-run", is_flag=True, help="Print the diff and change nothing.")
@click.option("--remove", is_flag=True, help="Take Engram's entries out again.")
@click.option("-y", "--yes", is_flag=True, help="Ask nothing. This does not agree to digests.")
@click.option("--digests/--no-digests", default=None, help="Whether their transcripts may go to the model.")
@click.option("--mcp", is_flag=True, help="For claude: add the MCP server.")
@click.option("--statusline", is_flag=True, help="For claude: add the status line, unless you have one.")
@json_option
def setup(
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

    With no AGENT, find the installed ones, show the changes and ask. An AGENT is codex, gemini, opencode,
    cursor, antigravity, windsurf, cline, zed, vscode, openclaw, pi or claude. Safe to repeat.

    Another agent's sessions get drafts until you agree that they may go to the model for a digest.
    """
    opted = [part for part, is_given in (("mcp", mcp), ("statusline", statusline)) if is_given]
    plans, refusals = _plans(_chosen(names, remove, opted), remove, opted)
    if refusals and names:
        raise EngramError(refusals[0])
    must_ask = not (names or yes or dry_run) and any(plan.edits for plan in plans)
    if (dry_run or must_ask) and not as_json:
        for edit in (edit for plan in plans for edit in plan.edits):
            click.echo("".join(char for char in _diff(edit) if char.isprintable() or char in "\n\t"))
    if must_ask and (as_json or not agrees("Make these changes?")):
        raise EngramError("nothing was changed; give --yes, or name the agents")
    if not dry_run:
        for plan in plans:
            wiring.apply(plan)
        may_ask = sys.stdin.isatty() and not (yes or as_json)
        _settle_consent([plan.agent for plan in plans], False if remove else digests, may_ask)
    reports = [_report(plan) for plan in plans]
    if as_json:
        output.print_json({"agents": reports, "dry_run": dry_run, "problems": refusals})
    else:
        _print(plans, reports, dry_run)
    if refusals:
        raise EngramError("; ".join(refusals))


def _chosen(names: tuple[str, ...], remove: bool, opted: list[str]) -> list[Agent]:
    if names:
        chosen = list(dict.fromkeys(map(agents.named, names)))
        if opted and agents.get(agents.CLAUDE_CODE) not in chosen:
            raise click.UsageError(f"--{opted[0]} goes with claude.", click.get_current_context())
        return chosen
    if opted:
        return [agents.get(agents.CLAUDE_CODE)]
    others = (agent for agent in agents.every() if agent.name != agents.CLAUDE_CODE)
    return agents.every() if remove else list(filter(wiring.is_installed, others))


def _plans(chosen: list[Agent], remove: bool, opted: list[str]) -> tuple[list[Plan], list[str]]:
    plans, refusals = [], []
    for agent in chosen:
        is_opt_in = agent.name == agents.CLAUDE_CODE and (opted or not remove)
        try:
            plans.append(wiring.plan(agent, remove, opted if is_opt_in else wiring.EVERY_PART))
        except EngramError as error:
            refusals.append(str(error))
    return plans, refusals


def _diff(edit: Edit) -> str:
    before, after = ((text or "").splitlines() for text in (edit.before, edit.after))
    old, new = (edit.path if text is not None else "/dev/null" for text in (edit.before, edit.after))
    # One line of context, as those around ours can hold other servers' keys.
    return "\n".join(difflib.unified_diff(before, after, old, new, n=1, lineterm=""))


def _has_a_say(agent: Agent) -> bool:
    return agent.leaves_transcripts and agent.name != agents.CLAUDE_CODE


def _settle_consent(chosen: list[Agent], given: bool | None, may_ask: bool) -> None:
    current = settings.load_leniently()
    route, agreed = current_route(current), list(settings.load_leniently({}).digest_agents)
    before = list(agreed)
    for agent in filter(_has_a_say, chosen):
        if given is False:
            agreed = [each for each in agreed if each.partition("=")[0] != agent.name]
        elif not is_agreed(current, agent.name, route):
            question = f"May {agent.label}'s transcripts, redacted, go to {route} for digests?"
            agreed += [agreement(agent.name, route)] if given or (may_ask and agrees(question)) else []
    if agreed != before:
        settings.write_file({**settings.read_file(), "digest_agents": agreed})


def _report(plan: Plan) -> dict[str, Any]:
    agent, chosen, notes = plan.agent, settings.load_leniently(), []
    for entry in plan.left_alone:
        notes.append(f"{entry.path} has your own {_PARTS[entry.part]} in that place, which stays")
    may_digest = is_agreed(chosen, agent.name, route := current_route(chosen))
    if not plan.removes:
        notes += filter(None, [agent.obstacle()])
        if _has_a_say(agent) and not may_digest:
            agree = f"`{users_folder().command()} setup {agent.name} --digests`"
            notes.append(f"its sessions get drafts; {agree} lets them go to {route} for digests")
        if not plan.entries:
            notes.append("its hooks come with the plugin; --mcp and --statusline add those two")
    return {
        "agent": agent.name,
        "changed": [{"path": edit.path, "diff": _diff(edit)} for edit in plan.edits],
        "digests": may_digest and agent.leaves_transcripts,
        "notes": notes,
    }


def _print(plans: list[Plan], reports: list[dict[str, Any]], dry_run: bool) -> None:
    said = [
        (plan, report) for plan, report in zip(plans, reports, strict=True) if plan.edits or not plan.removes
    ]
    for plan, report in said:
        done = (
            ("would remove" if dry_run else "removed")
            if plan.removes
            else "would add"
            if dry_run
            else "added"
        )
        changed = {edit.path for edit in plan.edits}
        parts = (
            entry.part for entry in plan.entries if entry.path in changed and entry not in plan.left_alone
        )
        what = f"{done} {', '.join(_PARTS[part] for part in sorted(set(parts)))}" if changed else "no change"
        output.say(what, "bold", f"{plan.agent.label}: ")
        for line in [*(edit.path for edit in plan.edits), *report["notes"]]:
            output.say(line, "", "  ")
    if not said:
        missing = "Nothing to remove." if plans else "No other agent was found; name one to set it up anyway."
        output.say(missing)
    elif not dry_run and any(plan.edits for plan in plans):
        output.remark("Restart any of them that is running.")
