"""Installs and removes the plugin through Claude Code's own commands, so that its hooks exist only once."""

import json
import os
import shutil
import subprocess

from engram_core import paths
from engram_core.agents.claude_code import config
from engram_core.data_folder import DataFolder
from engram_core.errors import Unavailable
from engram_core.settings import Settings
from engram_core.text import jsontext
from engram_core.text.strings import clip, one_line

_KEYS_THE_CLIENT_ADDS = ("enabledPlugins", "extraKnownMarketplaces")
_LONGEST_DETAIL = 200
_PERMISSION_BITS = 0o777


def read_client_settings() -> dict[str, object]:
    """Returns Claude Code's settings. Raises Unavailable if they do not parse."""
    path = config.settings_path()
    try:
        return jsontext.read_object(path)
    except (ValueError, OSError) as error:
        raise Unavailable(f"{path} does not parse ({error})", "correct it and try again") from None


def install_or_update(folder: DataFolder, settings: Settings) -> None:
    """Leaves the plugin installed, up to date and enabled."""
    # What Claude Code's settings were like before, so that `remove` can put them back.
    before = {
        "settings_existed": os.path.exists(config.settings_path()),
        "settings_keys": list(read_client_settings()),
    }
    if not config.marketplace():
        _run_client(settings, "marketplace", "add", paths.CODE_ROOT)
        paths.write_whole(folder.file(paths.RECEIPT), json.dumps(before))
    if not config.is_plugin_installed():
        _run_client(settings, "install", config.PLUGIN_ID)
        return
    _run_client(settings, "update", config.PLUGIN_ID)
    if not config.is_plugin_enabled():
        _run_client(settings, "enable", config.PLUGIN_ID)


def remove(folder: DataFolder, settings: Settings) -> None:
    """Takes the plugin and its marketplace out of Claude Code, where they are there."""
    if config.is_plugin_installed():
        _run_client(settings, "uninstall", config.PLUGIN_ID)
    if config.marketplace():
        _run_client(settings, "marketplace", "remove", config.MARKETPLACE)
        _tidy_client_settings(folder)
    paths.remove(folder.file(paths.RECEIPT))


def delete_files() -> None:
    """Deletes the plugin's code and its Python environment, which this process may be running from."""
    shutil.rmtree(config.plugin_data_dir(), ignore_errors=True)
    shutil.rmtree(config.plugin_cache_dir(), ignore_errors=True)


def _run_client(settings: Settings, *arguments: str) -> None:
    """Runs `claude plugin` with the arguments."""
    client = config.find_client(settings.claude_path)
    if not client:
        raise Unavailable("the claude command was not found", "put Claude Code on the PATH and try again")
    process = subprocess.run(
        [client, "plugin", *arguments],
        cwd="/",
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if process.returncode != 0:
        detail = clip(one_line(process.stderr or process.stdout), _LONGEST_DETAIL)
        cause = f"`claude plugin {' '.join(arguments)}` failed ({detail})"
        raise Unavailable(cause, "correct that and try again")


def _tidy_client_settings(folder: DataFolder) -> None:
    """Takes out the keys that Claude Code added for the plugin and has left behind, empty."""
    before = jsontext.read_object(folder.file(paths.RECEIPT))
    current = read_client_settings()
    tidy = dict(current)
    for key in _KEYS_THE_CLIENT_ADDS:
        if key not in before.get("settings_keys", ()) and not tidy.get(key):
            tidy.pop(key, None)

    path = os.path.realpath(config.settings_path())
    if not tidy and before.get("settings_existed") is False:
        paths.remove(path)
    elif tidy != current:
        mode = os.stat(path).st_mode & _PERMISSION_BITS
        paths.write_whole(path, json.dumps(tidy, indent=2, ensure_ascii=False) + "\n", mode)
