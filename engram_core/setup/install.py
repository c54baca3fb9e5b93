"""Installing from a clone, through Claude Code's own plugin commands so that hooks exist only once."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from engram_core import paths, settings
from engram_core.agents.claude_code import config
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.setup import environment, launcher
from engram_core.text import jsontext
from engram_core.text.strings import clip, one_line


def link_path() -> Path:
    return Path("~/.local/bin/engram").expanduser()


def read_client_settings() -> dict[str, object]:
    try:
        return jsontext.read_object(config.settings_path())
    except (ValueError, OSError) as error:
        raise EngramError(
            f"{config.settings_path()} does not parse ({error}); correct it and try again"
        ) from None


def run_client(*arguments: str) -> None:
    client = config.find_client(settings.load_leniently().claude_path)
    if not client:
        raise EngramError("the claude command was not found; put Claude Code on the PATH and try again")
    run = subprocess.run(
        [client, "plugin", *arguments],
        cwd="/", stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace",
    )  # fmt: skip
    if run.returncode:
        detail = clip(one_line(run.stderr or run.stdout), 200)
        raise EngramError(
            f"`claude plugin {' '.join(arguments)}` failed ({detail}); correct that and try again"
        )


def install() -> Iterator[str]:
    """Yields each step as it is done."""
    before = read_client_settings()
    receipt = {"settings_existed": os.path.exists(config.settings_path()), "settings_keys": list(before)}
    if not config.marketplace():
        run_client("marketplace", "add", paths.CODE_ROOT)
        paths.write_whole(users_folder().file(paths.RECEIPT), json.dumps(receipt))
    if config.is_plugin_installed():
        run_client("update", config.PLUGIN_ID)
        if not config.is_plugin_enabled():
            run_client("enable", config.PLUGIN_ID)
        yield "The plugin was installed already; it is up to date and enabled."
    else:
        run_client("install", config.PLUGIN_ID)
        yield f"Installed the plugin from {config.marketplace().get('installLocation')}."

    os.environ["CLAUDE_PLUGIN_DATA"] = config.plugin_data_dir()
    if not environment.ready_python():
        yield "Building its Python environment…"
    environment.ensure()
    launcher.write_launcher()
    link = link_path()
    if os.name == "posix" and not os.path.lexists(link):  # Windows asks for a privilege to link
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(users_folder().file(paths.LAUNCHER))
    yield f"Done. Start a new Claude Code session; `{users_folder().command()} status` shows what Engram is doing."
