"""Undoes the install. The data folder may be shared with another tool, so files go by name."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from engram_core import agents, paths
from engram_core.agents.claude_code import config
from engram_core.data_folder import users_folder
from engram_core.setup import wiring
from engram_core.setup.install import link_path, read_client_settings, run_client
from engram_core.store import inbox, pages
from engram_core.system import locks, processes
from engram_core.text import jsontext
from engram_core.text.strings import counted, fingerprint

_FILES = (
    *(paths.DATABASE + suffix for suffix in ("", "-wal", "-shm", "-journal")),
    *(paths.LOG + suffix for suffix in ("", ".1")),
    paths.SETTINGS,
    paths.MCP_TOKEN,
    paths.SYNC,
    paths.SAID_LEXICAL,
)
_FOLDERS = {
    paths.BRIEFS: "?" * 16 + ".json*",
    paths.SPOOL: "[0-9]*-*.json*",
    paths.OFF: "0-*.json*",
    paths.BACKUPS: "*-[0-9]*.db*",
    paths.NOTICES: "*",
    paths.RUN: "*.lock",
}
_LEFT_BY_THE_CLIENT = ("enabledPlugins", "extraKnownMarketplaces")


def uninstall(purge: bool) -> Iterator[str]:
    """Yields each step as it is done."""
    read_client_settings()
    yield from _unwire()
    stop_workers()
    installed = config.is_plugin_installed()
    if installed:
        run_client("uninstall", config.PLUGIN_ID)
    if config.marketplace():
        run_client("marketplace", "remove", config.MARKETPLACE)
        _tidy_client_settings()
    yield (
        "Removed the plugin; restart any open Claude Code session."
        if installed
        else "The plugin is not installed."
    )

    launcher = users_folder().file(paths.LAUNCHER)
    if link_path().is_symlink() and os.readlink(link_path()) == launcher:
        link_path().unlink()
    paths.remove(launcher)
    paths.remove(users_folder().file(paths.RECEIPT))
    _remove_if_empty(os.path.dirname(launcher))
    for folder in (config.plugin_data_dir(), config.plugin_cache_dir()):
        shutil.rmtree(folder, ignore_errors=True)
    if purge:
        if kept := _purge_wiki():
            yield f"Kept {counted(kept, 'wiki page')} that you had edited."
        _purge()
        yield f"Deleted Engram's data from {users_folder().path}."
    elif os.path.isdir(users_folder().path):
        yield f"Your data is kept in {users_folder().path}; --purge deletes it."


def _unwire() -> Iterator[str]:
    """All are planned first, so that a file that cannot be edited stops it while the command still works."""
    for plan in [wiring.plan(agent, remove=True) for agent in agents.every()]:
        wiring.apply(plan)
        if plan.edits:
            yield f"Took Engram out of {plan.agent.label}'s settings."


def stop_workers() -> None:
    for path in filter(
        os.path.exists, [*locks.worker_locks(users_folder()), users_folder().lock_path(locks.SYNC_WORKER)]
    ):
        deadline = time.monotonic() + 5
        while (lock := locks.try_acquire(path)) is None and time.monotonic() < deadline:
            # A worker leads a group, with any installer that it runs. A model call dies with it.
            with suppress(ValueError):
                processes.end_group(int(paths.read_text(path)))
            time.sleep(0.1)
        if lock is not None:
            os.close(lock)


def _tidy_client_settings() -> None:
    """Claude Code leaves its two keys behind, empty."""
    receipt = jsontext.read_object(users_folder().file(paths.RECEIPT))
    current = read_client_settings()
    added = set(_LEFT_BY_THE_CLIENT) - set(receipt.get("settings_keys", ()))
    tidy = {key: value for key, value in current.items() if value or key not in added}
    path = os.path.realpath(config.settings_path())
    if not tidy and receipt.get("settings_existed") is False:
        paths.remove(path)
    elif tidy != current:
        paths.write_whole(
            path, json.dumps(tidy, indent=2, ensure_ascii=False) + "\n", os.stat(path).st_mode & 0o777
        )


def _purge_wiki() -> int:
    """Returns how many pages were kept because they hold something of the user's."""
    kept, db = 0, inbox.open_if_current(users_folder())
    for root in pages.roots(db) if db else ():
        for page in pages.under(db, root).values() if db else ():
            file = Path(root, page.path)
            if fingerprint(paths.read_text(str(file))) == page.content:
                file.unlink()
            kept += file.exists()
            for folder in Path(page.path).parents:
                _remove_if_empty(os.path.normpath(Path(root, folder)))
    if db:
        db.close()  # Windows deletes no open file
    return kept


def _purge() -> None:
    for name in _FILES:
        paths.remove(users_folder().file(name))
    _remove_if_empty(users_folder().file(paths.RUN, "empty"))
    for name in (paths.MODELS, paths.SYNC_CACHE):
        for folder in Path(users_folder().file(name)).glob("[0-9a-f]" * 16):
            shutil.rmtree(folder)
        _remove_if_empty(users_folder().file(name))
    for name, pattern in _FOLDERS.items():
        for file in Path(users_folder().file(name)).glob(pattern):
            file.unlink()
        _remove_if_empty(users_folder().file(name))
    _remove_if_empty(users_folder().path)


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)
