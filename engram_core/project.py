"""Which project a folder belongs to. Reads git's files, as running git would double a hook's time."""

from __future__ import annotations

import os

from engram_core.paths import read_text
from engram_core.text import jsontext
from engram_core.text.strings import fingerprint, storable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Place

MARKER = ".engram-project.json"


def locate(folder: str) -> Place:
    if not os.path.isabs(folder):  # an imported transcript from another system
        return _place([f"folder:{folder}"], folder)
    start = os.path.realpath(folder)
    root = marked = marked_id = git_dir = ""
    for parent in _upwards(start):
        if not marked_id:
            marked, marked_id = parent, _marker_id(parent)
        if git_dir := _git_dir(parent):
            root = parent
            break
    keys = [f"id:{marked_id}"] if marked_id else []
    if not git_dir:
        root = marked if marked_id else start
        return _place([*keys, f"folder:{root}"], root)

    common = os.path.realpath(os.path.join(git_dir, read_text(f"{git_dir}/commondir")))
    if marked_id and marked != root:  # one part of a monorepo, named on its own
        place = _place([*keys, f"folder:{marked}"], marked)
    else:
        remote = normalise_remote(_remote_url(common))
        keys += [f"remote:{remote}"] if remote else []
        keys += [*_birthmark(common), f"repo:{common}", f"folder:{root}"]
        place = _place(keys, root, name_from=common.removesuffix(os.sep + ".git").removesuffix(".git"))
    place["branch"], place["head"] = _checkout(git_dir, common)
    return place


def unusable_marker(folder: str) -> str:
    """The nearest marker file above a folder, if it names no project."""
    for parent in _upwards(os.path.realpath(folder)):
        if os.path.isfile(f"{parent}/{MARKER}"):
            return "" if _marker_id(parent) else f"{parent}/{MARKER}"
        if _git_dir(parent):
            break
    return ""


def locate_session(cwd: str, launched_in: str) -> Place:
    """Without git or a marker, a `cd` into a subfolder would otherwise make another project."""
    place = locate(os.path.abspath(cwd))
    wandered = launched_in and place["root"].startswith(os.path.realpath(launched_in) + os.sep)
    return locate(launched_in) if wandered and place["keys"][0].startswith("folder:") else place


def is_in_repository(stored_path: str) -> bool:
    return (
        bool(stored_path) and not stored_path.startswith(("/", "\\", "~", "..")) and stored_path[1:2] != ":"
    )


def default_id(place: Place) -> str:
    """The same on every machine for a project with a marker or a remote."""
    return fingerprint(place["keys"][0])


def normalise_remote(url: str) -> str:
    """`host/owner/repo`, whatever the protocol, port or credentials."""
    if "://" in url:
        scheme, _, rest = url.partition("://")
        host, _, path = (rest if scheme == "file" else rest.rpartition("@")[2]).partition("/")
        host = host.partition(":")[0]
    elif ":" in url.partition("/")[0] and url[1:2] != ":":
        host, _, path = url.partition(":")
        host = host.rpartition("@")[2]
    elif url.startswith("/") or url[1:2] == ":":  # or a drive
        host, path = "", url
    else:
        return ""  # a relative path means something else in every clone
    path = path.partition("?")[0].strip("/").removesuffix(".git").rstrip("/")
    return f"{host}/{path}".lower() if host else f"/{path}"


def _place(keys: list[str], root: str, name_from: str = "") -> Place:
    name = (name_from or root).replace("\\", "/").rstrip("/").rpartition("/")[2] or root
    return {
        "keys": [storable(key) for key in keys],
        "name": storable(name),
        "root": storable(root),
        "branch": "",
        "head": "",
    }


def _upwards(start: str) -> list[str]:
    """Stops below the home folder: dotfiles kept in git must not make everything one project."""
    stops = (os.path.realpath(os.path.expanduser("~")), os.path.splitdrive(start)[0] + os.sep)
    folders = [start]
    while folders[-1] not in stops and (parent := os.path.dirname(folders[-1])) not in stops:
        if parent == folders[-1]:  # the top of a share
            break
        folders.append(parent)
    return folders


def _marker_id(folder: str) -> str:
    path = f"{folder}/{MARKER}"
    try:
        value = jsontext.read_object(path).get("project_id") if os.path.isfile(path) else None
    except (ValueError, OSError):
        return ""  # `engram doctor` reports it
    return str(value).strip()[:200] if isinstance(value, (str, int)) else ""


def _git_dir(folder: str) -> str:
    path = f"{folder}/.git"
    if os.path.isfile(path):
        path = os.path.join(folder, read_text(path).removeprefix("gitdir:").strip())
    return path if os.path.isfile(f"{path}/HEAD") else ""


def _birthmark(common: str) -> list[str]:
    """Survives renaming the folder: git writes this file once, when it makes the repository."""
    try:
        stat = os.stat(f"{common}/description")
    except OSError:
        return []
    return [f"git:{stat.st_ino}:{stat.st_mtime_ns}"]


def _remote_url(common: str) -> str:
    urls: dict[str, str] = {}
    section = ""
    for raw in read_text(f"{common}/config").splitlines():
        line = raw.strip()
        if line.startswith("["):
            section = line
        elif section.startswith("[remote "):
            key, _, value = line.partition("=")
            if key.strip().lower() == "url":
                urls.setdefault(section, value.strip().strip('"'))
    return urls.get('[remote "origin"]') or next(iter(urls.values()), "")


def _checkout(git_dir: str, common: str) -> tuple[str, str]:
    """The branch and the commit; either is empty where there is none."""
    head = read_text(f"{git_dir}/HEAD")
    if not head.startswith("ref:"):
        return "", storable(head[:64])
    ref = head.removeprefix("ref:").strip()
    if ref.endswith("/.invalid"):  # reftable storage, which only git can read
        return "", ""
    commit = read_text(f"{common}/{ref}")
    if not commit:
        before, found, _ = (read_text(f"{common}/packed-refs") + "\n").partition(f" {ref}\n")
        commit = before.rpartition("\n")[2] if found else ""
    return _without_tokens(storable(ref.removeprefix("refs/heads/"))), storable(commit[:64])


def _without_tokens(branch: str) -> str:
    """The redactor is too slow for a hook, and no one types such a run into a name."""
    for run in "".join(char if char.isalnum() else " " for char in branch).split():
        if len(run) >= 20 and not run.isalpha() and run != run.lower() and sum(map(str.isdigit, run)) > 1:
            branch = branch.replace(run, "[redacted]")
    return branch
