"""Checks Claude Code: that it runs the plugin's hooks, and that it is new enough."""

import os
from pathlib import Path

from engram_core.agents.claude_code import config, version
from engram_core.app.checks.check import Check
from engram_core.llm import login
from engram_core.settings import Settings

_SILENT_FOR = 3 * 86400  # transcripts this much newer than the last hook mean that hooks do not run


def check_plugin(last_hook: float, has_other_agents: bool, thorough: bool) -> Check:
    """`last_hook` is when Claude Code last ran one, or 0. `thorough` also looks through its history."""
    if config.are_hooks_disabled():
        return Check("plugin", "failed", f"disableAllHooks is set in {config.settings_path()}; remove it")
    if not config.is_plugin_installed():
        return _check_missing_plugin(last_hook, has_other_agents)
    if not config.is_plugin_enabled():
        return Check("plugin", "failed", f"the plugin is disabled; run `/plugin enable {config.PLUGIN_ID}`")
    if not last_hook:
        return Check("plugin", "ok", "installed; no session has started since")
    if thorough and _last_transcript_written() > last_hook + _SILENT_FOR:
        detail = "Claude Code has run for days with no hook of ours; look at /hooks and /plugin there"
        return Check("plugin", "warning", detail)
    return Check("plugin", "ok", "installed")


def _check_missing_plugin(last_hook: float, has_other_agents: bool) -> Check:
    if last_hook:  # as with --plugin-dir
        return Check("plugin", "ok", "not installed in this config folder, but its hooks have run")
    if has_other_agents and not config.find_client():
        return Check("plugin", "ok", "not needed, as there is no Claude Code here")
    detail = (
        "the plugin is not installed, so Claude Code is not captured; in Claude Code,"
        f" run `/plugin marketplace add URL` and `/plugin install {config.PLUGIN_ID}`"
    )
    return Check("plugin", "warning", detail)


def _last_transcript_written() -> float:
    transcripts = Path(config.history_dir()).glob("*/*.jsonl")
    return max((transcript.stat().st_mtime for transcript in transcripts), default=0)


def check_version(settings: Settings, last_claude_path: str) -> list[Check]:
    """Returns no check if there is no client, or it does not tell its version."""
    client = config.find_client(settings.claude_path, last_claude_path)
    if not client:
        return []
    installed = version.version_of(client, login.without_session(os.environ))
    if not installed:
        return []
    name = f"Claude Code {version.spelled(installed)}"
    remedy = f"run `claude update` to get {version.spelled(version.ADVISED)} or later"
    if installed < version.OLDEST:
        return [Check("claude", "failed", f"{name} is too old; {remedy}")]
    if installed < version.ADVISED:
        return [Check("claude", "warning", f"{name} is too old to tell terminals apart; {remedy}")]
    return [Check("claude", "ok", name)]
