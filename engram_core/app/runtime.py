"""Finds the interpreter that has Engram's dependencies. Every command starts here, so it imports little."""

from engram_core.setup import environment


def is_built() -> bool:
    return bool(environment.ready_python())


def python() -> str:
    """Returns the interpreter's path. It first builds the environment if need be, which takes a while."""
    return environment.ensure()
