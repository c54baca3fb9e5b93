"""`bin/engram` in the data folder: a path to the command that stays the same across updates."""

import os

from engram_core import __version__, paths
from engram_core.setup.environment import runtime_dir

_STAMP = "# Written by Engram "


def write_launcher() -> None:
    path, target = paths.data(paths.LAUNCHER), os.path.join(paths.CODE_ROOT, "scripts", "engram")
    if not os.path.exists(target):
        return  # installed as a package, which brings its own command
    target = target.replace(os.sep, "/")
    defaults = {"ENGRAM_HOME": paths.data_dir(), "ENGRAM_PYTHON": os.environ.get("ENGRAM_PYTHON", "")}
    lines = [
        "#!/bin/sh",
        f"{_STAMP}{__version__}",
        *(f'[ -n "${name}" ] || export {name}={_quoted(value)}' for name, value in defaults.items() if value),
        f"engram={_quoted(target)}",
        '[ -r "$engram" ] ||',
        '  { echo "engram: the plugin has moved or is gone; start Claude Code once" >&2; exit 1; }',
        f'exec sh "$engram" --plugin-data {_quoted(runtime_dir())} "$@"',
    ]
    current = paths.read_text(path)
    if current != "\n".join(lines) and not _is_newer(current):
        paths.write_whole(path, "\n".join(lines) + "\n", 0o700)


def _is_newer(launcher: str) -> bool:
    """A session opened before an update still runs the old code, and must not turn the launcher back."""
    version = launcher.partition(_STAMP)[2].partition("\n")[0]
    target = launcher.partition("\nengram='")[2].partition("'\n")[0]
    return _numbers(version) > _numbers(__version__) and os.path.exists(target)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"
