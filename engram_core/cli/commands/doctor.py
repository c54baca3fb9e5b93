"""`engram doctor`."""

from collections.abc import Mapping
from dataclasses import asdict

import click

from engram_core.app.bug_report import BugReport, bug_report
from engram_core.app.checks.check import Check
from engram_core.app.checks.examination import examine
from engram_core.app.core import Core
from engram_core.app.friction import Friction, recent_friction
from engram_core.app.repair import Repair, repair
from engram_core.cli import output
from engram_core.cli.options import json_option, place_or_all, scope_options

_MARKS = {"ok": "ok", "warning": "warn", "failed": "FAIL"}
_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}


@click.command("doctor", short_help="Check the install, and explain recent friction.")
@click.option("--fix", is_flag=True, help="First restore a damaged database, and rebuild what is derived.")
@click.option(
    "--restore-unsure",
    is_flag=True,
    help="As --fix, and also fill the gaps that it leaves because of an edited, forgotten memory.",
)
@click.option(
    "--report", "for_a_bug", is_flag=True, help="Print a redacted summary for a bug report instead."
)
@scope_options
@json_option
@click.pass_obj
def command(
    core: Core,
    fix: bool,
    restore_unsure: bool,
    for_a_bug: bool,
    project: str | None,
    all_projects: bool,
    as_json: bool,
) -> None:
    """Check the install, then report this project's friction of the last 14 days. Calls no model.

    Each finding names its remedy. Exits 1 when something is broken; warnings and friction exit 0.
    """
    repaired = repair(core, restore_unsure) if fix or restore_unsure else Repair(steps=[])
    if not as_json and not for_a_bug:
        for line in _repair_lines(repaired):
            output.say(line)

    examination = examine(core, project or ".", thorough=True)
    if for_a_bug:
        _print_bug_report(bug_report(core, examination), as_json)
        return

    friction = []
    if examination.has_store:
        friction = recent_friction(core, place_or_all(core, project, all_projects))
    is_healthy = examination.is_healthy and not repaired.failure
    if as_json:
        checks = [_check_as_json(check) for check in examination.checks]
        fixed = _repair_lines(repaired)
        output.print_json({"healthy": is_healthy, "checks": checks, "friction": friction, "fixed": fixed})
    else:
        _print_checks(examination.checks)
        _print_friction(friction, name_projects=all_projects)
    if not is_healthy:
        click.get_current_context().exit(1)


def _repair_lines(repaired: Repair) -> list[str]:
    if repaired.failure:
        return [*repaired.steps, f"Not fixed: {repaired.failure}"]
    return repaired.steps


def _check_as_json(check: Check) -> dict[str, object]:
    return {**asdict(check), "ok": not check.has_failed}


def _print_checks(checks: list[Check]) -> None:
    for check in checks:
        label = f"{_MARKS[check.level]:<5}{check.name:<12}"
        output.say(check.detail, _STYLES[check.level], label)


def _print_friction(found: list[Friction], name_projects: bool) -> None:
    if not found:
        output.say()
        output.say("No friction signal was seen twice in the last 14 days.")
    for friction in found:
        where = f" in {friction.project}" if name_projects else ""
        output.say()
        meaning = friction.meaning + (", far more often than usual" if friction.stands_out else "")
        output.say(meaning, "bold yellow", f"{friction.signal}({friction.count}x){where}: ")
        for example in friction.evidence:
            output.say(f"{example.text} (session {example.session[:8]})", "dim", "  - ")
        output.say(friction.suggestion, "green", "  Try: ")
        if friction.page:
            output.say(friction.page, "dim", "  See: ")


def _print_bug_report(report: BugReport, as_json: bool) -> None:
    if as_json:
        output.print_json(report)
        return
    lines = [
        f"Engram {report.version} on {report.system}",
        f"settings: {_as_pairs(report.settings)}",
        f"counts: {_as_pairs(report.counts)}",
        f"backups: {', '.join(report.backups) or 'none'}",
    ]
    lines += [f"{check.level} {check.name}: {check.detail}" for check in report.checks]
    lines += ["log:", *report.log]
    output.paragraph("\n".join(lines))


def _as_pairs(values: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items()) or "none"
