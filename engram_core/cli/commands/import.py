"""`engram import`."""

from dataclasses import asdict
from pathlib import Path

import click

from engram_core.app.core import Core
from engram_core.app.importing import import_from
from engram_core.cli import options, output
from engram_core.cli.transfer_counts import in_words


@click.command("import", short_help="Read an export, or another tool's memories.")
# click does not check the file, as the use case words a refusal better.
@click.argument("source", metavar="FILE|FOLDER", type=click.Path(readable=False, path_type=Path))
@click.option("--global", "everywhere", is_flag=True, help="Markdown memories are for every project.")
@click.option("--project", metavar="PROJECT", help="Markdown memories are for this project.")
@options.ignored_all_projects
@options.json_option
@click.pass_obj
def command(core: Core, source: Path, everywhere: bool, project: str | None, as_json: bool) -> None:
    """Read an Engram export, Markdown memories such as Claude Code's own, or another tool's memories:
    claude-mem's or claude-engram's database, or the database, export or chunks of Engram (Go).

    It is safe to repeat, never writes to its source, and changes nothing if the source is damaged.
    Markdown goes to the project that Claude Code kept it for, or else to this folder's.
    """
    with output.progress("Importing") as progress:
        imported = import_from(core, source, everywhere, project, progress)
    for warning in imported.warnings:
        output.remark(warning)

    if as_json:
        counts = asdict(imported)
        del counts["warnings"]
        output.print_json(counts)
        return
    what = in_words(imported)
    if imported.known:
        output.say(f"Imported {what}; {imported.known:,} already known.")
    else:
        output.say(f"Imported {what}.")
