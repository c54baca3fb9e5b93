"""Asks the user a question, on stderr."""

import sys

import click

_LONGEST_ANSWER = 100


def agrees(question: str) -> bool:
    """Returns whether the answer is yes. No answer at all, as in a script, is a no."""
    if not sys.stdin.isatty():  # a pipe is asked once, as it may be endless
        click.echo(f"{question} [y/N]: ", err=True)
        return sys.stdin.readline(_LONGEST_ANSWER).strip().lower() in ("y", "yes")
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        click.echo(err=True)
        return False
