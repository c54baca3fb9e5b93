"""The log file. It holds ids, counts and errors, never conversation."""

import logging
from logging.handlers import RotatingFileHandler

from engram_core import paths
from engram_core.redaction import Redactor

log = logging.getLogger("engram")


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return Redactor()(super().format(record))


def start_logging() -> None:
    if log.handlers:
        return
    handler = RotatingFileHandler(
        paths.data(paths.LOG),
        maxBytes=1_000_000,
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
