"""Gives Claude Code endpoints and dummy credentials, and says which of them a stub has seen."""

import json
import re

from tests.support.isolation import DUMMY_KEY

_FILES = {"project": ".claude/settings.json", "local": ".claude/settings.local.json"}


def log_in(world):
    login = {"accessToken": "secret-login", "expiresAt": 4e12, "scopes": ["user:inference"]}
    (world.home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))


def configure(world, scope, folder=None, env=None, **values):
    """Adds to the user's settings, or to the project or local settings of a folder."""
    path = world.home / ".claude/settings.json" if scope == "user" else folder / _FILES[scope]
    path.parent.mkdir(exist_ok=True)
    settings = json.loads(path.read_text()) if path.exists() else {}
    variables = {**settings.get("env", {}), **(env or {})}
    path.write_text(json.dumps({**settings, **values, "env": variables}))
    return path


def secrets_in(requests):
    """Returns each NAME of a `secret-NAME` in the headers, and "dummy" for the key that every test has."""
    headers = " ".join(str(request.headers) for request in requests).replace(DUMMY_KEY, "secret-dummy")
    return set(re.findall(r"secret-(\w+)", headers))
