"""`bin/engram` in the data folder: a path to the command that stays the same across updates."""

import os
import sys

from engram_core import __version__, paths
from engram_core.data_folder import users_folder
from engram_core.setup.environment import runtime_dir

_STAMP = "# Written by Engram "


def write_launcher(for_agents: bool = False) -> None:
    """A package brings its own command, and needs this one only for other agents to call."""
    path, target = users_folder().file(paths.LAUNCHER), os.path.join(paths.CODE_ROOT, "scripts", "engram")
    python = os.environ.get("ENGRAM_PYTHON", "")
    if os.path.exists(target):
        command = f'sh "$engram" --plugin-data {_quoted(runtime_dir())}'
    elif for_agents:
        target = python = sys.executable
        command = '"$engram" -I -X utf8 -m engram_core'
    else:
        return
    defaults = {"ENGRAM_HOME": users_folder().path, "ENGRAM_PYTHON": python}
    lines = [
        "#!/bin/sh",
        f"{_STAMP}{__version__}",
        *(_default(name, value) for name, value in defaults.items() if value),
        f"engram={_quoted(target.replace(os.sep, '/'))}",
        '[ -r "$engram" ] || [ "$1" != hook ] || exit 0',
        '[ -r "$engram" ] ||',
        '  { echo "engram: it has moved; start Claude Code, or run engram setup again" >&2; exit 1; }',
    ]
    if paths.usual_claude_dir() != paths.claude_dir() == os.path.dirname(users_folder().path):
        # Other agents pass on few variables, and the wiki and the login go with this folder.
        lines.append(f"case $1 in hook | mcp) {_default('CLAUDE_CONFIG_DIR', paths.claude_dir())} ;; esac")
    lines.append(f'exec {command} "$@"')
    current = paths.read_text(path)
    if current != "\n".join(lines) and not _is_newer(current):
        paths.write_whole(path, "\n".join(lines) + "\n", 0o700)


def is_working() -> bool:
    return os.path.exists(_target_of(paths.read_text(users_folder().file(paths.LAUNCHER))))


def _target_of(launcher: str) -> str:
    return launcher.partition("\nengram='")[2].partition("'\n")[0].replace("'\\''", "'")


def is_launcher(path: str) -> bool:
    """Ours, of this data folder or an earlier one. Other tools have a command of the same name."""
    if not path.replace(os.sep, "/").endswith(paths.LAUNCHER):
        return False
    if os.path.normpath(path) == os.path.normpath(users_folder().file(paths.LAUNCHER)):
        return True
    if not os.path.isfile(path):
        return path.endswith(f"/engram/{paths.LAUNCHER}")
    with open(path, "rb") as file:
        return _STAMP.encode() in file.read(100)


def _default(name: str, value: str) -> str:
    return f'[ -n "${name}" ] || export {name}={_quoted(value)}'


def _is_newer(launcher: str) -> bool:
    """A session opened before an update still runs the old code, and must not turn the launcher back."""
    version = launcher.partition(_STAMP)[2].partition("\n")[0]
    return _numbers(version) > _numbers(__version__) and os.path.exists(_target_of(launcher))


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"
