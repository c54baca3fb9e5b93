"""Reads an export line by line. `check` says whether the lines make sense together."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from engram_core import limits
from engram_core.errors import Invalid, TooLarge
from engram_core.model import export_lines as lines
from engram_core.transfer import strangers
from engram_core.transfer.refusal import refusal

_DECODER: msgspec.json.Decoder[lines.Line] = msgspec.json.Decoder(lines.Line)
_HEADER_BYTES = 200  # even a damaged header names the format within these
_OPENING_BYTES = 2**12  # by which another type of file is told
_NOT_UTF8 = "it is not UTF-8 text"


class NumberedLine(NamedTuple):
    number: int
    line: lines.Line


def is_export(path: Path) -> bool:
    """Returns whether the file starts as an export does."""
    try:
        next(read(path))
    except Invalid:
        return False
    return True


def read(path: Path) -> Iterator[NumberedLine]:
    """Yields every line that is not blank. Raises Invalid at the first that cannot be read."""
    number = 0
    is_first = True
    with path.open("rb") as file:
        while raw := file.readline(limits.EXPORT_LINE + 1):
            number += 1
            text = raw.removeprefix(codecs.BOM_UTF8).strip()
            if not text:
                continue
            try:
                if is_first:
                    _check_start(text, path)
                _check_length(raw)
                line = _decode(text)
                _check_header(line, is_first)
            except Invalid as error:
                raise refusal(path, number, error.cause, error.remedy) from None
            yield NumberedLine(number, line)
            is_first = False
    if is_first:
        raise refusal(path, 1, "the file is empty", "give a file that `engram export` wrote")


def _check_start(first_line: bytes, path: Path) -> None:
    """Refuses a file of another type, by what it seems to be. A damaged export is left to other checks."""
    guess = strangers.binary_guess(first_line)
    if not guess and _is_other_text(first_line):
        with path.open("rb") as file:
            guess = strangers.text_guess(file.read(_OPENING_BYTES).removeprefix(codecs.BOM_UTF8).lstrip())
    if guess:
        raise Invalid(
            f"this is not the start of an Engram export, and seems to be {guess.name}", guess.remedy
        )


def _is_other_text(first_line: bytes) -> bool:
    if lines.FORMAT.encode() in first_line[:_HEADER_BYTES] and b'"header"' in first_line[:_HEADER_BYTES]:
        return False
    try:
        _decode(first_line)
    except Invalid as error:
        return error.cause != _NOT_UTF8
    return False


def _check_length(raw: bytes) -> None:
    if len(raw) > limits.EXPORT_LINE:
        raise TooLarge(f"it is over the limit of {limits.EXPORT_LINE // 2**20} MiB")


def _decode(text: bytes) -> lines.Line:
    if b"\0" in text[:4]:  # UTF-16 or UTF-32, which may pass for UTF-8
        raise _not_utf8()
    try:
        return _DECODER.decode(text.decode())
    except UnicodeError:
        raise _not_utf8() from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise Invalid(f"it is not one whole JSON record of an export ({error})") from None


def _not_utf8() -> Invalid:
    return Invalid(_NOT_UTF8, "save it as UTF-8")


def _check_header(line: lines.Line, is_first: bool) -> None:
    is_our_header = isinstance(line, lines.Header) and line.format == lines.FORMAT
    if is_first and not is_our_header:
        raise Invalid("the header of an Engram export is missing", "give the whole file")
    if not isinstance(line, lines.Header):
        return
    if not lines.FIRST_VERSION <= line.version <= lines.VERSION:
        cause = f"it is in version {line.version} of the format, and this Engram reads up to {lines.VERSION}"
        raise Invalid(cause, "update Engram")
    if is_first and line.version != lines.FIRST_VERSION:
        cause = f"it starts in version {line.version} of the format, and not in {lines.FIRST_VERSION}"
        raise Invalid(cause, "give the whole file, or update Engram")
