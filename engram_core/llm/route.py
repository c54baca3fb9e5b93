"""Where a model call would go: provider and endpoint, never a credential. Used by hooks."""

from __future__ import annotations

from engram_core import paths
from engram_core.text.strings import fingerprint, storable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from engram_core.settings import Settings

_SWITCH = "CLAUDE_CODE_USE_"
# In the order that Claude Code tries them: each switch, the variable with its address, and those that say
# which account and region it bills.
_GOOGLE = "ANTHROPIC_GOOGLE_CLOUD_"
_CLOUDS = {
    "GATEWAY": ("ANTHROPIC_BASE_URL",),
    "BEDROCK": ("ANTHROPIC_BEDROCK_BASE_URL", "AWS_PROFILE", "AWS_REGION"),
    "FOUNDRY": ("ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_FOUNDRY_RESOURCE"),
    "ANTHROPIC_AWS": ("ANTHROPIC_AWS_BASE_URL", "ANTHROPIC_AWS_WORKSPACE_ID", "AWS_PROFILE", "AWS_REGION"),
    "ANTHROPIC_GOOGLE_CLOUD": tuple(_GOOGLE + n for n in ("BASE_URL", "WORKSPACE_ID", "PROJECT", "LOCATION")),
    "MANTLE": ("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "AWS_PROFILE", "AWS_REGION"),
    "VERTEX": ("ANTHROPIC_VERTEX_BASE_URL", "ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION"),
}


def route_of(settings: Settings, env: Mapping[str, str]) -> str:
    if settings.backend != "claude":
        url = settings.base_url or env.get(f"{settings.backend.upper()}_BASE_URL", "")
        return storable(f"{settings.backend} API{_at(url)}")
    provider = "Anthropic" + _at(env.get("ANTHROPIC_BASE_URL", ""))
    for cloud, (address, *details) in _CLOUDS.items():
        if env.get(_SWITCH + cloud, "").lower() in ("1", "true", "yes", "on"):
            account = "".join(f" {env[name]}" for name in details if env.get(name))
            provider = cloud.title() + account + _at(env.get(address, ""))
            break
    # Another config folder is another login.
    folder = paths.claude_dir()
    login = "" if folder == paths.usual_claude_dir() else f" (config {folder})"
    return storable(f"claude via {provider}{login}")


def _at(url: str) -> str:
    """A gateway can carry a token in its path, so the path is kept as a hash."""
    if not url:
        return ""
    scheme, _, rest = url.partition("?")[0].rpartition("://")
    host, _, path = rest.rpartition("@")[2].rstrip("/").partition("/")
    return f" at {scheme}://{host}" + (f"/#{fingerprint(path)[:6]}" if path else "")
