"""Runs the `console` examples of a docs page in one shell, as a reader would type them."""

import re
import subprocess
from dataclasses import dataclass

from tests.support.isolation import bin_dir
from tests.support.world import ENGRAM

_ID = re.compile(r"\b[0-9a-f]{12}\b")
_TIME = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?|just now|\d+ min ago")
_LEFT_OUT = "…"  # on a line of its own, it stands for any number of lines
_END = "-- the command has ended --"


@dataclass(frozen=True)
class Example:
    command: str
    output: str


def examples_in(markdown: str) -> list[Example]:
    examples = []
    for block in re.findall(r"^```console\n(.*?)^```", markdown, re.MULTILINE | re.DOTALL):
        for typed in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, output = typed.partition("\n")
            examples.append(Example(command, output))
    return examples


def check_examples(examples: list[Example], home) -> None:
    """Fails unless each command prints what the page shows, apart from ids, times and spacing."""
    launcher = bin_dir(home) / "engram"
    launcher.write_text(f'#!/bin/sh\nexec sh "{ENGRAM}" "$@"\n')
    launcher.chmod(0o755)

    real_ids = {}  # by the id that the page shows
    with subprocess.Popen(["sh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as shell:
        for example in examples:
            command = _ID.sub(lambda shown: real_ids[shown[0]], example.command)
            printed = _run(shell, command).replace(str(home), "~")
            assert _fits(example.output, printed), f"`{example.command}` now prints:\n{printed}"
            for shown, real in zip(_ID.findall(example.output), _ID.findall(printed), strict=False):
                assert real_ids.setdefault(shown, real) == real, f"`{example.command}` names another id"


def _run(shell: subprocess.Popen, command: str) -> str:
    shell.stdin.write(f"{{ {command}\n}} </dev/null 2>&1\necho '{_END}'\n")
    shell.stdin.flush()
    lines = []
    for line in shell.stdout:
        if line.strip() == _END:
            break
        lines.append(line)
    return "".join(lines)


def _fits(shown: str, printed: str) -> bool:
    pattern = re.escape(_normalised(shown))
    pattern = pattern.replace(re.escape(f"\n{_LEFT_OUT}"), r"(\n.*)*")
    return re.fullmatch(pattern, _normalised(printed)) is not None


def _normalised(output: str) -> str:
    """Returns the lines that are not blank, each after a newline, with ids, times and spacing made alike."""
    output = _TIME.sub("TIME", _ID.sub("ID", output))
    return "".join("\n" + " ".join(line.split()) for line in output.splitlines() if line.strip())
