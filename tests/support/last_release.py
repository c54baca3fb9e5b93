"""The last release's own code, taken from the repository's history, for tests of mixed versions."""

import io
import subprocess
import tarfile

import pytest

from tests.support.isolation import ROOT

COMMIT = "c164aaf"  # 0.6.1


def unpack_into(folder, also=()):
    """Skips the test where the history is missing, as in a shallow clone."""
    wanted = ("engram_core", "hooks", "scripts", "templates", "requirements.txt", *also)
    command = ["git", "-c", "safe.directory=*", "-C", ROOT, "archive", COMMIT, *wanted]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this clone does not have commit {COMMIT}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder
