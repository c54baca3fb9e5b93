"""Answers `search --json` and `statusline` without click, which takes longer to import than either to run.

`ingest --explain` is answered here too, as a slash command shows it before the environment may be built.
All call the same use case as the full command. Anything unusual, and every refusal, is left to that command.
"""

from __future__ import annotations

import os
import sys

from engram_core.errors import EngramError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.app.core import Core
    from engram_core.app.search import Query

_MOST_DIGITS = 9  # int() refuses a very long number
_SWITCHES = ("--json", "--all-projects")
_FLAGS_WITH_A_VALUE = ("-n", "--project", "--in", "--kind", "--tag", "--agent", "--since", "--until")


def exit_if_answered(core: Core, arguments: list[str]) -> None:
    """Prints the answer and ends the process, or else prints nothing and returns."""
    if arguments == ["statusline"]:
        from engram_core.cli.status_bar import line_for_stdin

        text: str | None = line_for_stdin(core)
    elif arguments[:1] == ["search"] and "--json" in arguments:
        text = _search(core, arguments[1:])
    elif arguments == ["ingest", "--explain"] and not core.unchecked_settings.problem:
        from engram_core.app import keeping
        from engram_core.views.keeping import explanation_and_question

        text = explanation_and_question(keeping.choice(core), core.command)
    else:
        return
    if text is None:
        core.close()
        return
    try:
        sys.stdout.buffer.write(text.encode("utf-8", "replace") + b"\n")
        sys.stdout.flush()
    except OSError:  # the reader has gone
        os._exit(1)
    os._exit(0)  # as a hook does: closing the store would checkpoint it, which is the worker's job


def _search(core: Core, arguments: list[str]) -> str | None:
    from engram_core.app import search
    from engram_core.app.failures import STORE_FAILURES
    from engram_core.text import jsontext
    from engram_core.views.entries import hit_as_json

    try:
        if not search.needs_no_packages(core):
            return None
        query = _query_from(core, arguments)
        if query is None:
            return None
        hits = search.search(core, query).hits
    except (EngramError, ModuleNotFoundError, *STORE_FAILURES):  # other languages need a package
        return None
    return jsontext.dumps([hit_as_json(hit) for hit in hits], ascii_only=False)


def _query_from(core: Core, arguments: list[str]) -> Query | None:
    """Returns None for arguments that only click can read, or can refuse in its own words."""
    from engram_core.app import scope, search
    from engram_core.text import moments

    words = []
    values: dict[str, str] = {}
    kinds = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument in _FLAGS_WITH_A_VALUE:
            value = next(remaining, "")
            if not value or value.startswith("-"):
                return None
            if argument in ("--since", "--until") and not moments.is_plain(value):
                return None
            values[argument] = value
            if argument == "--kind":
                kinds.append(value)
        elif not argument.startswith("-"):
            words.append(argument)
        elif argument not in _SWITCHES:
            return None

    all_projects = "--all-projects" in arguments
    most = values.get("-n", str(search.DEFAULT_HITS))
    part = values.get("--in")
    if not words or (all_projects and "--project" in values):
        return None
    if not most.isdecimal() or len(most) > _MOST_DIGITS or int(most) > search.MOST_HITS:
        return None
    if part and part not in search.PARTS:
        return None
    return search.Query(
        " ".join(words).strip(),
        scope.place_of(core, values.get("--project")),
        all_projects=all_projects,
        most=int(most),
        sources=search.PARTS[part] if part else (),
        kinds=kinds,
        tag=values.get("--tag", ""),
        agent=values.get("--agent", ""),
        since=values.get("--since", ""),
        until=values.get("--until", ""),
    )
