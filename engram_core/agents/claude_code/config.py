"""Finds and reads Claude Code's own settings, plugins and executable. Hooks import this."""

from __future__ import annotations

import os
import sys

from engram_core import paths
from engram_core.system import git_files
from engram_core.text import jsontext

MARKETPLACE = "engram"
_PLUGIN = "engram"
PLUGIN_ID = f"{_PLUGIN}@{MARKETPLACE}"

# The scopes of its settings files, by the names that it has for them.
USER = "user"
PROJECT = "project"
LOCAL = "local"
MANAGED = "managed"

_KEY_ENDING_LENGTH = 20  # how much of a key it keeps, to know it again
_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:\\Program Files\\ClaudeCode",
}


class SettingsFile:
    """One of Claude Code's settings files. One that cannot be read is empty, as Claude Code ignores it."""

    def __init__(self, scope: str, path: str) -> None:
        self.scope = scope
        self.path = path
        self.values = _read_file(path)
        self.env: dict[str, str] = {}
        variables = self.values.get("env")
        if isinstance(variables, dict):
            self.env = {name: _as_variable(value) for name, value in variables.items()}


def settings_path() -> str:
    return os.path.join(paths.claude_dir(), "settings.json")


def history_dir() -> str:
    """Returns the folder that holds the transcripts of every project."""
    return os.path.join(paths.claude_dir(), "projects")


def prompt_history_path() -> str:
    """Returns the file of all that was typed at the prompt, which outlasts the transcripts."""
    return os.path.join(paths.claude_dir(), "history.jsonl")


def plugin_data_dir() -> str:
    """Returns the folder that Claude Code keeps for the plugin across updates."""
    return os.path.join(paths.claude_dir(), "plugins", "data", f"{_PLUGIN}-{MARKETPLACE}")


def plugin_cache_dir() -> str:
    """Returns the folder that holds each installed version of the plugin."""
    return os.path.join(paths.claude_dir(), "plugins", "cache", MARKETPLACE, _PLUGIN)


def managed_dir() -> str:
    """Returns the folder in which an organisation puts the settings that override all others."""
    return _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")


def is_in_session() -> bool:
    """Returns whether Claude Code started this process, and so has applied its settings to the variables."""
    return bool(os.environ.get("CLAUDECODE"))


def settings_files(folder: str) -> list[SettingsFile]:
    """Returns the settings of a session that was started in `folder`, the weakest first.

    Without a folder, they are those that hold in every project.
    """
    files = [SettingsFile(USER, settings_path())]
    if folder:
        files += _project_files(folder)
    drop_ins = os.path.join(managed_dir(), "managed-settings.d")
    files.append(SettingsFile(MANAGED, os.path.join(managed_dir(), "managed-settings.json")))
    for name in paths.names_in(drop_ins):
        if name.endswith(".json") and not name.startswith("."):
            files.append(SettingsFile(MANAGED, os.path.join(drop_ins, name)))
    return [file for file in files if file.values]


def _project_files(folder: str) -> list[SettingsFile]:
    files = []
    shared = SettingsFile(PROJECT, os.path.join(folder, ".claude", "settings.json"))
    if shared.values and os.path.realpath(shared.path) != os.path.realpath(settings_path()):
        files.append(shared)  # in the home folder it is the user's own file
    files.append(SettingsFile(LOCAL, os.path.join(folder, ".claude", "settings.local.json")))
    checkout = _main_checkout(folder)
    if checkout not in ("", folder):
        files.append(SettingsFile(LOCAL, os.path.join(checkout, ".claude", "settings.local.json")))
    return files


def _main_checkout(folder: str) -> str:
    """Returns the top of the repository's main worktree, whose local settings hold in all of it, or ""."""
    while not git_files.git_folder_of(folder):
        parent = os.path.dirname(folder)
        if parent == folder:
            return ""
        folder = parent
    if os.path.isdir(f"{folder}/.git"):
        return folder
    checkout, name = os.path.split(git_files.common_folder_of(git_files.git_folder_of(folder)))
    return checkout if name == ".git" else folder


def _as_variable(value: object) -> str:
    """Returns a value of `env` as Claude Code hands it on, which is as JavaScript prints it."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join(_as_variable(item) for item in value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return jsontext.dumps(value)


def answer_about_key(key: str) -> str:
    """Returns "approved", "rejected" or "": what the user said when Claude Code asked to use this key."""
    state_file = os.path.join(paths.folder_from("CLAUDE_CONFIG_DIR", "~"), ".claude.json")
    answers = _read_section(state_file, "customApiKeyResponses")
    for answer in ("approved", "rejected"):
        endings = answers.get(answer)
        if isinstance(endings, list) and key[-_KEY_ENDING_LENGTH:] in endings:
            return answer
    return ""


def is_plugin_installed() -> bool:
    path = os.path.join(paths.claude_dir(), "plugins/installed_plugins.json")
    return bool(_read_section(path, "plugins").get(PLUGIN_ID))


def is_plugin_enabled() -> bool:
    """Returns True unless the settings switch the plugin off."""
    return _read_section(settings_path(), "enabledPlugins").get(PLUGIN_ID) is not False


def are_hooks_disabled() -> bool:
    return _read_value(settings_path(), "disableAllHooks") is True


def runs_our_hooks() -> bool:
    """Returns whether Claude Code runs the plugin's hooks."""
    return is_plugin_installed() and is_plugin_enabled() and not are_hooks_disabled()


def marketplace() -> dict[str, object]:
    """Returns what Claude Code has recorded about Engram's marketplace, which is empty if it is not added."""
    path = os.path.join(paths.claude_dir(), "plugins/known_marketplaces.json")
    return _read_section(path, MARKETPLACE)


def find_client(configured: str = "", last_seen: str = "") -> str:
    """Returns the path of the user's `claude`, or "" if there is none.

    A `configured` path is the only one tried. Otherwise the order is: the PATH, where it was `last_seen`
    running, where it installs itself, and where an update has moved the one that was seen.
    """
    candidates = [configured] if configured else _usual_client_paths(last_seen)
    found = _first_executable(candidates)
    if found or configured or not last_seen:
        return found
    from engram_core.agents.claude_code import executable

    return _first_executable(executable.other_versions(last_seen))


def _first_executable(candidates: list[str]) -> str:
    for candidate in candidates:
        path = os.path.expanduser(candidate)
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return ""


def _usual_client_paths(last_seen: str) -> list[str]:
    name = "claude.exe" if os.name == "nt" else "claude"  # the SDK refuses npm's claude.cmd
    on_path = [os.path.join(folder, name) for folder in os.environ.get("PATH", "").split(os.pathsep)]
    return [*on_path, last_seen, f"~/.local/bin/{name}", f"{paths.claude_dir()}/local/{name}"]


def _read_file(path: str) -> dict[str, object]:
    if not os.path.isfile(path):
        return {}
    try:
        return jsontext.read_object(path)
    except (ValueError, OSError, RecursionError):
        return {}  # Claude Code ignores such a file too


def _read_value(path: str, key: str) -> object:
    return _read_file(path).get(key)


def _read_section(path: str, key: str) -> dict[str, object]:
    value = _read_value(path, key)
    return value if isinstance(value, dict) else {}
