"""`search --json` and `statusline` on the standard library, as importing click takes longer than either.

Anything out of the ordinary, every refusal included, is left to the full command.
"""

from __future__ import annotations

import os
import sys
import time

from engram_core.data_folder import users_folder
from engram_core.errors import EngramError

_SEARCH_VALUES = ("-n", "--project", "--in", "--kind", "--tag", "--agent", "--since", "--until")


def exit_if_answered(arguments: list[str]) -> None:
    if arguments == ["statusline"]:
        from engram_core.cli.statusline import for_stdin

        answer = for_stdin(None)[0]
    elif arguments[:1] == ["search"] and "--json" in arguments:
        from engram_core.store.connection import DatabaseError

        try:
            answer = _search(arguments[1:])
        except (EngramError, DatabaseError, OSError):
            return
    else:
        return
    if answer:
        try:
            sys.stdout.buffer.write(answer.encode("utf-8", "replace") + b"\n")
            sys.stdout.flush()
        except OSError:
            os._exit(1)
        os._exit(0)  # skips the interpreter's teardown


def _search(arguments: list[str]) -> str:
    from engram_core import project, settings
    from engram_core.search import find, present
    from engram_core.store import identity, inbox, index
    from engram_core.text import jsontext

    words, given, rest = [], {}, iter(arguments)
    for argument in rest:
        if argument in _SEARCH_VALUES:
            given[argument.lstrip("-")] = next(rest, "")
        elif not argument.startswith("-"):
            words.append(argument)
        elif argument not in ("--json", "--all-projects"):
            return ""
    everywhere, most = "--all-projects" in arguments, given.get("n", str(find.HITS))
    folder = os.path.abspath(os.path.expanduser(given.get("project", ".")))
    is_ordinary = (
        words
        and all(value and not value.startswith("-") for value in given.values())
        and (most.isdecimal() and len(most) < 5 and 0 < int(most) <= find.MOST_HITS)
        and given.get("in", "memories") in find.PLACES
        and os.path.isdir(folder)
        and not (everywhere and "project" in given)
    )
    db = inbox.open_if_current(users_folder()) if is_ordinary and not settings.load().semantic else None
    if db is None or index.is_behind(db):
        return ""
    filters = find.filters_for(None if everywhere else identity.find(db, project.locate(folder)), given)
    hits, names = find.find(db, " ".join(words), filters, int(most), time.time()), index.project_names(db)
    return jsontext.dumps([present.describe_hit(hit, names) for hit in hits], ascii_only=False)
