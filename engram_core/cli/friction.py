"""The friction part of `doctor`."""

import time
from typing import Any

from engram_core import settings
from engram_core.cli import output
from engram_core.cli.patterns import describe_evidence
from engram_core.data_folder import users_folder
from engram_core.patterns import advice
from engram_core.store import pages, projects
from engram_core.store.connection import Connection
from engram_core.wiki.site import page_id


def report(db: Connection, project: str | None) -> list[dict[str, Any]]:
    """For one project, or for all."""
    names, root = projects.names(db), users_folder().wiki_root(settings.load_leniently().wiki_dir)
    placed, described = pages.under(db, root), []
    for each in (each for each in projects.last_active(db) if project in (None, each)):
        for finding in advice.findings(db, each, time.time()):
            page = placed.get(page_id(finding.error)) if finding.error else None
            described.append(
                {
                    **{name: getattr(finding, name) for name in ("signal", "count", "meaning", "suggestion")},
                    "project": names[each],
                    "evidence": list(map(describe_evidence, finding.evidence)),
                    "page": page and f"{root}/{page.path}",
                }
            )
    return described


def print_report(signals: list[dict[str, Any]], name_projects: bool) -> None:
    if not signals:
        output.say()
        output.say("No friction signal was seen twice in the last 14 days.")
    for signal in signals:
        where = f" in {signal['project']}" if name_projects else ""
        output.say()
        output.say(signal["meaning"], "bold yellow", f"{signal['signal']}({signal['count']}x){where}: ")
        for evidence in signal["evidence"]:
            output.say(f"{evidence['text']} (session {evidence['session'][:8]})", "dim", "  - ")
        output.say(signal["suggestion"], "green", "  Try: ")
        if signal["page"]:
            output.say(signal["page"], "dim", "  See: ")
