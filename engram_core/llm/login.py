"""Which credential pays for a call. For the user's `claude`, a login beats a stray API key."""

import json
import subprocess
from collections.abc import Mapping
from urllib.parse import urlsplit

API_KEY = "ANTHROPIC_API_KEY"
OPENAI_KEY = "OPENAI_API_KEY"
KEY_PAYS = "API key"
NOBODY = "none"

_SESSION_VARIABLES = (
    "CLAUDECODE", "CLAUDE_PID", "CLAUDE_PLUGIN_", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE",
    "CLAUDE_CODE_SESSION_", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_MESSAGING_", "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_ENTRYPOINT",
)  # fmt: skip
_NAMES = {"api_key": KEY_PAYS, "claude.ai": "Claude login", "oauth_token": "login token"}


def without_session(env: Mapping[str, str]) -> dict[str, str]:
    """A child must not pass for a part of the session whose hook started the worker."""
    return {name: value for name, value in env.items() if not name.startswith(_SESSION_VARIABLES)}


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def openai_payer(url: str) -> str:
    return "" if is_local(url) else KEY_PAYS


def payer(client: str, env: Mapping[str, str]) -> tuple[str, bool]:
    """Who would pay, and whether the key in the environment is needed. Makes no model call."""
    method = _auth_method(
        client, {name: value for name, value in without_session(env).items() if name != API_KEY}
    )
    if method in (NOBODY, "") and env.get(API_KEY):
        return KEY_PAYS, True
    return _NAMES.get(method, method), False


def _auth_method(client: str, env: dict[str, str]) -> str:
    """Empty where the client does not say."""
    try:
        run = subprocess.run(
            [client, "auth", "status"],
            env=env,
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
        )
        status = json.loads(run.stdout)
        method = str(status["authMethod"]) if status["loggedIn"] else NOBODY
        return f"{status['apiProvider']} account" if method == "third_party" else method
    except (OSError, subprocess.TimeoutExpired, ValueError, KeyError, TypeError):
        return ""
