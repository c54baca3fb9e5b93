"""Finds Engram's modules for a hook or a worker by their names alone.

Python's own finder lists each package's folder and looks at it again for every module. A hook imports some
fifty, so that adds up to a millisecond. Loading and the bytecode cache stay Python's.
"""

from __future__ import annotations

import os
import sys
from _frozen_importlib import ModuleSpec  # `importlib.machinery` has these too, and is a slow import
from _frozen_importlib_external import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class _Finder:
    def find_spec(self, name: str, folders: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """Returns None for what is not Engram's or not there, which leaves it to Python's finders."""
        if not folders or not name.startswith("engram_core."):
            return None
        path = folders[0] + os.sep + name.rpartition(".")[2]
        if os.path.isfile(file := f"{path}.py"):
            return _spec_of(name, file)
        if os.path.isfile(file := f"{path}{os.sep}__init__.py"):
            spec = _spec_of(name, file)
            spec.submodule_search_locations = [path]
            return spec
        return None


def _spec_of(name: str, file: str) -> ModuleSpec:
    spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
    spec.has_location = True
    return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
