"""An environment in which Engram meets nothing of the user's."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def scratch_env(home: Path) -> dict[str, str]:
    (home / ".claude").mkdir(parents=True, exist_ok=True)
    return {
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "PATH": "/usr/bin:/bin",
        "ENGRAM_PYTHON": sys.executable,
        "ENGRAM_SKIP_LLM": "1",
    }
