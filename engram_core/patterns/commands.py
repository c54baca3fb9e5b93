"""Recognises the commands that test, build and check a project."""

import re
from collections.abc import Iterator

from engram_core.patterns.observation import CommandKey
from engram_core.text import shell

# What may stand before a tool's name: a launcher ("uv run --frozen ", "npx "), then "python3 -m ",
# then a folder (".venv/bin/").
_PREFIX = (
    r"(?:(?:uv|poetry|pipenv|pdm|hatch) run (?:--?\S+ )*|(?:bundle|pnpm|yarn) (?:exec )?|npx |bunx |uvx "
    r"|(?:mise|asdf) exec (?:-- )?)?"
    r"(?:\S*python[\d.]* -m )?"
    r"(?:\S*/)?"
)
# A program whose next word names the task: the "npm run " of "npm run build", the "cargo " of "cargo test".
_TASK_RUNNER = (
    r"(?:npm|pnpm|yarn|bun|deno|make|just|task|mise|cargo|go|swift|dotnet|mix|rake|rails|gradlew?|mvnw?|bazel"
    r"|zig|flutter|dart|stack|cabal|sbt|nx|turbo|next|vite|docker(?: compose)?|\S*python[\d.]* manage\.py)"
    r" (?:run |task )?"
)

# A purpose is worded as the start of its pattern's title.
_TESTING = "Tests run with"
_TYPE_CHECKING = "Type-checked with"
_TOOLS_BY_PURPOSE = {
    _TESTING: (
        r"pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|playwright test"
        r"|(?:run[_-])?tests?(?:\.sh)(?=\s|$)|(?<=/)test"  # "run_tests.sh", "scripts/test"
        rf"|{_TASK_RUNNER}(?:test|spec|nextest)[\w:-]*"  # "npm run test:unit"
    ),
    "Built with": (
        r"cmake --build|ninja|xcodebuild|webpack|build\.sh|make$"
        rf"|{_TASK_RUNNER}(?:build|compile|package)[\w:-]*"
    ),
    "Linted with": (
        r"ruff(?: check)?(?! format)|flake8|pylint|eslint|biome (?:check|lint)|rubocop|shellcheck"
        r"|golangci-lint run|pre-commit run"
        rf"|{_TASK_RUNNER}(?:lint|clippy|vet)[\w:-]*"
    ),
    "Formatted with": (
        r"ruff format|black|prettier|gofmt|rustfmt|clang-format|biome format"
        rf"|{_TASK_RUNNER}(?:fmt|format)[\w:-]*"
    ),
    _TYPE_CHECKING: rf"mypy|pyright|ty check|tsc|{_TASK_RUNNER}type-?check",
}
_COMMAND_BY_PURPOSE = {
    purpose: re.compile(rf"{_PREFIX}(?:{tools})(?=\s|$)") for purpose, tools in _TOOLS_BY_PURPOSE.items()
}
PURPOSES = tuple(_TOOLS_BY_PURPOSE)


def keys_of(command_line: str) -> Iterator[CommandKey]:
    """Yields two keys for each command in the line with a known purpose: without and with its arguments."""
    for _, piece in shell.pieces(shell.essence(command_line)):
        text = " ".join(shell.words(piece))
        if text.endswith(("--help", "--version")):
            continue
        for purpose, expression in _COMMAND_BY_PURPOSE.items():
            if match := expression.match(text):
                yield CommandKey(purpose, command=match[0])
                yield CommandKey(purpose, command=match[0], with_arguments=text)


def only_checks(command: str) -> bool:
    """Returns whether the command runs tests or checks types, which fixes nothing."""
    return any(key.purpose in (_TESTING, _TYPE_CHECKING) for key in keys_of(command))
