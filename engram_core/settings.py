"""Settings: the defaults, then `settings.json`, then `ENGRAM_<KEY>` variables."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.errors import EngramError
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence


class Settings:
    digest_every: int = 25
    show_banner: bool = True
    skip_llm: bool = False
    off: bool = False
    backend: str = "claude"
    model: str = "sonnet"
    base_url: str = ""
    claude_path: str = ""
    digest_agents: Sequence[str] = ()
    daily_calls: int = 50
    digest_timeout: int = 180
    redact_patterns: Sequence[str] = ()
    wiki_dir: str = ""
    keep_conversation: bool = False
    auto_sync: bool = True
    hints: bool = True
    recall_on_prompt: bool = False
    semantic: bool = False
    semantic_model: str = "Xenova/all-MiniLM-L6-v2"

    def __init__(self) -> None:
        # What could not be read. A hook carries on with the defaults; all else stops, because
        # the unreadable part may be what keeps something private.
        self.problem = ""


KEYS = tuple(Settings.__annotations__)
PER_SESSION = ("model", "redact_patterns", "keep_conversation")  # as variables; and skip_llm
BACKENDS = ("claude", "anthropic", "openai")
_BOOLEANS = {"1": True, "true": True, "0": False, "false": False}


def variable(key: str) -> str:
    return f"ENGRAM_{key.upper()}"


def parse(key: str, value: object) -> object:
    """A setting's value, from JSON or from typed text. The ValueError says what was expected."""
    default, text = getattr(Settings, key), str(value).strip()
    if isinstance(default, bool):
        if text.lower() not in _BOOLEANS:
            raise ValueError("true or false")
        return _BOOLEANS[text.lower()]
    if isinstance(default, int):
        least = 0 if key == "daily_calls" else 1
        if not (text.isdecimal() and len(text) < 10 and int(text) >= least):
            raise ValueError(f"a whole number from {least} up")
        return int(text)
    if key == "redact_patterns":
        return _parse_list(value, "a regular expression")
    if key == "digest_agents":
        is_names = isinstance(value, str) and not text.startswith("[") and "=" not in text
        return _parse_list(text.replace(",", " ").split() if is_names else value, "agents' names")
    if not isinstance(value, str):
        raise ValueError("text")
    if key == "backend" and text not in BACKENDS:
        raise ValueError("one of " + ", ".join(BACKENDS))
    if key == "base_url" and text and not text.startswith(("http://", "https://")):
        raise ValueError("an http:// or https:// address")
    return text or default


def _parse_list(value: object, of_what: str) -> list[str]:
    expected = ValueError(f"{of_what}, or a JSON list of them")
    if isinstance(value, str):
        is_list = value.replace(" ", "").startswith(('["', "[]"))
        try:
            value = jsontext.loads(value) if is_list else [value]
        except ValueError:
            raise expected from None
    if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        raise expected
    return [item for item in value if item]


def read_file() -> dict[str, object]:
    path = paths.data(paths.SETTINGS)
    try:
        return jsontext.read_object(path)
    except (ValueError, OSError) as error:
        raise EngramError(f"{path} cannot be read as UTF-8 JSON ({error}); correct or delete it") from None


def load_leniently(env: Mapping[str, str] = os.environ) -> Settings:
    settings = Settings()
    try:
        stored = read_file()
    except EngramError as error:
        stored, settings.problem = {}, str(error)
        # A stray comma must not have sessions recorded that were meant to be off.
        settings.off = '"off":true' in "".join(paths.read_text(paths.data(paths.SETTINGS)).lower().split())
    for key in KEYS:
        override = env.get(variable(key))
        value = override or stored.get(key)
        if value is None:
            continue
        try:
            setattr(settings, key, parse(key, value))
        except ValueError as expected:
            source = variable(key) if override else f"{key} in {paths.data(paths.SETTINGS)}"
            settings.problem = f"{source} must be {expected}; correct or remove it"
    if settings.backend == "openai" and "model" not in vars(settings):
        settings.model = ""  # no name means the same to every server
    return settings


def load(env: Mapping[str, str] = os.environ) -> Settings:
    settings = load_leniently(env)
    if settings.problem:
        raise EngramError(settings.problem)
    return settings


def session_switches(settings: Settings) -> dict[str, str]:
    """What a session chose for itself, as variables, so that any worker honours it."""
    names = map(variable, PER_SESSION)
    switches = {name: os.environ[name] for name in names if os.environ.get(name)}
    if settings.skip_llm:
        switches[variable("skip_llm")] = "1"
    return switches


def write_file(stored: dict[str, object]) -> None:
    import json

    path = os.path.realpath(paths.data(paths.SETTINGS))  # it may be a link into someone's dotfiles
    paths.write_whole(path, json.dumps(stored, indent=2, ensure_ascii=False) + "\n")
