"""Finds the reducers of other packages, and runs each in a process of its own.

There it can print, exit, crash or hang without harm to the command or to an MCP server.
"""

import json
import os
import re
import subprocess
import sys
from dataclasses import asdict, dataclass
from importlib import metadata

import msgspec

from engram_core import paths
from engram_core.errors import Unavailable
from engram_core.model.reduction import ReducerInput, Reduction
from engram_core.reducers import child
from engram_core.reducers.child import Order, Reply

GROUP = "engram.reducers"

_SECONDS = 120
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,29}")


@dataclass(frozen=True)
class Installed:
    name: str
    package: str
    target: str  # module:function
    problem: str  # why it cannot have its name


def find(own_folder: str, taken: list[str]) -> list[Installed]:
    """Looks in Engram's environment and then in `own_folder`. Of two packages, the first by name wins."""
    owners = dict.fromkeys(taken, "a built-in reducer")
    found = []
    for package, entry in _entry_points(_search_path(own_folder)):
        problem = ""
        if not _NAME.fullmatch(entry.name):
            problem = "a name is up to 30 small letters, digits, - and _, and starts with a letter"
        elif entry.name in owners:
            problem = f"its name is taken by {owners[entry.name]}"
        owners.setdefault(entry.name, package)
        found.append(Installed(entry.name, package, entry.value, problem))
    return found


def describe(reducer: Installed, own_folder: str) -> Reply:
    """Imports it, without running it."""
    return _ask(Order(reducer.target, _search_path(own_folder)), cwd=None)


def run(reducer: Installed, own_folder: str, given: ReducerInput) -> Reduction:
    """Raises Unavailable, with words of the reducer's that are not yet redacted."""
    order = Order(reducer.target, _search_path(own_folder), str(given.folder), given.branch, given.text)
    reply = _ask(order, cwd=order.folder)
    if reply.reduction is None:
        raise Unavailable(reply.problem)
    return reply.reduction


def _search_path(own_folder: str) -> list[str]:
    """Leaves out the current folder, which `python -m` puts on the path and which may be anybody's clone."""
    here = os.path.realpath(os.curdir)
    return [*[folder for folder in sys.path if os.path.realpath(folder) != here], own_folder]


def _entry_points(search_path: list[str]) -> list[tuple[str, metadata.EntryPoint]]:
    by_package: dict[str, list[metadata.EntryPoint]] = {}
    for distribution in metadata.distributions(path=search_path):
        entries = _reducers_of(distribution)
        if entries:
            by_package.setdefault(distribution.name or "an unnamed package", entries)
    return [(package, entry) for package in sorted(by_package) for entry in by_package[package]]


def _reducers_of(distribution: metadata.Distribution) -> list[metadata.EntryPoint]:
    try:
        return list(distribution.entry_points.select(group=GROUP))
    except (ValueError, TypeError, OSError):  # one damaged package must not hide the others
        return []


def _ask(order: Order, cwd: str | None) -> Reply:
    try:
        process = subprocess.run(
            paths.python_command(sys.executable, child.__name__),
            input=json.dumps(asdict(order)).encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # what a reducer prints is not redacted
            cwd=cwd,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return Reply(problem=f"it is over the limit of {_SECONDS} seconds")
    try:
        return msgspec.json.decode(process.stdout, type=Reply)
    except msgspec.ValidationError as error:
        return Reply(problem=f"its result is not a valid Reduction: {error}")
    except msgspec.DecodeError:
        return Reply(problem=f"it ended without a result, with exit code {process.returncode}")
