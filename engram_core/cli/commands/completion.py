"""`engram completion`."""

import click
from click.shell_completion import get_completion_class


@click.command("completion", short_help="Print the script for shell completion.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print a script that completes commands, flags and ids. Add this to your shell's start-up file:

    \b
      bash, zsh:  eval "$(engram completion bash)"
      fish:       engram completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "engram", "_ENGRAM_COMPLETE").source())
