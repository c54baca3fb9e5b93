"""Claude Code's own settings and executable. Engram only reads them."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.text import jsontext

PLUGIN_ID = "engram@engram"
MARKETPLACE = "engram"


def settings_path() -> str:
    return os.path.join(paths.claude_dir(), "settings.json")


def history_dir() -> str:
    return os.path.join(paths.claude_dir(), "projects")


def _read(path: str, key: str) -> dict[str, object]:
    try:
        value = jsontext.read_object(path).get(key)
    except (ValueError, OSError):
        return {}  # Claude Code ignores such a file too
    return value if isinstance(value, dict) else {}


def settings_env() -> dict[str, str]:
    return {name: str(value) for name, value in _read(settings_path(), "env").items()}


def effective_env() -> dict[str, str]:
    """The variables that a session started from here has: its settings override the shell's."""
    if os.environ.get("CLAUDECODE"):  # already applied, with the project's settings on top
        return {**settings_env(), **os.environ}
    return {**os.environ, **settings_env()}


def is_plugin_installed() -> bool:
    return bool(
        _read(os.path.join(paths.claude_dir(), "plugins/installed_plugins.json"), "plugins").get(PLUGIN_ID)
    )


def is_plugin_enabled() -> bool:
    return _read(settings_path(), "enabledPlugins").get(PLUGIN_ID) is not False


def are_hooks_disabled() -> bool:
    try:
        return jsontext.read_object(settings_path()).get("disableAllHooks") is True
    except (ValueError, OSError):
        return False


def runs_our_hooks() -> bool:
    return is_plugin_installed() and is_plugin_enabled() and not are_hooks_disabled()


def marketplace() -> dict[str, object]:
    return _read(os.path.join(paths.claude_dir(), "plugins/known_marketplaces.json"), MARKETPLACE)


def find_client(chosen: str = "", seen: str = "") -> str:
    """The user's `claude`: the one set, else on the PATH, else where it ran or installs itself."""
    name = "claude.exe" if os.name == "nt" else "claude"  # the SDK refuses npm's claude.cmd
    on_path = [os.path.join(folder, name) for folder in os.environ.get("PATH", "").split(os.pathsep)]
    usual = [seen, f"~/.local/bin/{name}", f"{paths.claude_dir()}/local/{name}"]
    for candidate in map(os.path.expanduser, [chosen] if chosen else on_path + usual):
        if os.path.isabs(candidate) and os.path.isfile(candidate) and os.access(candidate, os.X_OK):
            return candidate
    return ""


def plugin_data_dir() -> str:
    return os.path.join(paths.claude_dir(), "plugins", "data", PLUGIN_ID.replace("@", "-"))


def plugin_cache_dir() -> str:
    return os.path.join(paths.claude_dir(), "plugins", "cache", MARKETPLACE, PLUGIN_ID.partition("@")[0])
