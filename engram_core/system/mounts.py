"""Tells whether a folder is on a network mount, where SQLite's WAL is not safe."""

import os
import re
import subprocess
import sys
from typing import NamedTuple

from engram_core import paths

# How the names of network file systems start, so that "nfs" covers "nfs4".
_NETWORK_FILESYSTEMS = (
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

# The mount point and the file system in a line of macOS's `mount`: "//me@nas/a on /Volumes/a (smbfs, nodev)"
_MACOS_MOUNT = re.compile(r" on (?P<point>/.*) \((?P<filesystem>\w+)")


class _Mount(NamedTuple):
    point: str
    filesystem: str


def network_filesystem(folder: str) -> str:
    """Returns the name of the folder's file system if that is a network one, or else ""."""
    folder = os.path.realpath(folder)  # on Windows, this also turns a mapped drive into its share
    if os.name == "nt":
        return "a share" if folder.startswith("\\\\") else ""
    filesystem = _filesystem_of(folder)
    return filesystem if filesystem.startswith(_NETWORK_FILESYSTEMS) else ""


def _filesystem_of(folder: str) -> str:
    """Returns that of the deepest mount that holds the folder. Of two at one point, the later counts."""
    deepest = _Mount(point="", filesystem="")
    for mount in _mounts():
        holds_folder = f"{folder}/".startswith(mount.point.rstrip("/") + "/")
        if holds_folder and len(mount.point) >= len(deepest.point):
            deepest = mount
    return deepest.filesystem


def _mounts() -> list[_Mount]:
    if sys.platform == "darwin":
        listing = subprocess.run(["/sbin/mount"], capture_output=True, encoding="utf-8", errors="replace")
        return [_Mount(**match.groupdict()) for match in _MACOS_MOUNT.finditer(listing.stdout)]
    mounts = []
    for line in paths.read_text("/proc/mounts").splitlines():
        _device, point, filesystem, *_options = line.split()
        mounts.append(_Mount(point=point.replace("\\040", " "), filesystem=filesystem))  # an escaped space
    return mounts
