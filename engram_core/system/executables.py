"""Asks the operating system which file a process runs."""

import os
import sys

if sys.platform == "darwin":
    import ctypes

    _LONGEST_PATH = 4096  # PROC_PIDPATHINFO_MAXSIZE

    def _ask(pid: int) -> str:
        path = ctypes.create_string_buffer(_LONGEST_PATH)
        length = ctypes.CDLL("/usr/lib/libproc.dylib").proc_pidpath(pid, path, _LONGEST_PATH)
        return os.fsdecode(path.value) if length > 0 else ""

elif sys.platform == "win32":
    import _winapi
    import ctypes
    from ctypes import wintypes

    _LONGEST_PATH = 32_768
    _QUERY_LIMITED_INFORMATION = 0x1000

    def _ask(pid: int) -> str:
        path = ctypes.create_unicode_buffer(_LONGEST_PATH)
        size = wintypes.DWORD(_LONGEST_PATH)
        query = ctypes.WinDLL("kernel32").QueryFullProcessImageNameW
        handle = _winapi.OpenProcess(_QUERY_LIMITED_INFORMATION, False, pid)
        try:
            has_answered = query(wintypes.HANDLE(handle), 0, path, ctypes.byref(size))
        finally:
            _winapi.CloseHandle(handle)
        return path.value if has_answered else ""

else:

    def _ask(pid: int) -> str:
        return os.readlink(f"/proc/{pid}/exe").removesuffix(" (deleted)")  # as by an update


def executable_of(pid: int) -> str:
    """Returns its path, or "" if the process has gone or may not be inspected."""
    try:
        return _ask(pid)
    except OSError:
        return ""
