"""Standing problems. Each is told once at a session's start, and listed by `status` until it clears.

They are files, so that a broken database or a missing environment can be reported too.
"""

import os
import time

from engram_core import paths

_TOLD = ".told"


def _path(key: str) -> str:
    return paths.data(paths.NOTICES, key)


def post(key: str, text: str) -> None:
    told = _path(key) + _TOLD
    paths.write_whole(told if os.path.exists(told) else _path(key), text)


def was_posted(key: str) -> bool:
    return os.path.exists(_path(key) + _TOLD) or os.path.exists(_path(key))


def age(key: str) -> float:
    """Seconds since it was last posted; infinite if it is not standing."""
    files = filter(os.path.exists, (_path(key), _path(key) + _TOLD))
    return min((time.time() - os.path.getmtime(file) for file in files), default=float("inf"))


def clear(key: str) -> None:
    paths.remove(_path(key))
    paths.remove(_path(key) + _TOLD)


def clear_if_told(key: str) -> None:
    paths.remove(_path(key) + _TOLD)


def standing() -> dict[str, str]:
    names = paths.names_in(paths.data(paths.NOTICES))
    return {name.removesuffix(_TOLD): paths.read_text(_path(name)) for name in names}


def take_untold(mark_told: bool) -> list[str]:
    texts = []
    for name in paths.names_in(paths.data(paths.NOTICES)):
        if name.endswith(_TOLD):
            continue
        text = paths.read_text(_path(name))
        try:
            if mark_told:
                os.rename(_path(name), _path(name) + _TOLD)
        except OSError:
            continue  # another session is telling it
        texts.append(text)
    return texts
