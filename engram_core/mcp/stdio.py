"""MCP's stdio transport, with a limit on the length of a request."""

import io
import json
import os
import re
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, BinaryIO, cast

import anyio
from anyio.to_thread import run_sync
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import INVALID_REQUEST, ErrorData, JSONRPCError

from engram_core import limits

_STDIN = 0
_MEBIBYTE = 2**20
_MOST_SKIPPED_MIB = 2048  # a line that goes on after this is taken to be endless
_END_BYTES = 200  # a request's id stands within these, at one of its ends
_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[\w.:-]*")'
_ID_AT_START = re.compile(rb"\s*\{[^{]*?" + _ID)
_PROBE = re.compile(rb'"method"\s*:\s*"server/discover"')
_HANDSHAKE = re.compile(rb'"method"\s*:\s*"initialize"')
_ID_AT_END = re.compile(_ID + rb"[^{}]*\}\s*\Z")


@asynccontextmanager
async def limited_stdio() -> AsyncIterator[tuple[Any, Any]]:
    """Yields the streams of requests and replies. A request that is too long is answered with an error."""
    stdin = _take_stdin()

    async def lines() -> AsyncIterator[str]:
        await run_sync(_skip_abandoned_probe, stdin)
        while line := await run_sync(stdin.readline, limits.STDIO_REQUEST + 1):
            if len(line) <= limits.STDIO_REQUEST or line.endswith(b"\n"):
                yield line.decode("utf-8", "replace")
                continue
            end = await run_sync(_skip_rest_of_line, stdin, line[-_END_BYTES:])
            await replies.send(_refusal(line[:_END_BYTES], end))
            if not end.endswith(b"\n"):
                return

    # The package only iterates over the file that it is given.
    async with stdio_server(stdin=cast("anyio.AsyncFile[str]", lines())) as (requests, replies):
        yield requests, replies


def _take_stdin() -> BinaryIO:
    """Returns stdin, and leaves an empty one in its place so that no child process reads a request."""
    if sys.__stdin__ is None:  # it was closed
        return sys.stdin.buffer
    stdin = os.fdopen(os.dup(_STDIN), "rb", buffering=_MEBIBYTE)
    with open(os.devnull, "rb") as empty:
        os.dup2(empty.fileno(), _STDIN)
    return stdin


def _skip_abandoned_probe(stdin: BinaryIO) -> None:
    """Skips a probe for the newer protocol if the client has given up on it, as after a slow start.

    It then sends the older handshake, which the package refuses once it has answered the probe.
    """
    if not isinstance(stdin, io.BufferedReader):
        return
    first_line, _, later_lines = stdin.peek().partition(b"\n")
    if _PROBE.search(first_line) and _HANDSHAKE.search(later_lines):
        stdin.readline()


def _skip_rest_of_line(stdin: BinaryIO, end: bytes) -> bytes:
    """Returns the line's last bytes. `end` holds the last that were read before."""
    for _ in range(_MOST_SKIPPED_MIB):
        part = stdin.readline(_MEBIBYTE)
        end = (end + part[-_END_BYTES:])[-_END_BYTES:]
        if not part or part.endswith(b"\n"):
            break
    return end


def _refusal(start: bytes, end: bytes) -> SessionMessage:
    found = _ID_AT_START.match(start) or _ID_AT_END.search(end)
    try:
        request_id = json.loads(found[1]) if found else None
    except ValueError:
        request_id = None
    message = f"the request is over the limit of {limits.STDIO_REQUEST // _MEBIBYTE} MiB; shorten it"
    error = ErrorData(code=INVALID_REQUEST, message=message)
    return SessionMessage(JSONRPCError(jsonrpc="2.0", id=request_id, error=error))
