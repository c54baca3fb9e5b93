"""Tells which remotes are spellings of one address: by an SSH alias, `insteadOf`, or a host's other names.

A remote's key stays as git's configuration spells it, since stores and other devices know it by that.
"""

from urllib.parse import unquote

from engram_core.project import normalise_remote
from engram_core.system import git_config, git_files, ssh_config

# The names under which these hosts offer SSH on port 443.
_MAIN_HOSTS = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
    "www.github.com": "github.com",
}
_AZURE = "dev.azure.com"
_AZURE_BY_SSH = ("ssh.dev.azure.com", "vs-ssh.visualstudio.com")
_OLD_AZURE = ".visualstudio.com"  # after the organisation's name
_AZURE_FILLERS = ("_git", "_ssh", "_optimized", "_full")


def of_remote(remote: str, common_folders: list[str]) -> set[str]:
    """Returns the addresses that a normalised remote stands for, in the clones that still have it."""
    found = set()
    for folder in common_folders:
        url = git_files.remote_url(folder)
        if normalise_remote(url) == remote:
            found.add(_of_url(url, folder))
    if not found and not remote.startswith("/"):  # no clone is here, so only the user's own files can tell
        found.add(_of_url(remote.replace("/", ":", 1), ""))
    return (found | {usual_form(remote)}) - {""}


def of_clone(common_folder: str) -> str:
    """Returns the address that a clone fetches from, or ""."""
    url = git_files.remote_url(common_folder)
    return _of_url(url, common_folder) if url else ""


def _of_url(url: str, common_folder: str) -> str:
    fetched = git_config.rewritten(url, common_folder)
    host, slash, path = normalise_remote(fetched).partition("/")
    scheme, has_scheme, _ = fetched.partition("://")
    is_ssh = not has_scheme or "ssh" in scheme
    if host and is_ssh:
        host = ssh_config.host_name(host)
    return usual_form(host + slash + path)


def usual_form(remote: str) -> str:
    """Returns a normalised remote in one form for all the names that its host is known to have."""
    host, slash, path = remote.partition("/")
    if host in _AZURE_BY_SSH:
        return _on_azure(path.removeprefix("v3/"))
    if host == _AZURE:
        return _on_azure(path)
    if host.endswith(_OLD_AZURE):
        organisation = host.removesuffix(_OLD_AZURE)
        return _on_azure(f"{organisation}/{path.removeprefix('defaultcollection/')}")
    return _MAIN_HOSTS.get(host, host) + slash + path


def _on_azure(path: str) -> str:
    parts = [part for part in unquote(path).split("/") if part not in _AZURE_FILLERS]
    if len(parts) == 2:  # a repository that is named as its project may leave the project out
        parts.append(parts[1])
    return "/".join([_AZURE, *parts])


def may_be_aliases(first: str, second: str) -> bool:
    """Returns whether two remotes differ only in a host that looks like an alias, such as `github-work`."""
    first_host, _, first_path = first.partition("/")
    second_host, _, second_path = second.partition("/")
    if not first_host or not second_host:
        return False
    if _looks_like_alias(first_host) and usual_form(f"{second_host}/{first_path}") == usual_form(second):
        return True
    return _looks_like_alias(second_host) and usual_form(f"{first_host}/{second_path}") == usual_form(first)


def _looks_like_alias(host: str) -> bool:
    """As `work`, `github.com-work` and `work.github.com` do."""
    _, dot, last_label = host.rpartition(".")
    if not dot or not last_label.isalnum():
        return True
    return any(host.endswith(f".{main}") or host.startswith(f"{main}.") for main in _MAIN_HOSTS.values())
