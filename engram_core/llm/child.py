"""The process that makes one model call. It leads its own process group, and dies with its parent."""

import sys
import threading

import msgspec

from engram_core.llm.protocol import Answer, Backend, Destination, Request
from engram_core.system import processes


def main() -> None:
    """Reads a request from stdin and writes its answer to stdout. The one argument is the parent's pid."""
    line = sys.stdin.buffer.readline()
    request, destination = msgspec.json.decode(line, type=tuple[Request, Destination])

    parent_pid = int(sys.argv[1])
    threading.Thread(target=processes.end_group_with_parent, args=[parent_pid], daemon=True).start()
    try:
        answer = _import_backend(destination.backend).ask(request, destination)
    except Exception as error:  # noqa: BLE001 - the process boundary; the worker logs it
        answer = Answer(error=f"{type(error).__name__}: {error}")
    sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
    sys.stdout.flush()


def _import_backend(name: str) -> Backend:
    """Imports only the backend that is needed, as each takes a second or more."""
    if name == "claude":
        from engram_core.llm import claude

        return claude
    if name == "openai":
        from engram_core.llm import openai_api

        return openai_api
    from engram_core.llm import anthropic_api

    return anthropic_api
