"""Errors, and what was done between each and the next success of the same command."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from engram_core.model.session import Step
from engram_core.patterns import habits
from engram_core.text import shell

_MOST_ACTIONS = 20  # after more, the success says nothing about any of them
_SOON = 3
_ONLY_CHANGES_OUTPUT = re.compile(
    r" (?:-[qv]+|--(?:quiet|verbose|no-header|tb=\w+|no-color|color=\w+))(?= |$)"
)
_SAVES_WORK = ("git add", "git commit", "git push")


@dataclass
class _Episode:
    command: str
    signature: str
    as_typed: str
    actions: dict[str, None] = field(default_factory=dict)  # in order, each once
    is_gone: bool = False  # the command has since failed in another way, so what follows is for that


def errors_and_fixes(steps: list[Step], edits: Mapping[int, str]) -> Iterator[tuple[str, str, Step]]:
    """`edits` has the project's files by the step that changed each."""
    episodes: dict[tuple[str, str], _Episode] = {}
    for step in steps:
        command = (
            _ONLY_CHANGES_OUTPUT.sub("", shell.essence(step.target)) if step.kind == "run" else step.tool
        )
        if step.failed and step.signature:
            yield "error", step.signature, step
            for episode in episodes.values():
                episode.is_gone |= episode.command == command
            if not _is_script(step):
                # Starting again drops what was tried before, which evidently did not help.
                episodes[command, step.signature] = _Episode(command, step.signature, step.target)
        elif step.outcome == "ok" and not _is_script(step):
            for key, episode in list(episodes.items()):
                if (actions := _passed_after(episode, step, command)) is not None:
                    yield "passed", episode.signature, step
                    yield from (("fix", f"{episode.signature}\n{done}", step) for done in actions)
                    del episodes[key]
                elif not episode.is_gone and (action := _action(step, command, episode, edits)):
                    episode.actions[action] = None
                    if len(episode.actions) > _MOST_ACTIONS:
                        del episodes[key]


def _is_script(step: Step) -> bool:
    """Of a command in several lines only the first is kept, which tells nothing."""
    return step.kind == "run" and step.target.endswith(" …")


def _passed_after(episode: _Episode, step: Step, command: str) -> list[str] | None:
    """None unless this step is the episode's command, succeeding."""
    if step.target != episode.as_typed and shell.hides_exit_code(step.target):
        return None
    failed_in, ran_in = shell.folder(episode.as_typed), shell.folder(step.target)
    if failed_in and ran_in and failed_in != ran_in:
        return None
    only_moved = ran_in and not failed_in and not episode.actions
    if command == episode.command and not only_moved:
        return list(episode.actions)
    if command == episode.command or (len(episode.actions) < _SOON and _is_variant(command, episode.command)):
        return [*episode.actions, f"instead\n{_with_folder(step)}"]
    return None


def _action(step: Step, command: str, episode: _Episode, edits: Mapping[int, str]) -> str:
    if step.seq in edits:
        return f"edit\n{edits[step.seq]}"
    if step.kind != "run" or command == episode.command:
        return ""

    def mends_nothing(piece: str) -> bool:
        saves = piece.startswith(_SAVES_WORK) and not episode.command.startswith(("git ", "gh "))
        return saves or shell.only_looks(piece) or habits.only_checks(piece)

    return (
        ""
        if all(mends_nothing(piece) for _, piece in shell.pieces(command))
        else f"run\n{_with_folder(step)}"
    )


def _with_folder(step: Step) -> str:
    folder = shell.folder(step.target)
    return f"cd {folder} && " * bool(folder) + shell.essence(step.target)


def _is_variant(command: str, failed: str) -> bool:
    """The same through a launcher or another version of the program, as `uv run pytest` for `pytest`."""
    program, _, arguments = failed.partition(" ")
    other, _, other_arguments = command.partition(" ")
    if arguments == other_arguments and other.rpartition("/")[2].rstrip("0123456789.") == program:
        return True
    before = command.removesuffix(" " + failed)
    last = before.rpartition(" ")[2]
    return before != command and (last in ("run", "exec", "npx", "uvx", "-m", "sudo", "&&") or "=" in last)
