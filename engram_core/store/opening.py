"""Opens the database outside a hook, and explains why it cannot be used. `search --json` imports this."""

import errno
import os

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.errors import Unavailable
from engram_core.store.connection import SCHEMA_VERSION, Connection, DatabaseError

LOCK_TIMEOUT_MS = 30_000


def connect(folder: DataFolder, wants_copy: bool = False) -> Connection:
    """Returns a connection to a database of the current format, which it makes or migrates if need be.

    Where the store cannot be written, the connection only reads. `wants_copy` then makes it a private copy.
    """
    db = None
    try:
        if is_read_only(folder):
            from engram_core.store import read_only

            return read_only.private_copy(folder) if wants_copy else read_only.connect(folder)
        _make_owner_only(folder)
        db = Connection(folder, timeout=LOCK_TIMEOUT_MS / 1000)
        db.execute("PRAGMA secure_delete = ON")  # no text may linger in free pages, not even a migration's
        if db.format_version() != SCHEMA_VERSION:
            from engram_core.store.upgrade import upgrade  # sqlite-utils is slow to import

            upgrade(db)
        db.execute("SELECT 1 FROM meta LIMIT 0")  # reads the schema, which may be damaged
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA cache_size = -32000")  # in KiB, so that a long history's indexes stay in memory
    except (OSError, DatabaseError, UnicodeDecodeError) as error:
        if db:
            db.close()  # so that Windows lets a damaged file be replaced
        raise explain(folder, error) from error
    return db


def is_read_only(folder: DataFolder) -> bool:
    """Returns whether there is a store, and this process may not write it."""
    database = folder.file(paths.DATABASE)
    return os.path.isfile(database) and not (os.access(database, os.W_OK) and os.access(folder.path, os.W_OK))


def read_only_refusal(folder: DataFolder) -> Unavailable:
    cause = f"{folder.path} is read-only here, so nothing was changed"
    if os.environ.get("CLAUDECODE"):
        remedy = (
            "in Claude Code's sandbox, the user can type /engram:remember TEXT, /engram:forget --erase ID or"
            " /engram:ingest --all, or run this in a terminal of their own. If those fail too, make it a"
            " writable folder"
        )
    else:
        remedy = "run this outside any sandbox, make it a writable folder, or set ENGRAM_HOME to one"
    return Unavailable(cause, remedy)


def is_refused_write(folder: DataFolder, error: Exception) -> bool:
    """Returns whether the error comes of a data folder that cannot be written."""
    if getattr(error, "sqlite_errorname", "").startswith("SQLITE_READONLY"):
        return True
    if not isinstance(error, OSError) or not str(error.filename).startswith(folder.path):
        return False
    return error.errno == errno.EROFS or (isinstance(error, PermissionError) and is_read_only(folder))


def _make_owner_only(folder: DataFolder) -> None:
    paths.make_folder(folder.path)
    mode = os.stat(folder.path).st_mode
    if mode & 0o077:
        os.chmod(folder.path, mode & 0o700)
    database = folder.file(paths.DATABASE)
    if not os.path.exists(database):
        os.close(os.open(database, os.O_CREAT | os.O_RDWR, 0o600))


def explain(folder: DataFolder, error: Exception) -> Unavailable:
    """Returns the cause and the remedy for a failure of the database or its folder."""
    path = folder.file(paths.DATABASE)
    code = getattr(error, "sqlite_errorname", "")
    if is_damage(error):
        cause = str(error).partition(" with text")[0]  # what follows is stored text
        return Unavailable(f"{path} is damaged ({cause})", "`engram doctor --fix` restores the last backup")
    if "no such module" in str(error) or "json_" in str(error):
        return Unavailable(f"this Python's SQLite lacks FTS5 or JSON ({error})", "use another Python")
    if code == "SQLITE_FULL" or is_lack_of_room(error):
        return Unavailable(f"the disk that holds {folder.path} is full", "free some space")
    if is_refused_write(folder, error):
        return read_only_refusal(folder)
    if code.startswith("SQLITE_BUSY"):
        return Unavailable(f"{path} is locked by another program", "close that program and try again")
    return Unavailable(
        f"cannot use {folder.path} ({error})", "check that it is a writable folder with free space"
    )


def is_lack_of_room(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_damage(error: BaseException | None) -> bool:
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        return True
    if str(error).startswith(("unsupported file format", "Could not decode to UTF-8")):
        return True
    return isinstance(error, UnicodeDecodeError)
