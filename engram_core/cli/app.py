"""All the commands, and the one place where errors become a line and an exit code."""

import sys
from importlib import import_module
from typing import NoReturn

import click
from click.shell_completion import get_completion_class

from engram_core import __version__
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.store import database
from engram_core.store.connection import DatabaseError
from engram_core.text.strings import one_line

# Each command with its module, which is imported only when the command is wanted.
_SECTIONS = {
    "Look": "recall.search recall.show recall.timeline memories.list review.brief review.sessions"
    " resume.handoffs resume.review patterns.patterns patterns.reflect projects.stats serve.ui",
    "Change": "memories.add memories.edit memories.pin memories.unpin memories.supersede memories.undo"
    " memories.forget resume.handoff projects.projects",
    "Bring in and take out": "ingest.ingest digest.digest transfer.import transfer.export watch.watch"
    " serve.mcp",
    "Other machines and people": "sync.sync note.note team.team team.share conflicts.conflicts",
    "Set up and check": "demo.demo setup.setup health.status health.doctor health.log resume.statusline"
    " configure.config control.exclude control.include app.completion control.uninstall",
}
_MODULES = {name: module for s in _SECTIONS.values() for module, name in (c.split(".") for c in s.split())}


class _Sections(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name in [cmd_name] if cmd_name in _MODULES else _MODULES:  # all, for click to suggest one
            members = vars(import_module(f"engram_core.cli.{_MODULES[name]}")).values()
            self.add_command(next(m for m in members if isinstance(m, click.Command) and m.name == name))
        return super().get_command(ctx, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, listed in _SECTIONS.items():
            commands = filter(
                None, (self.get_command(ctx, each.partition(".")[2]) for each in listed.split())
            )
            with formatter.section(heading):
                formatter.write_dl([(each.name or "", each.get_short_help_str(80)) for each in commands])


@click.group(
    cls=_Sections, context_settings={"help_option_names": ["-h", "--help"]}, invoke_without_command=True
)
@click.version_option(__version__, message="engram %(version)s")
@click.pass_context
def engram(context: click.Context) -> None:
    """Memory for Claude Code and other coding agents: the next session knows where you left off.

    Engram works by itself once the plugin is installed, and `engram setup` adds other agents. These commands
    show what it knows and let you change that. They act on the current folder's project unless their help
    says otherwise.

    New here? Try `engram demo`, then `engram status`.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@click.command(short_help="Print the script for shell completion.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a script that completes commands, flags and ids. Add this to your shell's start-up file:

    \b
      bash, zsh:  eval "$(engram completion bash)"
      fish:       engram completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(engram, {}, "engram", "_ENGRAM_COMPLETE").source())


def run() -> None:
    try:
        sys.exit(engram.main(prog_name="engram", standalone_mode=False))
    except click.UsageError as error:
        command_path = error.ctx.command_path if error.ctx else "engram"
        _refuse(f"{error.format_message()} See `{command_path} --help`.", 2)
    except click.Abort:
        sys.exit(130)
    except EngramError as error:
        _refuse(str(error))
    except DatabaseError as error:
        _refuse(database.explain(users_folder(), error))
    except OSError as error:
        _refuse(f"{error}; check that the path exists and is yours, and that the disk has space")


def _refuse(message: str, code: int = 1) -> NoReturn:
    click.echo(f"engram: {one_line(message)}", err=True)
    sys.exit(code)
