"""Errors, and what was done between each and the next success of the same command."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from engram_core import shell
from engram_core.model import Step
from engram_core.patterns import habits

_MOST_ACTIONS = 20  # after more, the success says nothing about any of them
_SOON = 3


@dataclass
class _Episode:
    command: str
    signature: str
    as_typed: str
    actions: dict[str, None] = field(default_factory=dict)  # in order, each once


def errors_and_fixes(steps: list[Step], edits: Mapping[int, str]) -> Iterator[tuple[str, str, Step]]:
    """`edits` has the project's files by the step that changed each."""
    episodes: dict[tuple[str, str], _Episode] = {}
    for step in steps:
        command = shell.essence(step.target) if step.kind == "run" else step.tool
        if step.failed and step.signature:
            yield "error", step.signature, step
            # Starting again drops what was tried before, which evidently did not help.
            episodes[command, step.signature] = _Episode(command, step.signature, step.target)
        elif step.outcome == "ok":
            action = _action(step, command, edits)
            for key, episode in list(episodes.items()):
                passed = command == episode.command
                if step.target != episode.as_typed and passed and shell.hides_exit_code(step.target):
                    continue
                if passed or (len(episode.actions) < _SOON and _is_variant(command, episode.command)):
                    actions = [*episode.actions, *([] if passed else [f"instead\n{command}"])]
                    yield "passed", episode.signature, step
                    yield from (("fix", f"{episode.signature}\n{done}", step) for done in actions)
                    del episodes[key]
                elif action:
                    episode.actions[action] = None
                    if len(episode.actions) > _MOST_ACTIONS:
                        del episodes[key]


def _action(step: Step, command: str, edits: Mapping[int, str]) -> str:
    if step.seq in edits:
        return f"edit\n{edits[step.seq]}"
    # Of a script in several lines only the first is kept, which tells nothing.
    if step.kind != "run" or step.target.endswith(" …"):
        return ""
    acts = not all(shell.only_looks(piece) or habits.only_checks(piece) for _, piece in shell.pieces(command))
    return f"run\n{command}" if acts else ""


def _is_variant(command: str, failed: str) -> bool:
    """The same through a launcher or another version of the program, as `uv run pytest` for `pytest`."""
    program, _, arguments = failed.partition(" ")
    other, _, other_arguments = command.partition(" ")
    if arguments == other_arguments and other.rpartition("/")[2].rstrip("0123456789.") == program:
        return True
    before = command.removesuffix(" " + failed)
    last = before.rpartition(" ")[2]
    return before != command and (last in ("run", "exec", "npx", "uvx", "-m", "sudo", "&&") or "=" in last)
