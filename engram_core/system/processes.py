"""Starting, watching and ending processes, where POSIX and Windows differ. Hooks import this."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

if sys.platform == "win32":
    import _winapi

    def spawn_detached(command: list[str], env: dict[str, str]) -> None:
        """Starts a process that outlives this one, with no input or output."""
        import subprocess

        def spawn(flags: int) -> None:
            nowhere = subprocess.DEVNULL
            subprocess.Popen(
                command, env=env, creationflags=flags, stdin=nowhere, stdout=nowhere, stderr=nowhere
            )

        # A hidden console, as without one each of its children would open a window.
        detached = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            spawn(detached | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # the terminal's job does not allow it
            spawn(detached)

    def leave_the_session() -> None:
        """Does nothing, as `spawn_detached` has already parted this process from its parent."""

    def replace_with(command: list[str]) -> "NoReturn":
        """Runs the command and exits with its code. Windows has no exec, so this process holds its locks."""
        import signal
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))

    def _has_ended(pid: int, milliseconds: int) -> bool:
        """Waits this long at most for a process to end, and returns whether it has."""
        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except OSError as error:
            return not isinstance(error, PermissionError)  # another user's process is still there
        try:
            return _winapi.WaitForSingleObject(handle, milliseconds) == _winapi.WAIT_OBJECT_0
        finally:
            _winapi.CloseHandle(handle)

    def is_gone(pid: int) -> bool:
        return _has_ended(pid, 0)  # here `os.kill(pid, 0)` would send Ctrl-C

    def end_group(leader: int) -> None:
        """Kills a process and all its descendants."""
        import subprocess

        program = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([program, "/T", "/F", "/PID", str(leader)], capture_output=True)

    def end_group_with_parent(parent: int) -> None:
        """Waits for the parent to end, then kills this process and its descendants."""
        _has_ended(parent, _winapi.INFINITE)
        end_group(os.getpid())
        os._exit(1)

else:
    from engram_core import paths

    _SIGKILL = 9  # `signal` is too slow an import for a hook
    _OWN_GROUP = 0

    def spawn_detached(command: list[str], env: dict[str, str]) -> None:
        """Starts a process in a group of its own, with no input or output.

        It does not get a session of its own, as `posix_spawn` lacks `setsid` in conda's and uv's builds
        of Python. The process calls `leave_the_session` for that.
        """
        nowhere = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
        os.posix_spawn(command[0], command, env, file_actions=nowhere, setpgroup=0)

    def leave_the_session() -> None:
        """Carries on as a grandchild of the hook, in a new session.

        An agent kills the children of a hook that has timed out, but not its grandchildren.
        """
        is_parent = os.fork() != 0
        if is_parent:
            os._exit(0)
        os.setsid()

    def replace_with(command: list[str]) -> "NoReturn":
        """Runs the command in place of this process."""
        os.execv(command[0], command)

    def is_gone(pid: int) -> bool:
        try:
            os.kill(pid, 0)
        except (ProcessLookupError, OverflowError):
            return True
        except PermissionError:
            pass  # it exists, and is another user's
        return _is_zombie(pid)

    def _is_zombie(pid: int) -> bool:
        """Returns whether the process has ended, but its parent has not collected it."""
        stat = paths.read_text(f"/proc/{pid}/stat")  # "PID (NAME) STATE …"
        after_name = stat.rpartition(") ")[2]
        return after_name.startswith("Z")

    def end_group(leader: int) -> None:
        """Kills every process in the leader's group."""
        try:
            os.killpg(leader, _SIGKILL)
        except (ProcessLookupError, PermissionError):
            pass

    def end_group_with_parent(parent: int) -> None:
        """Waits for the parent to end, then kills this process's group.

        The parent holds this process's stdin open and never writes to it again, so the read ends with it.
        """
        os.read(0, 1)
        end_group(_OWN_GROUP)
