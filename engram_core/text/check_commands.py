"""Recognises the commands that test, build and check a project, and its other tasks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engram_core.text import shell
from engram_core.text.regexes import regex

# A purpose is worded as the start of its pattern's title.
TESTING = "Tests run with"
BUILDING = "Built with"
LINTING = "Linted with"
FORMATTING = "Formatted with"
TYPE_CHECKING = "Type-checked with"
CHECKING = "Checked with"  # several of the above at once
OTHER_TASK = "Often run:"

# What only sets the scene for a command, and is no part of its name: "timeout 60 ", "xvfb-run -a ".
_WRAPPER = regex(
    r"(?:(?:g?timeout(?: -\S+)* \d\S*|nice(?: -n \d+)?|nohup|command|xvfb-run(?: -a)?) (?:\w+=\S* )*)+"
)
# What starts a tool in the project's environment: "uv run --frozen ", "npx ", "docker compose exec web ".
_LAUNCHER = (
    r"(?:(?:uv|poetry|pipenv|pdm|hatch|rye|pixi) run (?:--(?:with|extra|group|project|python) \S+ |--?\S+ )*"
    r"|(?:bundle|pnpm|yarn|npm|composer) (?:exec |dlx )?|(?:npx|bunx|uvx) (?:--?\S+ )*|go (?:tool|run) |php "
    r"|(?:mise|asdf) (?:exec|x) (?:-- )?|nix develop (?:-c|--command) "
    r"|(?:conda|mamba|micromamba) run (?:-[np] \S+ |--\S+ )*"
    r"|docker(?:[ -]compose (?:exec|run)| exec) (?:-[euw] \S+ |--?\S+ )*\S+ (?:bundle exec |uv run )?)?"
)
_PYTHON_MODULE = r"\S*python[\d.]* (?:-[WX] \S+ |-[^mc\s]\S* )*-m "
_PREFIX = rf"{_LAUNCHER}(?:{_PYTHON_MODULE})?(?:coverage run -m )?(?:\S*/)?"
# A language's own tool, whose next word says what it does: the "cargo " of "cargo test".
_TOOLCHAIN = (
    r"(?:cargo(?: \+\S+)?|go|swift|dotnet|mix|rails|artisan|gradlew?|mvnw?|bazel|zig|flutter|dart|stack|cabal"
    r"|sbt|lein|dune|meson|deno|bun|nx|turbo|next|vite|ng|terraform|docker(?: compose)?"
    r"|\S*python[\d.]* manage\.py) (?:-\S+ )*(?:clean )?(?:run )?(?::[\w:-]*:)?"
)
_TOOLS_BY_PURPOSE = {
    TESTING: (
        r"pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|pest|ctest|bats|gotestsum|ginkgo"
        r"|playwright test|cypress run|node --test"
        rf"|{_TOOLCHAIN}(?:test|spec|nextest|runtest)[\w:-]*"
    ),
    BUILDING: (
        r"cmake --build|ninja|xcodebuild|webpack"  # these take no task's name
        rf"|{_TOOLCHAIN}(?:build|compile|package|assemble)[\w:-]*"
    ),
    LINTING: (
        r"ruff(?: check)?(?! format)|flake8|pylint|eslint|oxlint|stylelint|biome (?:check|lint|ci)|rubocop"
        r"|standardrb|shellcheck|golangci-lint(?:@\S+)? run|staticcheck|swiftlint|ktlint|clang-tidy|phpcs"
        r"|(?:pre-commit|prek|lefthook) run"
        rf"|{_TOOLCHAIN}(?:lint|clippy|vet|analyze|credo|detekt|ktlintCheck)[\w:-]*"
    ),
    FORMATTING: (
        r"ruff format|black|isort|prettier|gofmt|gofumpt|goimports|rustfmt|clang-format|biome format"
        r"|swiftformat|php-cs-fixer|pint|shfmt"
        rf"|{_TOOLCHAIN}(?:fmt|format|spotless)[\w:-]*"
    ),
    TYPE_CHECKING: (
        r"mypy|(?:based)?pyright|(?:ty|pyrefly|cargo|deno) check|(?:vue-)?tsc|svelte-check|phpstan|psalm"
        rf"|srb tc|{_TOOLCHAIN}(?:type-?check|dialyzer)"
    ),
    CHECKING: rf"{_TOOLCHAIN}(?:check|verify|validate)",
}
_TOOL_BY_PURPOSE = {
    purpose: regex(rf"{_PREFIX}(?P<tool>{tools})(?=\s|$)") for purpose, tools in _TOOLS_BY_PURPOSE.items()
}

# A program that runs what the project itself defines, with its options, and then the tasks' names.
_OPTIONS = r"(?:(?:-C|-f|-F|-w|--filter|--prefix|--dir|--cwd|--workspace|workspace) \S+ |-j \d+ |-\S+ )*"
_TASK_NAME = r"[A-Za-z][\w:-]*(?=\s|$)"
_TASK = regex(
    rf"(?P<runner>{_LAUNCHER}(?:\S*/)?(?P<program>npm|pnpm|yarn|bun(?= run)|deno(?= task)|composer|mise"
    r"|g?make|just|task|rake|mage|poe|invoke|cargo (?:make|xtask)) "
    rf"{_OPTIONS}(?P<run>(?:run|run-script|r|task) )?{_OPTIONS})"
    rf"(?P<names>{_TASK_NAME}(?: {_TASK_NAME})*)"
)
_TAKE_SEVERAL_TASKS = ("make", "gmake", "task", "rake")
_HAVE_COMMANDS_OF_THEIR_OWN = ("npm", "pnpm", "yarn", "composer", "mise")  # such as "install"
_BARE_MAKE = regex(r"make(?=(?: -j ?\S*)?$)")
# A script of the project's: "./test.sh", "bash scripts/lint.sh", "bin/ci".
_SCRIPT = regex(
    r"(?:(?:ba|z)?sh |python[\d.]* |uv run (?:python )?|node )?"
    r"(?:(?:\./)?(?:scripts?|bin|tools|hack|ci)/(?P<in_folder>[\w-]+)(?:\.\w+)?"
    r"|(?:\./)?(?P<at_root>[\w-]+)\.sh|\./(?P<bare>tests?|check|lint|build))(?=\s|$)"
)
# What a word in the name of a task or a script says about it.
_PURPOSE_BY_WORD = {
    **dict.fromkeys(("test", "tests", "spec", "specs", "e2e", "runtests"), TESTING),
    **dict.fromkeys(("build", "compile", "package"), BUILDING),
    **dict.fromkeys(("lint", "clippy", "vet"), LINTING),
    **dict.fromkeys(("fmt", "format"), FORMATTING),
    **dict.fromkeys(("typecheck", "type", "types", "tsc", "mypy"), TYPE_CHECKING),
}
_WORDS_FOR_ALL_CHECKS = frozenset(("check", "checks", "ci", "verify", "validate", "qa", "precommit"))


class Check(NamedTuple):
    """A command with a known purpose."""

    purpose: str
    command: str  # without its arguments: "uv run pytest"
    tool: str  # the same however it is started: "pytest", or a task's name
    is_task: bool  # the project defines it, as with "make test"


def checks_in(text: str) -> list[Check]:
    """Returns what one simple command does. It is several things only as in `make lint test`."""
    for purpose, expression in _TOOL_BY_PURPOSE.items():
        if match := expression.match(text):
            return [Check(purpose, match[0], match["tool"], is_task=False)]
    if match := _TASK.match(text):
        return list(_tasks(match))
    if match := _SCRIPT.match(text):
        name = match["in_folder"] or match["at_root"] or match["bare"]
        return [Check(_purpose_of_task(name), match[0], name, is_task=True)]
    if _BARE_MAKE.match(text):
        return [Check(BUILDING, "make", "make", is_task=True)]
    return []


def _tasks(match: re.Match[str]) -> Iterator[Check]:
    names = match["names"].split()
    if match["program"] not in _TAKE_SEVERAL_TASKS:
        names = names[:1]
    may_be_built_in = match["program"] in _HAVE_COMMANDS_OF_THEIR_OWN and not match["run"]
    for name in names:
        purpose = _purpose_of_task(name)
        if may_be_built_in and (purpose == OTHER_TASK or name == "ci"):
            continue
        yield Check(purpose, match["runner"] + name, name, is_task=True)


def _purpose_of_task(name: str) -> str:
    words = re.split(r"[:_-]", name.lower())
    for word in words:
        if word in _PURPOSE_BY_WORD and not {"gen", "generate", "setup", "install"}.intersection(words):
            return _PURPOSE_BY_WORD[word]
    return OTHER_TASK if _WORDS_FOR_ALL_CHECKS.isdisjoint(words) else CHECKING


def plain(piece: str) -> str:
    """Returns a simple command without its wrappers and redirections, or "" if it only looks."""
    words = shell.words(piece)
    if not words or shell.is_lookup_program(words[0]) or words[-1] in ("--help", "--version", "--list"):
        return ""
    text = " ".join(words).partition(" >")[0]
    wrapper = _WRAPPER.match(text)
    return text[wrapper.end() :] if wrapper else text
