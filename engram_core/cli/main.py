"""The command's entry point, and the one place where errors become a line and an exit code."""

import io
import os
import sys
from typing import NoReturn

import click

from engram_core import __version__, paths
from engram_core.cli import configure, control, demo, health, memories, patterns, review, work
from engram_core.errors import EngramError
from engram_core.store import database
from engram_core.text import one_line


@click.group(context_settings={"help_option_names": ["-h", "--help"]}, invoke_without_command=True)
@click.version_option(__version__, message="engram %(version)s")
@click.pass_context
def engram(context: click.Context) -> None:
    """Memory for Claude Code: the next session knows where you left off.

    Engram works by itself once the plugin is installed. These commands show what it knows and let you
    change that. They act on the current folder's project unless their help says otherwise.

    New here? Try `engram demo`, then `engram status`.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


for command in (
    demo.demo,
    work.ingest,
    work.digest,
    review.brief,
    review.sessions,
    memories.list_memories,
    memories.forget,
    patterns.patterns,
    patterns.reflect,
    patterns.watch,
    health.status,
    health.doctor,
    health.log,
    control.exclude,
    control.include,
    control.uninstall,
    configure.config,
):
    engram.add_command(command)


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # a folder must have the name that the hooks know it by
        os.execv(sys.executable, [*paths.python_command(sys.executable, __name__), *sys.argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.umask(0o077)
    try:
        sys.exit(engram.main(prog_name="engram", standalone_mode=False))
    except click.UsageError as error:
        command_path = error.ctx.command_path if error.ctx else "engram"
        _refuse(f"{error.format_message()} See `{command_path} --help`.", 2)
    except click.Abort:
        sys.exit(130)
    except EngramError as error:
        _refuse(str(error))
    except database.DatabaseError as error:
        _refuse(database.explain(error))
    except OSError as error:
        _refuse(f"{error}; check that the path exists and is yours, and that the disk has space")


def _refuse(message: str, code: int = 1) -> NoReturn:
    click.echo(f"engram: {one_line(message)}", err=True)
    sys.exit(code)
