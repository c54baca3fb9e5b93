"""Counts the processor time and the peak memory of a command with all the processes that it detaches.

A small process in between adopts the orphans, and waits for the last of them. Only Linux lets it do that.
"""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_ADOPT_AND_WAIT = """
import ctypes, json, os, sys
PR_SET_CHILD_SUBREAPER = 36
if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
    sys.exit("cannot adopt detached processes")
command = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
seconds = kilobytes = exit_code = 0
while True:
    try:
        child, status, usage = os.wait4(-1, 0)
    except ChildProcessError:
        break
    seconds += usage.ru_utime + usage.ru_stime
    kilobytes = max(kilobytes, usage.ru_maxrss)
    if child == command:
        exit_code = os.waitstatus_to_exitcode(status)
print("\\n" + json.dumps([seconds, kilobytes / 1024]), file=sys.stderr)
sys.exit(exit_code)
"""


class Usage(NamedTuple):
    seconds: float  # of all the processes together, in user and system mode
    megabytes: float  # the peak of the largest
    printed: str  # by the command


def usage_of(command: Sequence[object], stdin: str = "", env: Mapping[str, str] | None = None) -> Usage:
    """Runs the command, and returns once every process that it started has ended."""
    if sys.platform != "linux":
        sys.exit("Only Linux can count the time of detached processes.")
    wrapped = [sys.executable, "-I", "-S", "-c", _ADOPT_AND_WAIT, *map(str, command)]
    run = subprocess.run(wrapped, input=stdin, env=env, capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"{command} failed: {run.stderr}")
    seconds, megabytes = json.loads(run.stderr.splitlines()[-1])
    return Usage(seconds, megabytes, run.stdout)
