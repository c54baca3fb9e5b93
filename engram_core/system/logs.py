"""The log file. It holds ids, counts and errors, never conversation."""

import logging
from logging.handlers import RotatingFileHandler

from engram_core import limits, paths
from engram_core.redaction.redactor import Redactor
from engram_core.text.strings import clip_middle

_LONGEST_ENTRY = 8000

log = logging.getLogger("engram")
log.addHandler(_SILENCE := logging.NullHandler())  # or Python would print to the terminal


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return clip_middle(Redactor()(super().format(record)), _LONGEST_ENTRY)


def start_logging() -> None:
    if log.handlers != [_SILENCE]:
        return
    handler = RotatingFileHandler(
        paths.data(paths.LOG),
        maxBytes=limits.LOG,
        backupCount=1,
        encoding="utf-8",
        errors="replace",
        delay=True,
    )
    handler.setFormatter(_RedactingFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.raiseExceptions = False  # a full disk must not fill the terminal as well
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False


def last_lines(count: int) -> list[str]:
    path = paths.data(paths.LOG)
    return [line for file in (f"{path}.1", path) for line in paths.read_text(file).splitlines()][-count:]
