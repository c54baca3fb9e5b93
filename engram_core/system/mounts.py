"""Whether a folder is on a network mount, where SQLite's WAL is not safe."""

import os
import re
import subprocess
import sys

from engram_core import paths

_NETWORK = (
    "nfs",
    "cifs",
    "smb",
    "afs",
    "afp",
    "webdav",
    "ceph",
    "lustre",
    "fuse.sshfs",
    "fuse.glusterfs",
    "9p",
)


def network_filesystem(folder: str) -> str:
    """Its type, or nothing for a local one."""
    folder = os.path.realpath(folder)  # on Windows, this also turns a mapped drive into its share
    if os.name == "nt":
        return "a share" if folder.startswith("\\\\") else ""
    holding = [(point, kind) for point, kind in _mounts() if f"{folder}/".startswith(point.rstrip("/") + "/")]
    kind = max(reversed(holding), key=lambda mount: len(mount[0]))[1] if holding else ""
    return kind if kind.startswith(_NETWORK) else ""


def _mounts() -> list[tuple[str, str]]:
    if sys.platform == "darwin":
        listed = subprocess.run(
            ["/sbin/mount"], capture_output=True, encoding="utf-8", errors="replace"
        ).stdout
        return re.findall(r"(?m) on (/.*) \((\w+)", listed)
    rows = map(str.split, paths.read_text("/proc/mounts").splitlines())
    return [(row[1].replace("\\040", " "), row[2]) for row in rows]
