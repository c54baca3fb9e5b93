"""Which Claude Code this is, and what Engram needs of it."""

import re
import subprocess

Version = tuple[int, ...]

OLDEST: Version = (2, 1, 169)  # the first with --safe-mode, which a digest runs in
ADVISED: Version = (2, 1, 214)  # tells hooks its process id, by which terminals are told apart


def version_of(client: str, env: dict[str, str]) -> Version:
    """Empty where it does not say."""
    try:
        run = subprocess.run(
            [client, "--version"], env=env, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        )
    except (OSError, subprocess.TimeoutExpired):
        return ()
    found = re.search(rb"(\d+)\.(\d+)\.(\d+)", run.stdout)
    return tuple(map(int, found.groups())) if found else ()


def spelled(version: Version) -> str:
    return ".".join(map(str, version))
