"""Loads SQLite without its statement cache. Only `scripts/hook` imports this, before anything else.

For that cache `_sqlite3` imports `functools`, which takes an eighth of a hook's time, and a hook hardly ever
repeats a statement.
"""

import sys

_LAST_TRIED = (3, 15)  # it rests on what `_sqlite3` takes from `functools`, so a later Python goes without

if sys.version_info[:2] <= _LAST_TRIED and "functools" not in sys.modules:
    sys.modules["functools"] = type(sys)("functools")
    vars(sys.modules["functools"])["lru_cache"] = lambda _size: lambda prepare: prepare
    try:
        import _sqlite3  # noqa: F401
    finally:
        del sys.modules["functools"]
