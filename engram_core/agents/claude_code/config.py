"""Finds and reads Claude Code's own settings, plugins and executable. Hooks import this."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.text import jsontext

MARKETPLACE = "engram"
_PLUGIN = "engram"
PLUGIN_ID = f"{_PLUGIN}@{MARKETPLACE}"


def settings_path() -> str:
    return os.path.join(paths.claude_dir(), "settings.json")


def history_dir() -> str:
    """Returns the folder that holds the transcripts of every project."""
    return os.path.join(paths.claude_dir(), "projects")


def plugin_data_dir() -> str:
    """Returns the folder that Claude Code keeps for the plugin across updates."""
    return os.path.join(paths.claude_dir(), "plugins", "data", f"{_PLUGIN}-{MARKETPLACE}")


def plugin_cache_dir() -> str:
    """Returns the folder that holds each installed version of the plugin."""
    return os.path.join(paths.claude_dir(), "plugins", "cache", MARKETPLACE, _PLUGIN)


def settings_env() -> dict[str, str]:
    """Returns the environment variables that Claude Code's settings define."""
    variables = _read_section(settings_path(), "env")
    return {name: str(value) for name, value in variables.items()}


def effective_env() -> dict[str, str]:
    """Returns the variables that a session started from here has: the settings override the shell."""
    if os.environ.get("CLAUDECODE"):
        # Inside a session the settings are already applied, with the project's settings on top.
        return {**settings_env(), **os.environ}
    return {**os.environ, **settings_env()}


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
    running, and where it installs itself.
    """
    candidates = [configured] if configured else _usual_client_paths(last_seen)
    for candidate in candidates:
        path = os.path.expanduser(candidate)
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return ""


def _usual_client_paths(last_seen: str) -> list[str]:
    name = "claude.exe" if os.name == "nt" else "claude"  # the SDK refuses npm's claude.cmd
    on_path = [os.path.join(folder, name) for folder in os.environ.get("PATH", "").split(os.pathsep)]
    return [*on_path, last_seen, f"~/.local/bin/{name}", f"{paths.claude_dir()}/local/{name}"]


def _read_value(path: str, key: str) -> object:
    try:
        return jsontext.read_object(path).get(key)
    except (ValueError, OSError):
        return None  # Claude Code ignores such a file too


def _read_section(path: str, key: str) -> dict[str, object]:
    value = _read_value(path, key)
    return value if isinstance(value, dict) else {}
