"""SHIM: for the old copy of the command in cli/resume.py. Delete the two together."""

from engram_core.app.core import Core
from engram_core.cli import status_bar
from engram_core.data_folder import users_folder


def for_stdin(folder: str | None) -> tuple[str, dict[str, object]]:
    status = status_bar.status_for_stdin(Core.open(users_folder()), folder)
    return status_bar.line_for(status), vars(status)
