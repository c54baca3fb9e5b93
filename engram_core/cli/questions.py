"""Asks the user a question, on stderr."""

import click


def agrees(question: str) -> bool:
    """Returns whether the answer is yes. No answer at all, as in a script, is a no."""
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        click.echo(err=True)
        return False
