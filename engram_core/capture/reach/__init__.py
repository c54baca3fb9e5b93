"""Says where a record of a transcript evidently reached. It errs towards too much, and runs nothing.

What is asked for, by the user or in a tool call, reaches each path and remote that it names.
What is only shown, in an output, a paste or a reply, reaches the folders of the files that it names.
So listing a repository among others is no work in it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from engram_core.agents.common.fields import decoded
from engram_core.capture.reach import outputs, remotes
from engram_core.capture.reach.paths import matches, paths_in_prose, resolved
from engram_core.capture.reach.shell import Shell
from engram_core.model.transcript import Record, Speech, TodoChange, ToolCall, ToolResult
from engram_core.text.regexes import regex

# Among a tool's arguments, by their names. Any other is read as prose.
_PATH_NAME = regex(r"path|file|dir|folder|cwd|root|repo|glob|ur[il]|source|destination", re.IGNORECASE)
_FOLDER_NAMES = ("workdir", "working_directory", "cwd", "directory", "dir_path")
_COMMAND_NAMES = ("command", "cmd", "script", "code", "chars")
_ARGUMENTS_NAMES = ("args", "arguments")  # of a command, as a skill is given them
_DEEPEST_ARGUMENT = 4

_TODO_TOOL = regex(r"todo_?write|write_?todos|update_plan", re.IGNORECASE)


@dataclass
class Reach:
    paths: set[str] = field(default_factory=set)  # absolute, if the record's folder is; many will not exist
    trees: set[str] = field(default_factory=set)  # folders below which anything may have been read
    remotes: set[str] = field(default_factory=set)  # as `remotes.name_of` gives them


class Follower:
    """Give it a transcript's records in order."""

    def __init__(self) -> None:
        self._paths_by_call: dict[str, set[str]] = {}
        self._seen_todos: set[str] = set()

    def reach_of(self, record: Record, cwd: str) -> Reach:
        reach = Reach()
        for item in record.items:
            if isinstance(item, ToolCall):
                _add_call(reach, item, cwd)
                self._paths_by_call[item.id] = reach.paths
            elif isinstance(item, ToolResult):
                self._add_result(reach, item, cwd)
            elif isinstance(item, Speech):
                _add_speech(reach, item, cwd)
            elif isinstance(item, TodoChange):
                self._add_new_todos(reach, item, cwd)
        return reach

    def _add_result(self, reach: Reach, result: ToolResult, cwd: str) -> None:
        named = self._paths_by_call.pop(result.id, None)
        if named is None:  # reading began after the call
            named = {str(parent) for parent in PurePath(cwd).parents}
        texts = [text for _, text in _texts_in(decoded(result.output))]
        output = "\n".join(texts) or result.error
        reach.paths |= outputs.folders_in_output(output, cwd, named)

    def _add_new_todos(self, reach: Reach, change: TodoChange, cwd: str) -> None:
        """One that is only carried along says nothing about this turn."""
        for todo in set(change.open.values()) - self._seen_todos:
            self._seen_todos.add(todo)
            _add_request(reach, todo, cwd)


def _add_speech(reach: Reach, speech: Speech, cwd: str) -> None:
    if speech.voice == "recap":  # it tells of other turns
        return
    if speech.voice == "reply":
        reach.paths |= outputs.folders_in_text(speech.text, cwd)
        return
    _add_request(reach, speech.text, cwd)
    if speech.voice == "command":
        _add_command(reach, speech.text, cwd)
    if speech.pasted:
        reach.paths |= outputs.folders_in_output(speech.pasted, cwd, named=())


def _add_call(reach: Reach, call: ToolCall, cwd: str) -> None:
    arguments = _arguments_of(call)
    for name in _FOLDER_NAMES:
        folder = arguments.get(name)
        if isinstance(folder, str) and folder:
            cwd = resolved(folder, cwd)
            reach.paths.add(cwd)
            break

    if call.action == "run":
        _add_command(reach, call.target, cwd)
        return
    reach.paths.update(matches(call.target, cwd))
    if not _TODO_TOOL.search(call.tool):
        _add_arguments(reach, call, arguments, cwd)


def _add_arguments(reach: Reach, call: ToolCall, arguments: dict[str, object], cwd: str) -> None:
    owner = arguments.get("owner")
    if isinstance(owner, str):  # as GitHub's tools take a repository
        reach.remotes.add(f"{owner}/{arguments.get('repo')}".lower())
    for name, text in _texts_in(arguments):
        is_file_pattern = name == "pattern" and "glob" in call.tool.lower()
        if name in _COMMAND_NAMES:
            _add_command(reach, text, cwd)
        elif name in _ARGUMENTS_NAMES:
            _add_command(reach, f"command {text}", cwd)
            _add_request(reach, text, cwd)
        elif is_file_pattern or _PATH_NAME.search(name):
            reach.paths.update(matches(text, cwd))
            reach.remotes |= remotes.names_in(text)
        elif call.action != "edit":  # what is written into a file is not stored, and goes nowhere
            _add_request(reach, text, cwd)


def _add_command(reach: Reach, command: str, cwd: str) -> None:
    shell = Shell(cwd)
    reach.paths.update(shell.paths_in(command))
    reach.trees |= shell.searched_unseen()
    reach.remotes |= remotes.names_in(command)


def _add_request(reach: Reach, text: str, cwd: str) -> None:
    for path in paths_in_prose(text):
        reach.paths.update(matches(path, cwd))
    reach.remotes |= remotes.names_in(text)


def _arguments_of(call: ToolCall) -> dict[str, object]:
    arguments = decoded(call.arguments)
    return arguments if isinstance(arguments, dict) else {}


def _texts_in(value: object, name: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yields each text among a tool's arguments, after its name."""
    if isinstance(value, str):
        yield name, value
    elif depth > _DEEPEST_ARGUMENT:
        return
    elif isinstance(value, dict):
        for inner_name, inner in value.items():
            yield from _texts_in(inner, inner_name, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts_in(inner, name, depth + 1)
