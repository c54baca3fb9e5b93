"""`bin/engram` in the data folder: a script that runs the command, at a path that no update changes."""

import os
import sys

from engram_core import __version__, paths
from engram_core.data_folder import DataFolder
from engram_core.setup.environment import runtime_dir

_STAMP = "# Written by Engram "  # followed by the version
_STAMP_WITHIN_BYTES = 100
_ESCAPED_QUOTE = "'\\''"


def write_launcher(folder: DataFolder, for_agents: bool = False) -> None:
    """Points the launcher at this copy of the code.

    Installed as a package, Engram has a command of its own, and writes a launcher only `for_agents`.
    """
    entry_script = os.path.join(paths.CODE_ROOT, "scripts", "engram")
    if os.path.exists(entry_script):
        ending = [f'exec sh "$engram" --plugin-data {_quoted(runtime_dir())} "$@"']
        script = _script(folder, entry_script, ending, python=os.environ.get("ENGRAM_PYTHON", ""))
    elif for_agents:
        cued_script = _quoted(os.path.join(paths.PACKAGE, "cued.sh").replace(os.sep, "/"))
        ending = [
            f'if [ "$1 $3" = "hook tool" ] && [ -r {cued_script} ]; then . {cued_script}; fi',
            'exec "$engram" -I -X utf8 -m engram_core "$@"',
        ]
        script = _script(folder, sys.executable, ending, python=sys.executable)
    else:
        return

    path = folder.file(paths.LAUNCHER)
    current = paths.read_text(path)
    # A session that was opened before an update still runs the old code, and must not undo the update.
    if current != script and not _runs_newer_version(current):
        paths.write_whole(path, script + "\n", 0o700)


def is_working(folder: DataFolder) -> bool:
    """Returns whether the launcher exists, and so does the program that it runs."""
    script = paths.read_text(folder.file(paths.LAUNCHER))
    return os.path.exists(_program_in(script))


def is_launcher(folder: DataFolder, path: str) -> bool:
    """Returns whether the path is the launcher of this data folder, or of an earlier one.

    The name does not tell, as other tools have a command that is called `engram`.
    """
    if not path.replace(os.sep, "/").endswith(paths.LAUNCHER):
        return False
    if os.path.normpath(path) == os.path.normpath(folder.file(paths.LAUNCHER)):
        return True
    if not os.path.isfile(path):
        return path.endswith(f"/engram/{paths.LAUNCHER}")
    with open(path, "rb") as file:
        return _STAMP.encode() in file.read(_STAMP_WITHIN_BYTES)


def _script(folder: DataFolder, program: str, ending: list[str], python: str) -> str:
    """Returns the launcher's text. The lines of its `ending` run `program`, as "$engram"."""
    lines = ["#!/bin/sh", f"{_STAMP}{__version__}", _export_unless_set("ENGRAM_HOME", folder.path)]
    if python:
        lines.append(_export_unless_set("ENGRAM_PYTHON", python))
    lines += [
        f"engram={_quoted(program.replace(os.sep, '/'))}",
        '[ -r "$engram" ] || [ "$1" != hook ] || exit 0',
        '[ -r "$engram" ] ||',
        '  { echo "engram: it has moved; start Claude Code, or run engram setup again" >&2; exit 1; }',
    ]
    claude_dir = paths.claude_dir()
    if claude_dir != paths.usual_claude_dir() and claude_dir == os.path.dirname(folder.path):
        # Other agents pass on few variables, and the wiki and the login go with this folder.
        export = _export_unless_set("CLAUDE_CONFIG_DIR", claude_dir)
        lines.append(f"case $1 in hook | mcp) {export} ;; esac")
    return "\n".join(lines + ending)


def _export_unless_set(name: str, value: str) -> str:
    return f'[ -n "${name}" ] || export {name}={_quoted(value)}'


def _quoted(text: str) -> str:
    """Quotes for the shell. Unlike `shlex.quote` it always adds the quotes, which `_program_in` relies on."""
    return "'" + text.replace("'", _ESCAPED_QUOTE) + "'"


def _program_in(script: str) -> str:
    return _between(script, "\nengram='", "'\n").replace(_ESCAPED_QUOTE, "'")


def _runs_newer_version(script: str) -> bool:
    version = _between(script, _STAMP, "\n")
    is_newer = _version_numbers(version) > _version_numbers(__version__)
    return is_newer and os.path.exists(_program_in(script))


def _between(text: str, opening: str, closing: str) -> str:
    rest = text.partition(opening)[2]
    return rest.partition(closing)[0]


def _version_numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]
