"""Runs uv, or else venv and pip, to build the Python environment. `lock` is the held build lock."""

import os
import shutil
import subprocess
import sys

from engram_core.errors import Unavailable
from engram_core.redaction.redactor import Redactor
from engram_core.setup import pip_settings
from engram_core.system import locks
from engram_core.text.strings import clip, one_line

_RUN_MODULE = ("-I", "-X", "utf8", "-m")
_PIP_FLAGS = ("--no-input", "--no-user", "--no-compile")  # most of the modules are never imported
_TIMEOUT_SECONDS = 900
_LONGEST_DETAIL = 160


def create_environment(folder: str, lock: int) -> None:
    uv = shutil.which("uv")
    if uv:
        _run([uv, "venv", "--quiet", "--no-project", "--python", sys.executable, folder], lock)
    else:
        _run([sys.executable, *_RUN_MODULE, "venv", folder], lock)


def install_packages(python: str, requirements: str, lock: int) -> None:
    packages = ["--no-deps", "--quiet", "-r", requirements]
    uv = shutil.which("uv")
    if uv:
        _install_with_uv([uv, "pip", "install", "--python", python, *packages], lock)
    else:
        _run([python, *_RUN_MODULE, "pip", "install", *_PIP_FLAGS, *packages], lock)


def _install_with_uv(command: list[str], lock: int) -> None:
    """Tries pip's mirror first. It may be one that is no longer there, so uv's own settings come next."""
    like_pip = pip_settings.as_uv_variables()
    try:
        _run(command, lock, like_pip)
    except Unavailable as first_failure:
        if not like_pip:
            raise
        try:
            _run(command, lock)
        except Unavailable:
            raise first_failure from None


def _run(command: list[str], lock: int, variables: dict[str, str] | None = None) -> None:
    # The installer holds the lock too: if this process is killed, the next build must not start beside it.
    inherited = [lock] if locks.PASS_TO_CHILDREN else []
    try:
        process = subprocess.run(
            command,
            cwd="/",
            env=os.environ | (variables or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
            pass_fds=inherited,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _failure(type(error).__name__) from None
    if process.returncode != 0:
        raise _failure(process.stdout)


def _failure(output: str) -> Unavailable:
    """Returns the error that explains an installer's output."""
    if "ensurepip" in output:
        return Unavailable("this Python cannot make a virtual environment", "install python3-venv or uv")
    lines = output.strip().splitlines() or ["no output"]
    error_lines = [line for line in lines if line.lower().startswith("error")]
    line = error_lines[0] if error_lines else lines[-1]
    redact = Redactor()  # an index's address may hold a password
    detail = clip(one_line(redact(line)), _LONGEST_DETAIL)
    cause = f"the Python environment could not be built ({detail})"
    return Unavailable(cause, "check the network and free space")
