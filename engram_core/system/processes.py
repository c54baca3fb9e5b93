"""Starting, watching and ending processes, where POSIX and Windows differ. Hooks import this."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

if sys.platform == "win32":
    import _winapi

    def spawn_detached(command: list[str], env: dict[str, str]) -> None:
        import subprocess

        def spawn(flags: int) -> None:
            nowhere = subprocess.DEVNULL
            subprocess.Popen(
                command, env=env, creationflags=flags, stdin=nowhere, stdout=nowhere, stderr=nowhere
            )

        # A hidden console, as without one each of its children would open a window.
        alone = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            spawn(alone | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # the terminal's job does not allow it
            spawn(alone)

    def leave_the_session() -> None:
        """It has, when it was spawned."""

    def replace_with(command: list[str]) -> "NoReturn":
        """Windows has no exec, so this process stays to hold its locks and pass on the exit code."""
        import signal
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))

    def _has_ended(pid: int, milliseconds: int) -> bool:
        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except OSError as error:
            return not isinstance(error, PermissionError)
        try:
            return _winapi.WaitForSingleObject(handle, milliseconds) == _winapi.WAIT_OBJECT_0
        finally:
            _winapi.CloseHandle(handle)

    def is_gone(pid: int) -> bool:
        return _has_ended(pid, 0)  # here `os.kill(pid, 0)` would send Ctrl-C

    def end_group(leader: int) -> None:
        import subprocess

        program = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([program, "/T", "/F", "/PID", str(leader)], capture_output=True)

    def end_group_with_parent(parent: int) -> None:
        _has_ended(parent, _winapi.INFINITE)
        end_group(os.getpid())
        os._exit(1)

else:
    from engram_core import paths

    _SIGKILL = 9  # `signal` is too slow an import for a hook

    def spawn_detached(command: list[str], env: dict[str, str]) -> None:
        """Not with `setsid`, which conda's and uv's builds of Python lack here."""
        nowhere = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
        os.posix_spawn(command[0], command, env, file_actions=nowhere, setpgroup=0)

    def leave_the_session() -> None:
        if os.fork():  # the host kills a timed-out hook's children, but not its grandchildren
            os._exit(0)
        os.setsid()

    def replace_with(command: list[str]) -> "NoReturn":
        os.execv(command[0], command)

    def is_gone(pid: int) -> bool:
        try:
            os.kill(pid, 0)
        except (ProcessLookupError, OverflowError):
            return True
        except PermissionError:
            pass
        # Killed, but its parent has not collected it.
        return paths.read_text(f"/proc/{pid}/stat").rpartition(") ")[2].startswith("Z")

    def end_group(leader: int) -> None:
        try:
            os.killpg(leader, _SIGKILL)
        except (ProcessLookupError, PermissionError):
            pass

    def end_group_with_parent(parent: int) -> None:
        """Blocks. The parent holds this process's stdin open, and never writes to it again."""
        os.read(0, 1)
        end_group(0)
