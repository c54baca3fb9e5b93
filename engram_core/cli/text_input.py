"""Prose as an argument, or from stdin."""

import re
import sys
from collections.abc import Sequence

import click

_FLAG = re.compile(r"--?|--?[a-zA-Z][\w-]*(?:=.*)?")


class TextCommand(click.Command):
    """A command that takes prose, so that "--force is banned" and "->" are text and not flags."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = {flag for parameter in self.get_params(ctx) for flag in parameter.opts}
        # A leading space keeps click from reading it as a flag, and `text_from` strips it.
        protected = [
            f" {argument}" if _is_text_with_a_dash(argument, flags) else argument for argument in args
        ]
        try:
            return super().parse_args(ctx, protected)
        except click.NoSuchOption as error:
            message = f"{error.format_message()} If it is text, put -- before it."
            raise click.UsageError(message, ctx) from None


def _is_text_with_a_dash(argument: str, flags: set[str]) -> bool:
    if not argument.startswith("-") or _FLAG.fullmatch(argument):
        return False
    return argument.partition("=")[0] not in flags


def text_from(words: Sequence[str], most: int) -> str:
    """Returns the words as one text. A lone - reads stdin, up to just past the limit.

    Call it before any use case, so that a slow stdin holds no lock.
    """
    if list(words) == ["-"]:
        return sys.stdin.read(most + 2).removeprefix("\ufeff")
    return " ".join(words).strip()
