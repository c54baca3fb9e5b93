"""`engram stats`."""

import click

from engram_core.app import projects
from engram_core.app.core import Core
from engram_core.cli import output
from engram_core.cli.options import json_option, place_or_all, scope_options


@click.command("stats", short_help="Count what is stored.")
@scope_options
@json_option
@click.pass_obj
def command(core: Core, project: str | None, all_projects: bool, as_json: bool) -> None:
    """Count this project's memories (with the global ones), sessions, patterns and model calls."""
    totals = projects.stats(core, place_or_all(core, project, all_projects))
    if as_json:
        output.print_json(totals)
        return
    history = {state: count for state, count in totals.states.items() if state != "active"}
    tokens = f"{totals.input_tokens:,} tokens in, {totals.output_tokens:,} out"
    output.fields(
        [
            ("memories", f"{totals.memories:,} active, {totals.pinned:,} pinned"),
            ("by kind", _listed(totals.kinds)),
            ("by origin", _listed(totals.origins)),
            ("history", _listed(history)),
            ("sessions", f"{totals.sessions:,}"),
            ("prompts", f"{totals.prompts:,}"),
            ("handoffs", f"{totals.handoffs:,}"),
            ("open threads", f"{totals.threads:,}"),
            ("requests", f"{totals.requests:,}"),
            ("patterns", f"{totals.patterns:,}"),
            ("kept turns", f"{totals.kept_turns:,}"),
            ("model calls", f"{totals.calls:,}; {tokens}"),
            ("database", f"{totals.database_bytes / 1e6:.1f} MB, for all projects"),
        ]
    )


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
