"""Tells which pull requests a shell command or an MCP call opened, or gave a new title."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engram_core.text.invocations import Invocation, invocations_in
from engram_core.text.regexes import regex

_CREATING = (["gh", "pr", "create"], ["gh", "pr", "new"], ["glab", "mr", "create"], ["glab", "mr", "new"])
_EDITING = (["gh", "pr", "edit"], ["glab", "mr", "update"])
_OPTIONS_THAT_OPEN_NONE = frozenset({"--dry-run", "--web", "-w", "--help"})
_TITLE_OPTION = regex(r"(?:--title=?|-t=?)(.*)", re.DOTALL)
# What only the shell knew: "$TITLE" or "$(git log -1 --format=%s)".
_EXPANSION = regex(r"\$\(|^\$\{?[A-Za-z_]")
# A pull request as an argument: "12", "#12", "!12" or its address.
_NAMED = regex(r"(?:[#!]|https?://\S+/)?(\d{1,9})/?")
_API_PATH = regex(r"/?repos/[^/]+/[^/]+/pulls(?:/(\d{1,9}))?")
_ADDRESS = regex(r"https?://[^\s\"]{1,300}/(?:pulls?|merge_requests|pull-requests)/(\d{1,9})")
_REFUSAL = regex(r"already exists|\bfailed\b|^(?:fatal|error|aborted|GraphQL):", re.M | re.IGNORECASE)
_TOOL = regex(r"(create|update)_?(?:pull|merge)_?request\Z", re.IGNORECASE)
_NUMBER_ARGUMENTS = ("pullNumber", "pull_number", "merge_request_iid", "pullRequestId")


class PullRequest(NamedTuple):
    title: str
    number: str  # empty if it is not shown
    is_new: bool


def may_name_one(command: str) -> bool:
    """A cheap test, which most commands fail."""
    if "gh " in command and (" pr " in command or ("gh api " in command and "title=" in command)):
        return True
    return "glab " in command and " mr " in command


def is_tool_for_one(tool: str) -> bool:
    return tool.endswith("equest") and bool(_TOOL.search(tool))


def of_command(command: str, outcome: str, output: str) -> Iterator[PullRequest]:
    """Yields those that the command is seen to have opened or renamed."""
    is_refused = bool(_REFUSAL.search(output))
    # A refusal names the pull request that exists, and a push offers the address of a new one's form.
    numbers = iter([] if "already exists" in output else dict.fromkeys(_ADDRESS.findall(output)))
    for invocation in invocations_in(command):
        request = _by_api(invocation) or _by_subcommand(invocation)
        if request is None:
            continue
        number = next(numbers, "")
        has_succeeded = outcome == "ok" and (invocation.is_checked or not is_refused)
        if request.title and not _EXPANSION.search(request.title) and (number or has_succeeded):
            yield request._replace(number=request.number or number)


def of_tool_call(tool: str, arguments: dict[str, object], output: str) -> PullRequest | None:
    """Returns the one of a call that succeeded."""
    name = _TOOL.search(tool)
    title = arguments.get("title")
    if name is None or not isinstance(title, str):
        return None
    given = [str(arguments[key]) for key in _NUMBER_ARGUMENTS if key in arguments]
    numbers = [number for number in given if _NAMED.fullmatch(number)] + _ADDRESS.findall(output)
    return PullRequest(title, numbers[0] if numbers else "", is_new=name[1].lower() == "create")


def _by_subcommand(invocation: Invocation) -> PullRequest | None:
    words = _without_repository(invocation.arguments)
    start = [invocation.program, *words[:2]]
    arguments = words[2:]
    if start not in (*_CREATING, *_EDITING) or not _OPTIONS_THAT_OPEN_NONE.isdisjoint(arguments):
        return None
    title = number = ""
    remaining = iter(arguments)
    for argument in remaining:
        if option := _TITLE_OPTION.fullmatch(argument):
            title = option[1] or next(remaining, "")
        elif argument in ("--body", "-b", "--description", "--milestone", "-m"):
            next(remaining, "")
        elif start in _EDITING and (named := _NAMED.fullmatch(argument)):
            number = named[1]
    return PullRequest(title, number, is_new=start in _CREATING)


def _without_repository(arguments: list[str]) -> list[str]:
    """The option may also stand before either word of the subcommand."""
    for index, argument in enumerate(arguments[:2]):
        if argument in ("-R", "--repo"):
            return arguments[:index] + arguments[index + 2 :]
        if argument.startswith("--repo="):
            return arguments[:index] + arguments[index + 1 :]
    return arguments


def _by_api(invocation: Invocation) -> PullRequest | None:
    arguments = invocation.arguments
    if [invocation.program, *arguments[:1]] != ["gh", "api"]:
        return None
    paths = [path for argument in arguments if (path := _API_PATH.fullmatch(argument))]
    titles = [argument.removeprefix("title=") for argument in arguments if argument.startswith("title=")]
    if not paths or not titles:
        return None
    return PullRequest(titles[0], paths[0][1] or "", is_new=not paths[0][1])
