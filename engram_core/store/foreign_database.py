"""Opens another tool's SQLite database, without touching it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from engram_core import limits
from engram_core.errors import Invalid, TooLarge

_SQLITE_SIGNATURE = b"SQLite format 3\0"


class ForeignDatabase:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.connection = connection
        self.path = path  # of the original
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        self.tables = {name for (name,) in names}

    def columns(self, table: str) -> set[str]:
        """Returns none for a table that is not there."""
        return {
            name for (name,) in self.connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
        }

    def rows(self, table: str) -> list[dict[str, Any]]:
        """Returns whatever columns this version of the tool has. The table's name comes from the code."""
        if table not in self.tables:
            return []
        return [dict(row) for row in self.connection.execute(f"SELECT * FROM {table}")]


def is_database(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(len(_SQLITE_SIGNATURE)) == _SQLITE_SIGNATURE


@contextmanager
def copy_of(path: Path) -> Iterator[ForeignDatabase]:
    """Gives a copy to a block. Raises Invalid if it turns out to be damaged."""
    wal = Path(f"{path.resolve()}-wal")
    for file in (path, wal):
        if file.exists() and (not file.is_file() or file.stat().st_size > limits.FOREIGN_DATABASE):
            cause = f"{file} is over the limit of {limits.FOREIGN_DATABASE // 2**30} GiB"
            raise TooLarge(cause, "give a smaller copy")

    # Even opening the original to read could leave files beside it, or miss what is in its WAL.
    with tempfile.TemporaryDirectory() as folder:
        copy = f"{folder}/copy"
        shutil.copyfile(path, copy)
        with suppress(FileNotFoundError):
            shutil.copyfile(wal, f"{copy}-wal")
        try:
            with closing(sqlite3.connect(copy)) as connection:
                connection.row_factory = sqlite3.Row
                verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
                if verdict != "ok":
                    raise sqlite3.DatabaseError(verdict)
                yield ForeignDatabase(connection, path)
        except sqlite3.Error as error:
            raise Invalid(f"{path} is damaged ({error})", "give a good copy") from None
