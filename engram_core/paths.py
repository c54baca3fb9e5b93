"""The names of Engram's files, and how it writes them: owner-only and whole."""

import os
import time

DATABASE = "engram.db"
SETTINGS = "settings.json"
LOG = "engram.log"
LAUNCHER = "bin/engram"
RECEIPT = "install.json"
SYNC = "sync.json"
SYNC_CACHE = "sync"
WIRING = "wiring.json"
MCP_TOKEN = "mcp-token"
SAID_LEXICAL = "run/said-lexical"
BACKUPS = "backups"
BRIEFS = "briefs"
MODELS = "models"
NOTICES = "notices"
OFF = "off"
RUN = "run"
SPOOL = "spool"
WIKI = "wiki"

PACKAGE = os.path.dirname(os.path.abspath(__file__))
CODE_ROOT = os.path.dirname(PACKAGE)


def folder_from(variable: str, usual: str = "") -> str:
    value = os.environ.get(variable) or usual
    return os.path.abspath(os.path.expanduser(value)) if value else ""


def usual_claude_dir() -> str:
    return os.path.join(os.path.expanduser("~"), ".claude")


def claude_dir() -> str:
    return folder_from("CLAUDE_CONFIG_DIR") or usual_claude_dir()


def names_in(folder: str) -> list[str]:
    """The finished files of a folder that may not exist."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.endswith(".tmp"))
    except OSError:
        return []


def make_folder(folder: str) -> None:
    """Makes it and any missing parents, each owner-only. `os.makedirs` would restrict only the last."""
    parent = os.path.dirname(folder)
    if parent != folder and not os.path.exists(parent):
        make_folder(parent)
    os.makedirs(folder, 0o700, exist_ok=True)


def temporary_for(path: str) -> str:
    return f"{path}.{os.getpid()}.tmp"


def write_whole(path: str, text: str, mode: int = 0o600) -> None:
    """A reader sees the old content or the new, never a part."""
    make_folder(os.path.dirname(path))
    temporary = temporary_for(path)
    try:
        with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(text.encode("utf-8", "surrogateescape"))
        replace(temporary, path)
    finally:
        remove(temporary)


def replace(new: str, path: str) -> None:
    """Windows refuses for as long as a reader, or a virus scanner, has the file open."""
    for _ in range(20 if os.name == "nt" else 0):
        try:
            return os.replace(new, path)
        except PermissionError:
            time.sleep(0.05)
    return os.replace(new, path)


def read_text(path: str) -> str:
    """The stripped content of a small file, or nothing where it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read().decode("utf-8", "surrogateescape").strip()
    except OSError:
        return ""


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass


def python_command(python: str, module: str, *flags: str) -> list[str]:
    """Runs a module's `main` from this copy of the code, whatever the interpreter has installed."""
    code = f"import sys; sys.path.insert(0, sys.argv.pop(1)); from {module} import main; main()"
    return [python, "-I", *flags, "-X", "utf8", "-c", code, CODE_ROOT]
