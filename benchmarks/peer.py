"""Installs and fills engrim, the fastest comparable tool, in its lexical mode."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

PACKAGE = "engrim==1.4.11"
HOOKS = {"SessionStart": "hook", "UserPromptSubmit": "assist", "Stop": "log --hook"}
_COPY_FIRST_MEMORY = """
    INSERT INTO memories (ts, project, type, tags, links, origin_agent, summary)
    SELECT ts, project, type, tags, links, origin_agent, ? FROM memories WHERE id = 1
"""


def install(folder: Path) -> Path | None:
    """Returns its program. If it cannot be installed, says so and returns None."""
    uv = Path(sys.executable).with_name("uv")
    make_environment = [uv, "venv", "--quiet", "--no-project", "--python", sys.executable, folder]
    # Only its semantic mode needs its one dependency.
    add_package = [uv, "pip", "install", "--quiet", "--no-deps", "--compile-bytecode"]
    try:
        subprocess.run(make_environment, check=True)
        subprocess.run([*add_package, "--python", folder, PACKAGE], check=True)
    except (OSError, subprocess.CalledProcessError):
        print(f"{PACKAGE} could not be installed, so the hooks are not compared with it.", flush=True)
        return None
    return folder / "bin/engrim"


def command(engrim: Path, event: str) -> list[str]:
    return ["/bin/sh", "-c", f"'{engrim}' {HOOKS[event]}"]


def variables() -> dict[str, str]:
    return {"ENGRIM_EMBED": "off", "ENGRIM_DB": str(Path.home() / "engrim.db")}


def fill_store(engrim: Path, folder: Path, texts: list[str]) -> None:
    """Adds the first memory with engrim's command, and the others as copies of that row."""
    env = {**os.environ, **variables()}
    add = [engrim, "add", "--type", "fact", "--summary", texts[0]]
    subprocess.run(add, env=env, cwd=folder, check=True, capture_output=True)
    with closing(sqlite3.connect(env["ENGRIM_DB"])) as db, db:
        db.executemany(_COPY_FIRST_MEMORY, [(text,) for text in texts[1:]])
