"""One model call in a child process, so that a deadline can end it and all that it started."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import msgspec

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.llm import login
from engram_core.llm.protocol import Answer, Destination, Request
from engram_core.system import processes


def obstacle(destination: Destination, env: Mapping[str, str], command: str) -> str:
    """Why no call can even be tried, if so."""
    if destination.backend == "openai" and not destination.model:
        return f"the openai backend has no default model; run `{command} config set model NAME`"
    if destination.backend == "openai" and not (destination.base_url or env.get(login.OPENAI_KEY)):
        return f"the openai backend has no server; run `{command} config set base_url URL`"
    if destination.backend == "claude" and not destination.client:
        return f"the claude command was not found; run `{command} config set claude_path PATH`"
    if destination.backend == "anthropic" and not (env.get(login.API_KEY) or env.get("ANTHROPIC_AUTH_TOKEN")):
        return f"the anthropic backend has no key; set {login.API_KEY}"
    return ""


def call(
    folder: DataFolder,
    request: Request,
    destination: Destination,
    env: Mapping[str, str],
    seconds: float,
    meanwhile: Callable[[], object],
) -> Answer:
    """`meanwhile` runs a few times a second until the answer comes."""
    empty_folder = folder.file(paths.RUN, "empty")
    paths.make_folder(empty_folder)
    child = subprocess.Popen(
        [*paths.python_command(sys.executable, "engram_core.llm.child"), str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=empty_folder,
        env={**login.without_session(env), "ENGRAM_DIGEST_CHILD": "1"},  # silences our hooks, should any fire
        start_new_session=True,
    )
    assert child.stdin and child.stdout
    deadline, stdout, said = time.monotonic() + seconds, child.stdout, list[bytes]()
    listener = threading.Thread(target=lambda: said.append(stdout.readline()), daemon=True)
    listener.start()
    try:
        with suppress(OSError):  # it has died already, which is found below
            child.stdin.write(msgspec.json.encode((request, destination)) + b"\n")
            child.stdin.flush()
        listener.join(0.1)
        while not said:
            if time.monotonic() > deadline:
                return Answer(error=f"no answer within {seconds:g} s (the digest_timeout setting)")
            meanwhile()
            listener.join(0.1)
        return msgspec.json.decode(said[0], type=Answer)
    except msgspec.DecodeError:
        return Answer(error="the model call's process ended without an answer")
    finally:
        processes.end_group(child.pid)  # it is not reaped yet, so its id cannot have passed to anything else
        with suppress(OSError):
            child.stdin.close()
        child.wait()
