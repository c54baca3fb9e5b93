"""The hook process: an agent runs it at each event of a session, and waits for it.

`main` reads the event and calls its handler, which is the `handle` function of the module that is named
after the event. To add an event, write such a module and add a line to `main.HANDLERS`.

Imports take most of a hook's time, so it loads only a few small modules, and nothing from outside the
standard library. `tests/hooks/test_imports.py` lists them for each event.
"""
