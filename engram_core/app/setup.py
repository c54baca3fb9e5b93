"""Connects other agents to Engram, or disconnects them, and records whose transcripts may be digested.

A front end calls `plan`, shows it if it likes, and then calls `apply`, `settle_consent` and `describe`.
The settings are used unchecked, so that an agent can be disconnected even when they cannot be read.
"""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engram_core import agents
from engram_core.agents.common.entries import Part
from engram_core.agents.common.protocol import Agent
from engram_core.app.core import Core
from engram_core.app.routes import current_access
from engram_core.errors import EngramError, Invalid
from engram_core.llm.consent import agreement, is_agreed
from engram_core.llm.route import endpoint_in
from engram_core.setup import wiring

_PART_NAMES = {"hooks": "hooks", "mcp": "MCP server", "rule": "usage rule", "statusline": "status line"}
_CONTEXT_LINES = 1  # more could show the keys of the other servers around Engram's


class OnlyForClaude(Invalid):
    """One of Claude Code's optional parts was asked for, but only other agents were named."""

    def __init__(self, part: str) -> None:
        super().__init__(f"{part} goes with claude")
        self.part = part


@dataclass(frozen=True)
class FileChange:
    path: str
    diff: str


@dataclass(frozen=True)
class SetupPlan:
    removes: bool
    agent_plans: list[wiring.Plan]
    problems: list[str]  # one for each agent that is left out, as its files cannot be edited

    @property
    def changes(self) -> list[FileChange]:
        changes = []
        for agent_plan in self.agent_plans:
            changes += _changes_of(agent_plan)
        return changes


@dataclass(frozen=True)
class AgentSetup:
    """What a plan means for one agent."""

    agent: str
    label: str
    parts: list[str]  # those that are added or removed, as the user reads them
    changed: list[FileChange]
    digests: bool  # whether its transcripts go to the model
    remarks: list[str]


def agent_names() -> list[str]:
    return agents.names()


def plan(
    core: Core, names: Sequence[str], remove: bool, mcp: bool = False, statusline: bool = False
) -> SetupPlan:
    """Works out the changes for the named agents, or else for the installed ones. It changes nothing.

    `mcp` and `statusline` ask for Claude Code's optional parts. If the files of a named agent cannot be
    edited, it raises; an agent that was only found is left out.
    """
    claude_parts: list[Part] = []
    if mcp:
        claude_parts.append("mcp")
    if statusline:
        claude_parts.append("statusline")

    agent_plans = []
    problems = []
    for agent in _agents_meant(names, remove, claude_parts):
        parts = _parts_meant(agent, remove, claude_parts)
        try:
            agent_plans.append(wiring.plan(core.folder, agent, remove, parts))
        except EngramError as error:
            if names:
                raise
            problems.append(error.message(core.command))
    return SetupPlan(remove, agent_plans, problems)


def _agents_meant(names: Sequence[str], remove: bool, claude_parts: list[Part]) -> list[Agent]:
    claude = agents.get(agents.CLAUDE_CODE)
    if names:
        named = list(dict.fromkeys(agents.named(name) for name in names))
        if claude_parts and claude not in named:
            raise OnlyForClaude(claude_parts[0])
        return named
    if claude_parts:
        return [claude]
    if remove:
        return agents.every()
    return [agent for agent in agents.every() if agent is not claude and wiring.is_installed(agent)]


def _parts_meant(agent: Agent, remove: bool, claude_parts: list[Part]) -> Sequence[Part]:
    """Claude Code gets only the parts that were asked for. A plain removal takes out all of them."""
    if agent.name != agents.CLAUDE_CODE:
        return wiring.EVERY_PART
    if remove and not claude_parts:
        return wiring.EVERY_PART
    return claude_parts


def apply(core: Core, planned: SetupPlan) -> None:
    """Writes the agents' files."""
    for agent_plan in planned.agent_plans:
        wiring.apply(core.folder, agent_plan)


def settle_consent(
    core: Core, planned: SetupPlan, digests: bool | None, ask: Callable[[str], bool] | None = None
) -> None:
    """Records whether the transcripts of the plan's agents may go to the model.

    Where `digests` is None, each open question is put to `ask`, and without that it stays open. Removing an
    agent withdraws the consent.
    """
    settings = core.unchecked_settings
    route = endpoint_in(current_access(core).route)
    stored = list(settings.without_variables().digest_agents)
    agreements = list(stored)
    for agent_plan in planned.agent_plans:
        agent = agent_plan.agent
        if not _needs_consent(agent):
            continue
        if planned.removes or digests is False:
            agreements = [entry for entry in agreements if entry.partition("=")[0] != agent.name]
        elif not is_agreed(settings, agent.name, route):
            question = f"May {agent.label}'s transcripts, redacted, go to {route} for digests?"
            if digests or (ask and ask(question)):
                agreements.append(agreement(agent.name, route))

    if agreements != stored:
        core.reread_settings()  # they may have been changed while a question was waiting
        file = core.unchecked_settings.file
        file.write({**file.values, "digest_agents": agreements})
        core.reread_settings()


def _needs_consent(agent: Agent) -> bool:
    return agent.leaves_transcripts and agent.name != agents.CLAUDE_CODE


def describe(core: Core, planned: SetupPlan) -> list[AgentSetup]:
    """Returns what the plan means for each agent, whether or not it has been applied."""
    return [_describe_agent(core, agent_plan) for agent_plan in planned.agent_plans]


def _describe_agent(core: Core, agent_plan: wiring.Plan) -> AgentSetup:
    agent = agent_plan.agent
    route = endpoint_in(current_access(core).route)
    may_digest = is_agreed(core.unchecked_settings, agent.name, route)

    remarks = [
        f"{entry.path} has your own {_PART_NAMES[entry.part]} in that place, which stays"
        for entry in agent_plan.left_alone
    ]
    if not agent_plan.removes:
        if obstacle := agent.obstacle():
            remarks.append(obstacle)
        if _needs_consent(agent) and not may_digest:
            agree = f"`{core.command} setup {agent.name} --digests`"
            remarks.append(f"its sessions get drafts; {agree} lets them go to {route} for digests")
        if not agent_plan.entries:
            remarks.append("its hooks come with the plugin; --mcp and --statusline add those two")

    return AgentSetup(
        agent=agent.name,
        label=agent.label,
        parts=_changed_parts(agent_plan),
        changed=_changes_of(agent_plan),
        digests=may_digest and agent.leaves_transcripts,
        remarks=remarks,
    )


def _changed_parts(agent_plan: wiring.Plan) -> list[str]:
    changed_paths = {edit.path for edit in agent_plan.edits}
    ours = [entry for entry in agent_plan.entries if entry not in agent_plan.left_alone]
    parts = {entry.part for entry in ours if entry.path in changed_paths}
    return [_PART_NAMES[part] for part in sorted(parts)]


def _changes_of(agent_plan: wiring.Plan) -> list[FileChange]:
    return [FileChange(edit.path, _diff(edit)) for edit in agent_plan.edits]


def _diff(edit: wiring.Edit) -> str:
    lines = difflib.unified_diff(
        (edit.before or "").splitlines(),
        (edit.after or "").splitlines(),
        fromfile="/dev/null" if edit.before is None else edit.path,
        tofile="/dev/null" if edit.after is None else edit.path,
        n=_CONTEXT_LINES,
        lineterm="",
    )
    return "\n".join(lines)
