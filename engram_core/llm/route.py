"""Names the route of a model call: its provider and endpoint, never a credential. Hooks import this.

A route reads like "claude via Bedrock work eu-west-1" or "openai API at http://localhost:11434". It is stored
with each session and compared as text.
"""

from __future__ import annotations

from engram_core import paths
from engram_core.text.strings import fingerprint, storable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from engram_core.settings import Settings


class _Cloud:
    """A provider that Claude Code uses in place of Anthropic's API when CLAUDE_CODE_USE_<name> is on."""

    def __init__(self, name: str, url_variable: str, account_variables: list[str]) -> None:
        self.name = name
        self.url_variable = url_variable
        self.account_variables = account_variables  # they say which account and region it bills

    def is_on(self, env: Mapping[str, str]) -> bool:
        return env.get(f"CLAUDE_CODE_USE_{self.name}", "").lower() in ("1", "true", "yes", "on")

    def describe(self, env: Mapping[str, str]) -> str:
        account = [env[variable] for variable in self.account_variables if env.get(variable)]
        return " ".join([self.name.title(), *account]) + _at_url(env.get(self.url_variable, ""))


# In the order that Claude Code tries them.
_CLOUDS = (
    _Cloud("GATEWAY", "ANTHROPIC_BASE_URL", []),
    _Cloud("BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL", ["AWS_PROFILE", "AWS_REGION"]),
    _Cloud("FOUNDRY", "ANTHROPIC_FOUNDRY_BASE_URL", ["ANTHROPIC_FOUNDRY_RESOURCE"]),
    _Cloud(
        "ANTHROPIC_AWS", "ANTHROPIC_AWS_BASE_URL", ["ANTHROPIC_AWS_WORKSPACE_ID", "AWS_PROFILE", "AWS_REGION"]
    ),
    _Cloud(
        "ANTHROPIC_GOOGLE_CLOUD",
        "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
        [
            "ANTHROPIC_GOOGLE_CLOUD_WORKSPACE_ID",
            "ANTHROPIC_GOOGLE_CLOUD_PROJECT",
            "ANTHROPIC_GOOGLE_CLOUD_LOCATION",
        ],
    ),
    _Cloud("MANTLE", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", ["AWS_PROFILE", "AWS_REGION"]),
    _Cloud("VERTEX", "ANTHROPIC_VERTEX_BASE_URL", ["ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION"]),
)
_PATH_HASH_LENGTH = 6


def route_of(settings: Settings, env: Mapping[str, str]) -> str:
    """Returns the route that a call would take with these settings and this environment."""
    if settings.backend != "claude":
        url = settings.base_url or env.get(f"{settings.backend.upper()}_BASE_URL", "")
        return storable(f"{settings.backend} API{_at_url(url)}")

    route = f"claude via {_claudes_provider(env)}"
    config_folder = paths.claude_dir()
    if config_folder != paths.usual_claude_dir():  # another config folder is another login
        route += f" (config {config_folder})"
    return storable(route)


def _claudes_provider(env: Mapping[str, str]) -> str:
    for cloud in _CLOUDS:
        if cloud.is_on(env):
            return cloud.describe(env)
    return "Anthropic" + _at_url(env.get("ANTHROPIC_BASE_URL", ""))


def _at_url(url: str) -> str:
    """Returns " at URL" without the parts that can hold a credential, or "" if there is no URL.

    The query and the user name are dropped. A gateway can carry a token in its path, so that becomes a hash.
    """
    if not url:
        return ""
    without_query = url.partition("?")[0]
    scheme, _, address = without_query.rpartition("://")
    without_user = address.rpartition("@")[2]
    host, _, path = without_user.rstrip("/").partition("/")
    if not path:
        return f" at {scheme}://{host}"
    return f" at {scheme}://{host}/#{fingerprint(path)[:_PATH_HASH_LENGTH]}"
