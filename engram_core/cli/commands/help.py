"""`engram help`."""

import click

from engram_core.cli import root


@click.command("help", short_help="List every command, or explain one.")
@click.argument("name", metavar="[COMMAND]", required=False, type=click.Choice(root.COMMANDS))
@click.pass_context
def command(context: click.Context, name: str | None) -> None:
    """List every command by what it is for. With a COMMAND, print its help."""
    if name:
        wanted = click.Context(root.load_command(name), info_name=name, parent=context.parent)
        click.echo(wanted.get_help())
        return
    formatter = context.make_formatter()
    for heading, names in root.SECTIONS.items():
        root.write_section(formatter, heading, names)
    root.write_spelling(context, formatter)
    click.echo(formatter.getvalue(), nl=False)
