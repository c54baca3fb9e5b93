"""Reads and writes an agent's own configuration files, keeping their links and permissions."""

import os
import shutil
from pathlib import Path

from engram_core import limits, paths
from engram_core.errors import TooLarge, Unavailable

_MIB = 2**20


def read(path: str) -> str | None:
    """Returns the file's exact text, or None if there is no such file."""
    try:
        if os.path.getsize(path) > limits.AGENT_CONFIG:
            raise TooLarge(f"{path} is over the limit of {limits.AGENT_CONFIG // _MIB} MiB", "shorten it")
        return paths.read_bytes(path, limits.AGENT_CONFIG).decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise Unavailable(f"{path} is not UTF-8, so it was left as it is", "save it as UTF-8") from None
    except OSError as error:
        raise Unavailable(f"{path} cannot be read ({error.strerror})", "correct that and try again") from None


def mentions_engram(path: str) -> bool:
    """Never raises, so that a broken file with nothing of Engram's in it can be passed over."""
    return "engram" in paths.read_text(path)


def missing_paths(path: str) -> list[str]:
    """Returns what writing the file would create: the file, and then the folders above it."""
    candidates = [Path(path), *Path(path).parents]
    return [str(candidate) for candidate in candidates if not os.path.lexists(candidate)]


def require_writable(path: str) -> None:
    file = _real_file(path)
    nearest_folder = next(parent for parent in file.parents if parent.exists())
    is_read_only = file.exists() and not os.access(file, os.W_OK)
    if is_read_only or not os.access(nearest_folder, os.W_OK):
        raise Unavailable(f"{path} is read-only", "make it writable, or edit it where it is generated")


def write(path: str, text: str) -> None:
    """Replaces the file in one step. A new one is owner-only."""
    file = _real_file(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary = Path(paths.temporary_for(str(file)))
    try:
        temporary.touch(0o600)
        temporary.write_bytes(text.encode())
        if file.exists():
            shutil.copymode(file, temporary)
        paths.replace(str(temporary), str(file))
    finally:
        temporary.unlink(missing_ok=True)


def delete(path: str) -> None:
    _real_file(path).unlink()


def _real_file(path: str) -> Path:
    return Path(os.path.realpath(path))  # it may be a link into someone's dotfiles
