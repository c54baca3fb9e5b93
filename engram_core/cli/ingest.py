"""SHIM: for the commands that have yet to move to cli/commands."""

from engram_core.app import semantic
from engram_core.app.capture import require_on
from engram_core.app.core import Core
from engram_core.app.old_core import core_of
from engram_core.cli import output
from engram_core.data_folder import users_folder
from engram_core.store.connection import Connection


def open_for_work() -> Connection:
    core = Core.open(users_folder())
    require_on(core)
    return core.db


def embed_all(db: Connection) -> None:
    with output.progress("Embedding") as progress:
        warning = semantic.embed_all(core_of(db), progress)
    if warning:
        output.remark(warning)
