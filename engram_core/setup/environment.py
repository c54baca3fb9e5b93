"""The pinned Python environment. It holds the dependencies only; the code runs from where it is."""

import os
import sys
import time

from engram_core import paths
from engram_core.errors import EngramError
from engram_core.system import locks
from engram_core.text.strings import clip, fingerprint, one_line

REQUIREMENTS = os.path.join(paths.CODE_ROOT, "requirements.txt")

_SEMANTIC_REQUIREMENTS = os.path.join(paths.CODE_ROOT, "requirements-semantic.txt")
_PYTHON = "Scripts\\python.exe" if sys.platform == "win32" else "bin/python"
_READY = "ready"  # written last, so that a half-built environment is never used
_PIP_FLAGS = ("--no-input", "--no-user", "--no-compile")  # most of the modules are never imported
_RETRY_AFTER = 600
_UNUSED_FOR = 14 * 86400  # as long as Claude Code keeps an old version of the plugin


def runtime_dir() -> str:
    return os.environ.get("CLAUDE_PLUGIN_DATA") or os.path.join(paths.CODE_ROOT, ".runtime")


def _folder() -> str:
    return os.path.join(runtime_dir(), "env-" + fingerprint(paths.read_text(REQUIREMENTS)))


def ready_python() -> str:
    """An interpreter that has the dependencies, or nothing."""
    if chosen := os.environ.get("ENGRAM_PYTHON"):
        return chosen if os.path.dirname(chosen) else sys.executable
    python = os.path.join(_folder(), _PYTHON)
    return python if os.path.exists(os.path.join(_folder(), _READY)) and os.path.exists(python) else ""


def ensure(retry_now: bool = True) -> str:
    """Builds the environment if need be. A failure is repeated for a while unless `retry_now`."""
    if not ready_python():
        os.makedirs(runtime_dir(), exist_ok=True)
        lock = locks.acquire(os.path.join(runtime_dir(), "build.lock"))
        try:
            if not ready_python():
                _build_unless_just_failed(lock, retry_now)
        finally:
            os.close(lock)
    if not os.environ.get("ENGRAM_PYTHON"):
        os.utime(_folder())
    return ready_python()


def _build_unless_just_failed(lock: int, retry_now: bool) -> None:
    failure = os.path.join(runtime_dir(), "build.failed")
    if not retry_now and os.path.exists(failure) and time.time() - os.path.getmtime(failure) < _RETRY_AFTER:
        raise EngramError(paths.read_text(failure))
    try:
        _build(lock)
    except EngramError as error:
        with open(failure, "w", encoding="utf-8") as file:
            file.write(str(error))
        raise
    paths.remove(failure)


def _build(lock: int) -> None:
    import shutil  # a worker that finds its environment ready needs none of this

    folder = _folder()
    python = os.path.join(folder, _PYTHON)
    for name in os.listdir(runtime_dir()):
        old = os.path.join(runtime_dir(), name)
        if old == folder or (name.startswith("env-") and time.time() - os.path.getmtime(old) > _UNUSED_FOR):
            shutil.rmtree(old, ignore_errors=True)
    if uv := shutil.which("uv"):
        _run([uv, "venv", "--quiet", "--no-project", "--python", sys.executable, folder], lock)
    else:
        _run([sys.executable, "-I", "-X", "utf8", "-m", "venv", folder], lock)
    _install(python, REQUIREMENTS, lock)
    with open(os.path.join(folder, _READY), "w"):
        pass


def add_semantic_extra() -> None:
    """Only to an environment that Engram built, and that this process runs in."""
    if os.path.realpath(sys.prefix) != os.path.realpath(_folder()):
        return
    import importlib

    lock = locks.acquire(os.path.join(runtime_dir(), "build.lock"))
    try:
        _install(sys.executable, _SEMANTIC_REQUIREMENTS, lock)
    finally:
        os.close(lock)
    importlib.invalidate_caches()


def _install(python: str, requirements: str, lock: int) -> None:
    import shutil

    packages = ["--no-deps", "--quiet", "-r", requirements]
    if uv := shutil.which("uv"):
        _run([uv, "pip", "install", "--python", python, *packages], lock)
    else:
        _run([python, "-I", "-X", "utf8", "-m", "pip", "install", *_PIP_FLAGS, *packages], lock)


def _run(command: list[str], lock: int) -> None:
    import subprocess

    from engram_core.redaction.redactor import Redactor

    try:
        # The installer holds the lock too: if we are killed, the next build must not start beside it.
        run = subprocess.run(
            command, cwd="/", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            encoding="utf-8", errors="replace", timeout=900, pass_fds=[lock] * locks.PASS_TO_CHILDREN,
        )  # fmt: skip
        if run.returncode == 0:
            return
        output = run.stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        output = type(error).__name__
    if "ensurepip" in output:
        raise EngramError("this Python cannot make a virtual environment; install python3-venv or uv")
    lines = output.strip().splitlines() or ["no output"]
    detail = next((line for line in lines if line.lower().startswith("error")), lines[-1])
    raise EngramError(
        f"the Python environment could not be built ({clip(one_line(Redactor()(detail)), 160)});"
        " check the network and free space"
    )
