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


def can_ask() -> bool:
    """Returns whether a person is there to see a question and to answer it."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def answer_to(question: str) -> bool | None:
    """Asks on a terminal. Enter alone is a no, the end of input is no answer, and Ctrl-C ends the command."""
    while True:
        click.echo(f"{question} [y/N]: ", nl=False, err=True)
        line = sys.stdin.readline()
        if not line.endswith("\n"):
            click.echo(err=True)
            return None
        answer = line.strip().lower()
        if answer in ("y", "yes"):
            return True
        if answer in ("", "n", "no"):
            return False
