"""What can be wrong with an install. `doctor` shows every check, and `status` those that fail."""

import errno
import os
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from engram_core import paths, project, settings
from engram_core.agents import CLAUDE_CODE
from engram_core.agents.claude_code import config, version
from engram_core.app import health
from engram_core.app.agent_survey import survey
from engram_core.app.core import Core
from engram_core.app.digest_job import destination_for
from engram_core.app.old_core import core_of
from engram_core.app.wiki import update_quietly
from engram_core.app.work import current_route
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.llm import call, login
from engram_core.redaction.redactor import compile_patterns
from engram_core.store import backups, database, opening, pages, sessions, step_log
from engram_core.store.connection import Connection, DatabaseError
from engram_core.system.notices import Notices
from engram_core.text.strings import counted

Level = Literal["ok", "warning", "failed"]
_LEAST_FREE = 2**18
_SILENT_FOR = 3 * 86400  # transcripts this much newer than the last hook mean that hooks do not run


@dataclass(frozen=True)
class Check:
    name: str
    level: Level
    detail: str  # with the remedy, unless it is ok


@dataclass(frozen=True)
class Examination:
    db: Connection | None
    settings: settings.Settings
    route: str
    payer: str
    checks: list[Check]
    agents: list[dict[str, Any]]


def examine(folder: str, thorough: bool) -> Examination:
    """`thorough` also reads the whole database and looks through Claude Code's history."""
    chosen = settings.load_leniently()
    db, store = _open_store(thorough)
    route = current_route(chosen)
    payer, model = _model(db, chosen, route)
    python = f"{sys.version.split()[0]} with SQLite {sqlite3.sqlite_version}"
    surveyed = survey(db, chosen, route)
    others = [each for each in surveyed if each["agent"] != CLAUDE_CODE and each["wired"]]
    checks = [
        Check("python", "ok", python),
        _settings(chosen),
        store,
        _plugin(db, thorough, bool(others)),
        model,
    ]
    checks += [Check(each["agent"], "warning", each["problem"]) for each in surveyed if each["problem"]]
    checks += [Check(each["agent"], "ok", ", ".join(each["parts"])) for each in others if not each["problem"]]
    checks += _client(db, chosen) if thorough else []
    if db and (warning := health.format_warning(core_of(db))):
        checks.append(Check("transcripts", "warning", warning))
    if db and not chosen.problem:
        if thorough and not chosen.off:  # so that friction and unreadable pages are reported as they are now
            with suppress(DatabaseError, OSError):  # a full disk must not cost the findings
                update_quietly(core_of(db), also_open=True)
        checks += _queue(db, route)
        checks += _wiki(db, users_folder().wiki_root(chosen.wiki_dir))
    checks += _left_by_the_worker()
    if warning := health.mount_warning(Core.open(users_folder())):
        checks.append(Check("mount", "warning", warning))
    if marker := project.unusable_marker(folder):
        remedy = 'write {"project_id": "NAME"} in it, as UTF-8'
        checks.append(Check("project", "warning", f"{marker} is ignored, as it names no project; {remedy}"))
    return Examination(db, chosen, route, payer, checks, surveyed)


def _settings(chosen: settings.Settings) -> Check:
    try:
        compile_patterns(settings.load().redact_patterns)
    except EngramError as error:
        return Check("settings", "failed", str(error))
    if unknown := sorted(settings.read_file().keys() - set(settings.KEYS)):
        return Check("settings", "warning", f"no such setting: {', '.join(unknown)}; correct or remove it")
    if chosen.off:
        return Check(
            "settings", "warning", f"Engram is off; `{users_folder().command()} config set off false`"
        )
    path = users_folder().file(paths.SETTINGS)
    return Check("settings", "ok", path if os.path.exists(path) else "the defaults")


def _open_store(thorough: bool) -> tuple[Connection | None, Check]:
    path = users_folder().file(paths.DATABASE)
    try:
        db = database.connect(users_folder())
        if not (os.access(path, os.W_OK) and os.access(users_folder().path, os.W_OK)):
            raise opening.explain(users_folder(), PermissionError("read-only"))
        if shutil.disk_usage(users_folder().path).free < _LEAST_FREE:
            raise opening.explain(users_folder(), OSError(errno.ENOSPC, ""))
        if thorough:
            backups.check_integrity(db)
    except EngramError as error:
        return None, Check("database", "failed", str(error))
    if thorough and (lost := len(step_log.damaged(db))):
        what = f"{counted(lost, 'run')} of tool calls cannot be read, so counts and patterns lack them"
        return db, Check(
            "database", "warning", f"{what}; `{users_folder().command()} doctor --fix` drops what is left"
        )
    return db, Check("database", "ok", path)


def _plugin(db: Connection | None, thorough: bool, has_other_agents: bool) -> Check:
    last_hook = sessions.last_seen(db, CLAUDE_CODE) if db else 0
    if config.are_hooks_disabled():
        return Check("plugin", "failed", f"disableAllHooks is set in {config.settings_path()}; remove it")
    if not config.is_plugin_installed():
        if last_hook:  # as with --plugin-dir
            return Check("plugin", "ok", "not installed in this config folder, but its hooks have run")
        if has_other_agents and not config.find_client():
            return Check("plugin", "ok", "not needed, as there is no Claude Code here")
        remedy = f"in Claude Code, run `/plugin marketplace add URL` and `/plugin install {config.PLUGIN_ID}`"
        return Check(
            "plugin", "warning", f"the plugin is not installed, so Claude Code is not captured; {remedy}"
        )
    if not config.is_plugin_enabled():
        return Check("plugin", "failed", f"the plugin is disabled; run `/plugin enable {config.PLUGIN_ID}`")
    if thorough and last_hook:
        written = (path.stat().st_mtime for path in Path(config.history_dir()).glob("*/*.jsonl"))
        if max(written, default=0) > last_hook + _SILENT_FOR:
            detail = "Claude Code has run for days with no hook of ours; look at /hooks and /plugin there"
            return Check("plugin", "warning", detail)
    return Check("plugin", "ok", "installed" + ("" if last_hook else "; no session has started since"))


def _model(db: Connection | None, chosen: settings.Settings, route: str) -> tuple[str, Check]:
    if chosen.skip_llm or chosen.off or not chosen.daily_calls:
        return "", Check("model", "ok", "no calls are made")
    destination, env = destination_for(chosen, sessions.last_client(db) if db else ""), config.effective_env()
    if obstacle := call.obstacle(destination, env, users_folder().command()):
        return "", Check("model", "failed", obstacle)
    if chosen.backend == "claude":
        payer = login.payer(destination.client, env)[0]
    else:
        payer = login.openai_payer(destination.base_url) if chosen.backend == "openai" else login.KEY_PAYS
    if payer == login.NOBODY:
        return "", Check("model", "failed", "Claude Code is logged out; run /login in Claude Code")
    return payer, Check("model", "ok", f"{chosen.model} through {route}" + (payer and f", paid by {payer}"))


def _client(db: Connection | None, chosen: settings.Settings) -> list[Check]:
    client = config.find_client(chosen.claude_path, sessions.last_client(db) if db else "")
    if not (found := client and version.version_of(client, login.without_session(os.environ))):
        return []
    name = f"Claude Code {version.spelled(found)}"
    remedy = f"run `claude update` to get {version.spelled(version.ADVISED)} or later"
    if found < version.OLDEST:
        return [Check("claude", "failed", f"{name} is too old; {remedy}")]
    if found < version.ADVISED:
        return [Check("claude", "warning", f"{name} is too old to tell terminals apart; {remedy}")]
    return [Check("claude", "ok", name)]


def _queue(db: Connection, route: str) -> Iterator[Check]:
    problems = health.queue_problems(core_of(db))
    for key, problem in problems.items():
        yield Check("queue", "warning" if key in ("cap", "consent") else "failed", problem)
    for waiting in health.waiting_elsewhere(core_of(db), route):
        yield Check("queue", "warning", waiting)
    if not problems:
        yield Check("queue", "ok", "no failed digests")


def _wiki(db: Connection, root: str) -> list[Check]:
    if failure := Notices(users_folder()).standing().get("wiki"):
        return [Check("wiki", "failed", failure)]
    return [Check("wiki", "warning", problem) for problem in pages.problems(db, root)] or [
        Check("wiki", "ok", root)
    ]


def _left_by_the_worker() -> list[Check]:
    """The other notices are checked afresh above."""
    standing = Notices(users_folder()).standing()
    levels: dict[str, Level] = {
        "environment": "failed",
        "worker": "failed",
        "capture": "failed",
        "semantic": "warning",
        "sync": "warning",
        "sync-files": "warning",
        "backup": "warning",
        "restored": "warning",
    }
    return [Check(key, level, standing[key]) for key, level in levels.items() if key in standing]
