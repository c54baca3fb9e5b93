"""Finds out which version of Claude Code is installed, and says which versions Engram needs."""

import re
import subprocess

Version = tuple[int, ...]

OLDEST: Version = (2, 1, 169)  # the first with --safe-mode, which a digest runs in
ADVISED: Version = (2, 1, 214)  # the first to tell hooks its process id, which tells terminals apart

_TIMEOUT_SECONDS = 20


def version_of(client: str, env: dict[str, str]) -> Version:
    """Returns the version that the executable reports, or an empty tuple if it reports none."""
    try:
        process = subprocess.run(
            [client, "--version"],
            env=env,
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ()
    match = re.search(rb"(\d+)\.(\d+)\.(\d+)", process.stdout)
    if not match:
        return ()
    return tuple(int(number) for number in match.groups())


def spelled(version: Version) -> str:
    """Returns the version as text, such as "2.1.169"."""
    return ".".join(str(number) for number in version)
