"""The process that makes one model call. It leads its own process group, and dies with its parent."""

import gc
import sys
import threading

import msgspec

from engram_core.llm.protocol import Answer, Backend, Destination, Request
from engram_core.system import processes


def _backend(name: str) -> Backend:
    # Each takes a second or more to import.
    if name == "claude":
        from engram_core.llm import claude

        return claude
    if name == "openai":
        from engram_core.llm import openai_api

        return openai_api
    from engram_core.llm import anthropic_api

    return anthropic_api


def main() -> None:
    gc.disable()  # it lives for one call, most of which is importing
    request, destination = msgspec.json.decode(sys.stdin.buffer.readline(), type=tuple[Request, Destination])
    threading.Thread(target=processes.end_group_with_parent, args=[int(sys.argv[1])], daemon=True).start()
    try:
        answer = _backend(destination.backend).ask(request, destination)
    except Exception as error:  # noqa: BLE001 - the process boundary; the worker logs it
        answer = Answer(error=f"{type(error).__name__}: {error}")
    sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
    sys.stdout.flush()
