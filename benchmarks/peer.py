"""engrim, the fastest comparable tool, in its lexical mode."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

PACKAGE = "engrim==1.4.11"
HOOKS = {"SessionStart": "hook", "UserPromptSubmit": "assist", "Stop": "log --hook"}


def install(folder: Path) -> Path:
    """Without its one dependency, which only its semantic mode needs."""
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--no-project", "--python", sys.executable, folder], check=True)
    install = [
        uv,
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--compile-bytecode",
        "--python",
        folder,
        PACKAGE,
    ]
    subprocess.run(install, check=True)
    return folder / "bin/engrim"


def command(engrim: Path, event: str) -> list[str]:
    return ["/bin/sh", "-c", f"'{engrim}' {HOOKS[event]}"]


def fill_store(engrim: Path, folder: Path, texts: list[str]) -> dict[str, str]:
    """Returns its variables. Its command adds the first memory, and the others are copies of that row."""
    own = {"ENGRIM_EMBED": "off", "ENGRIM_DB": str(Path.home() / "engrim.db")}
    add = [engrim, "add", "--type", "fact", "--summary", texts[0]]
    subprocess.run(add, env={**os.environ, **own}, cwd=folder, check=True, capture_output=True)
    columns = "ts, project, type, tags, links, origin_agent"
    with closing(sqlite3.connect(own["ENGRIM_DB"])) as db, db:
        copy = f"INSERT INTO memories ({columns}, summary) SELECT {columns}, ? FROM memories WHERE id = 1"
        db.executemany(copy, [(text,) for text in texts[1:]])
    return own
