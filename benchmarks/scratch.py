"""Sets up an environment in which Engram meets nothing of the user's.

Importing this also makes `engram_core` and `tests` importable, so a benchmark imports it before them.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).resolve().parent.parent
ENGRAM = ROOT / "scripts/engram"

sys.path.insert(0, str(ROOT))


def scratch_env(home: Path) -> dict[str, str]:
    """Makes the home, and returns all the variables that a process in it gets."""
    (home / ".claude").mkdir(parents=True, exist_ok=True)
    return {
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "PATH": "/usr/bin:/bin",
        "ENGRAM_PYTHON": sys.executable,
        "ENGRAM_SKIP_LLM": "1",
    }


@contextmanager
def scratch_home(**variables: str) -> Iterator[Path]:
    """Runs a block in a temporary home, with only its variables and the given ones."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name).resolve()
        with patch.dict(os.environ, scratch_env(home) | variables, clear=True):
            yield home


def new_repository(folder: Path) -> Path:
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def run_engram(*arguments: str | Path, env: dict[str, str] | None = None) -> str:
    """Runs the command, and returns what it printed. A failure ends the benchmark."""
    run = subprocess.run([ENGRAM, *arguments], env=env, capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"engram {arguments[0]} failed: {run.stderr}")
    return run.stdout
