"""The user types one of the plugin's slash commands. The hook runs it, and the skill words the result.

A skill's own shell line would not do: Claude Code cuts and escapes the words that it puts there, runs it in
the sandbox, and skips it under `disableSkillShellExecution`. A hook gets the words as they were typed.
"""

import os
import subprocess
import sys
import time

from engram_core import paths
from engram_core.hooks.hook import Hook

_KEEPING_FLAGS = ("--keep-conversation", "--no-keep-conversation")
# Each command that ends in - reads the user's words from stdin, where none can pass for a flag.
_ARGUMENTS = {
    "remember": ["add", "--kind", "auto", "--auto-scope", "-"],
    "forget": ["forget", "--find", "-"],
    "patterns": ["patterns", "-"],
    "reflect": ["reflect"],
    "status": ["status"],
    "ingest": ["ingest", "--explain"],
}


def handle(hook: Hook) -> None:
    typed = hook.event["slash_command"]
    name = typed["name"]
    if name not in _ARGUMENTS:
        return
    arguments_of_change = _confirmed_change(name, typed["words"].split())
    arguments = arguments_of_change or _ARGUMENTS[name]
    has_worked, printed = _run(arguments, typed["words"], typed["cwd"], hook.event["session"])

    # The time tells this result from that of an earlier use of the command.
    outcome = "succeeded" if has_worked else "FAILED"
    heading = f"Engram ran /{name} at {time.strftime('%H:%M:%S')}, and it {outcome}. It printed:"
    # Whether something was changed is too important to leave to the model's retelling.
    is_shown = not has_worked or name == "remember" or bool(arguments_of_change)
    banner = f"Engram: {printed.removeprefix('engram: ')}" if is_shown else ""
    hook.output.write(hook.event, f"{heading}\n{printed}", banner)


def _confirmed_change(name: str, words: list[str]) -> list[str]:
    """Returns the arguments of a change that the user has spelled out, or none.

    Usually the model makes these after asking. In the sandbox it cannot.
    """
    match name, words:
        case "forget", ["--erase", typed_id]:
            return ["forget", "--", typed_id]
        case "ingest", ["--all"]:
            return ["ingest", "--all"]
        case "ingest", ["--all", flag] if flag in _KEEPING_FLAGS:
            return ["ingest", "--all", flag]
        case _:
            return []


def _run(arguments: list[str], words: str, cwd: str, session_id: str) -> tuple[bool, str]:
    """Runs the `engram` command. Returns whether it has worked, and what it printed."""
    command = paths.python_command(sys.executable, "engram_core.cli.bootstrap", "-S")
    env = {name: value for name, value in os.environ.items() if name != "FORCE_COLOR"}
    env["CLAUDE_CODE_SESSION_ID"] = session_id  # by which a command finds the project that is at work
    try:
        process = subprocess.run(
            [*command, "run", *arguments],
            input=words.encode("utf-8", "replace"),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=cwd or None,
            env=env,
        )
    except (OSError, ValueError) as error:
        return False, f"the command could not be started ({error}); try again in a folder that exists"
    return process.returncode == 0, process.stdout.decode("utf-8", "replace").strip()
