"""Finds which credential pays for a call. For the user's `claude`, a login beats a stray API key."""

import json
import subprocess
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from engram_core.llm.protocol import Destination

API_KEY = "ANTHROPIC_API_KEY"
OPENAI_KEY = "OPENAI_API_KEY"

# Two of the payers' names, as the user reads them.
KEY_PAYS = "API key"
NOBODY = "none"

_PAYERS_BY_AUTH_METHOD = {"api_key": KEY_PAYS, "claude.ai": "Claude login", "oauth_token": "login token"}
_AUTH_STATUS_SECONDS = 20
_SESSION_VARIABLE_PREFIXES = (
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_PLUGIN_",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_ENV_FILE",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_ENTRYPOINT",
)


class Payer(NamedTuple):
    name: str  # empty where the client does not say
    needs_key: bool  # the API key must stay in the client's environment


def without_session(env: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment without the variables of a Claude Code session.

    A child must not pass for a part of the session whose hook started the worker.
    """
    return {name: value for name, value in env.items() if not name.startswith(_SESSION_VARIABLE_PREFIXES)}


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def openai_payer(url: str) -> str:
    """Returns who pays at an OpenAI-compatible server, or "" for one on this machine, which is free."""
    return "" if is_local(url) else KEY_PAYS


def payer(destination: Destination, env: Mapping[str, str]) -> Payer:
    """Returns who would pay for a call through the user's `claude`. It makes no model call."""
    if destination.payer:
        return Payer(destination.payer, needs_key=True)
    env_without_key = without_session(env)
    env_without_key.pop(API_KEY, None)
    method = _auth_method(destination.client, env_without_key)
    if method in (NOBODY, "") and env.get(API_KEY):
        return Payer(KEY_PAYS, needs_key=True)
    return Payer(_PAYERS_BY_AUTH_METHOD.get(method, method), needs_key=False)


def accepts_projects_helper(client: str, env: Mapping[str, str], folder: str) -> bool:
    """Returns whether the client would take an apiKeyHelper from the folder's settings. It runs none.

    It ignores a whole file over one invalid setting, and a session has then not run that file's command.
    """
    method = _auth_method(client, without_session(env), folder, setting_sources="project,local")
    return method == "api_key_helper"


def _auth_method(client: str, env: dict[str, str], folder: str = "/", setting_sources: str = "") -> str:
    """Returns how the client is logged in: NOBODY if it is not, and "" if it does not say."""
    try:
        process = subprocess.run(
            [client, f"--setting-sources={setting_sources}", "auth", "status"],
            env=env,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_AUTH_STATUS_SECONDS,
        )
        status = json.loads(process.stdout)
        if not status["loggedIn"]:
            return NOBODY
        if status["authMethod"] == "third_party":
            return f"{status['apiProvider']} account"
        return str(status["authMethod"])
    except (OSError, subprocess.TimeoutExpired, ValueError, KeyError, TypeError):
        return ""
