"""Where pip has been told to get its packages, in the form that uv takes. uv reads none of pip's settings."""

import configparser
import os
import sys
from contextlib import suppress

_SECTIONS = ("global", "install")  # the later one wins
_UV_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


def as_uv_variables() -> dict[str, str]:
    """Returns the variables that send uv where pip would go, apart from any that the user has set."""
    settings = _from_files()
    variables = {}
    for name, variable in _UV_VARIABLES.items():
        value = os.environ.get("PIP_" + name.upper().replace("-", "_")) or settings.get(name)
        if value and variable not in os.environ:
            variables[variable] = value.strip().replace("\n", " ")
    if "UV_EXTRA_INDEX_URL" in variables:
        # Like pip, it is to try the next index if one lacks the pinned version.
        variables["UV_INDEX_STRATEGY"] = "unsafe-first-match"
    return variables


def _from_files() -> dict[str, str]:
    parser = configparser.RawConfigParser()
    for file in _files():
        with suppress(configparser.Error, UnicodeDecodeError):  # pip cannot use it either, and uv may manage
            parser.read(file, encoding="utf-8-sig")
    settings = {}
    for section in _SECTIONS:
        if parser.has_section(section):
            settings.update({name.replace("_", "-"): value for name, value in parser.items(section)})
    return settings


def _files() -> list[str]:
    """Returns the paths at which pip looks for its settings. A later one wins."""
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return []
    name = "pip.ini" if sys.platform == "win32" else "pip.conf"
    system_files = [os.path.join(folder, name) for folder in _system_folders()]
    if os.path.exists(chosen):
        return [*system_files, chosen]
    return system_files + [os.path.join(os.path.expanduser(folder), name) for folder in _user_folders()]


def _system_folders() -> list[str]:
    if sys.platform == "win32":
        return [os.path.join(os.environ.get("PROGRAMDATA", "C:/ProgramData"), "pip")]
    if sys.platform == "darwin":
        return ["/Library/Application Support/pip"]
    shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    return [*(f"{folder}/pip" for folder in shared), "/etc"]


def _user_folders() -> list[str]:
    if sys.platform == "win32":
        return ["~/pip", os.path.join(os.environ.get("APPDATA", "~/AppData/Roaming"), "pip")]
    if sys.platform == "darwin":
        return ["~/.pip", "~/.config/pip", "~/Library/Application Support/pip"]
    return ["~/.pip", (os.environ.get("XDG_CONFIG_HOME") or "~/.config") + "/pip"]
