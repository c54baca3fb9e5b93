"""Turns a route into all that a model call is given: its destination, its variables and its commands.

Every call is made from an `Access`, so this is the one place where a credential meets an endpoint.
"""

import os
import shlex
import shutil
from dataclasses import dataclass, replace

from engram_core import paths
from engram_core.agents.claude_code import config
from engram_core.data_folder import DataFolder, as_command
from engram_core.llm import credentials, login
from engram_core.llm.credentials import API_KEY, AUTH_TOKEN, HELPER, Sources
from engram_core.llm.protocol import Destination
from engram_core.llm.route import UNSEEN, endpoint_in, folder_in, is_fixed

# Besides commands, all that a call needs of the user's Claude Code settings.
_PASSED_SETTINGS = ("modelOverrides", "forceLoginMethod", "forceLoginOrgUUID", "forceLoginGatewayUrl")
_LOGIN_VARIABLE_PREFIXES = ("CLAUDE_CODE_OAUTH_", "CLAUDE_SECURESTORAGE_")
# With these, the client waits for an app to give it a credential, and never looks at the stored login.
_HOST_VARIABLE_PREFIXES = (credentials.MANAGED_BY_HOST, "CLAUDE_CODE_HOST_", "CLAUDE_CODE_SDK_HAS_")
_HOST_KEEPS_IT = "the app that runs Claude Code manages its provider, and hides the credential from plugins"
_PAYERS = {HELPER: "api_key_helper", AUTH_TOKEN: "login token", API_KEY: login.KEY_PAYS}


@dataclass(frozen=True)
class Origin:
    """The session that this process belongs to, as far as that is known."""

    route: str = ""  # as its hooks recorded it
    is_unknown: bool = False  # there is a session, but no hook has recorded it
    is_attended: bool | None = None  # None outside a session


@dataclass(frozen=True)
class Access:
    route: str
    destination: Destination
    env: dict[str, str]
    obstacle: str = ""  # why no call can even be tried, with the remedy
    is_refused: bool = False  # the obstacle is that a credential could reach an endpoint that is not its own
    has_projects_helper: bool = False
    stands_in_for_host: bool = False  # the stored login takes the place of an app's hidden credential


def access_for(sources: Sources, origin: Origin, folder: DataFolder, seen_client: str) -> Access:
    """`seen_client` is the `claude` that a session was seen to run in."""
    settings = sources.settings
    route = sources.route()
    destination = Destination(settings.backend, settings.model, _base_url(sources))
    refusal = _refusal(sources, origin)
    if refusal:
        obstacle = (
            f"{refusal}; outside Claude Code, commands use your own route,"
            f" and `{folder.command()} digest --reroute` sends waiting digests by it"
        )
        return Access(origin.route or route, destination, {}, obstacle, is_refused=True)

    env = _without_other_credentials(sources)
    if settings.backend != "claude":
        return Access(route, destination, env, _api_obstacle(sources, destination, folder.command()))

    uses_login = sources.may_use_login() and not _uses_the_shells_key(sources, origin)
    if not uses_login:
        env = _without_login(sources, env, folder)
    stands_in_for_host = uses_login and sources.is_managed_by_host and not sources.endpoint_giver
    if stands_in_for_host:
        env = {name: value for name, value in env.items() if not name.startswith(_HOST_VARIABLE_PREFIXES)}
    client = config.find_client(settings.claude_path, seen_client)
    destination = replace(
        destination,
        client=client,
        without_login=_advice_without_login(env, client, folder.command()),
        client_settings=_client_settings(sources, env, folder_in(route)),
        payer="" if uses_login or sources.cloud else _PAYERS[sources.keys()[0]],
    )
    obstacle = ""
    if not destination.client:
        obstacle = f"the claude command was not found; run `{folder.command()} config set claude_path PATH`"
    has_projects_helper = HELPER in sources.credentials and sources.is_projects(HELPER)
    return Access(
        route,
        destination,
        env,
        obstacle,
        has_projects_helper=has_projects_helper,
        stands_in_for_host=stands_in_for_host,
    )


def _advice_without_login(env: dict[str, str], client: str, command: str) -> str:
    """A session that has run is not logged out, so its credential is one that hooks do not get."""
    if env.get(credentials.MANAGED_BY_HOST):
        return f"{_HOST_KEEPS_IT}; in a terminal, `{command} digest --reroute` uses your own route"
    claude = "claude" if client == shutil.which("claude") else as_command(client)
    return (
        f"no Claude login is stored, and Claude Code hides an app's sign-in and {credentials.LOGIN_TOKEN}"
        f" from plugins; run `{claude} auth login` in a terminal, or set that variable in the env section of"
        " Claude Code's user settings"
    )


def checked_with_client(access: Access) -> Access:
    """Adds an obstacle if the route has a project's apiKeyHelper that Claude Code itself would not run."""
    if access.obstacle or not access.has_projects_helper:
        return access
    others = (AUTH_TOKEN, API_KEY, "CLAUDE_CODE_USE_")  # with these, the client would not name the helper
    env = {name: value for name, value in access.env.items() if not name.startswith(others)}
    folder = folder_in(access.route)
    if login.accepts_projects_helper(access.destination.client, env, folder):
        return access
    obstacle = (
        "Claude Code does not accept the settings that hold this project's apiKeyHelper;"
        " correct what `claude doctor` reports there, and start a session"
    )
    return replace(access, obstacle=obstacle, is_refused=True)


def _refusal(sources: Sources, origin: Origin) -> str:
    """Returns why the credentials at hand may not be those of the endpoint, or "" if they are."""
    route = sources.route()
    if UNSEEN in route and sources.is_managed_by_host:
        return _HOST_KEEPS_IT
    if UNSEEN in route or UNSEEN in origin.route:
        return "the session uses a credential that Claude Code does not show to Engram"
    if sources.is_out_of_step():
        return "the project's Claude Code settings are not those that its session runs with"
    if origin.route not in ("", route) and _is_bound_to(origin.route, route):
        return "the session's credential is out of reach, or its settings have changed since it started"

    is_personal = sources.may_use_login() and not _uses_the_shells_key(sources, origin)
    if sources.is_projects_endpoint() and is_personal:
        return "the project sets an endpoint without a credential, and your login is not sent there"
    if origin.is_unknown and not _is_safe_in_any_session(sources, origin):
        return "Engram has not recorded this session, and so cannot tell which credential its endpoint takes"
    return ""


def _is_bound_to(recorded: str, route: str) -> bool:
    """Returns whether the process may use no route but the one that was recorded for its session."""
    has_hidden_token = credentials.LOGIN_TOKEN in recorded
    is_same_endpoint = endpoint_in(recorded) == endpoint_in(route)
    return is_same_endpoint and (is_fixed(recorded) or has_hidden_token)


def _is_safe_in_any_session(sources: Sources, origin: Origin) -> bool:
    """Without knowing the session's folder, what seems to come from the shell may be a project's."""
    if any(sources.is_projects(name) for name in credentials.COMMANDS):
        return False
    if sources.endpoint_giver != credentials.SHELL:
        return True
    if sources.may_use_login():
        return _uses_the_shells_key(sources, origin)
    if sources.settings.backend != "claude":
        return not sources.credentials
    return all(sources.giver(name) == credentials.SHELL for name in sources.credentials)


def _uses_the_shells_key(sources: Sources, origin: Origin) -> bool:
    """Returns whether a key in the shell is meant for the endpoint, and is not a stray one.

    At Anthropic's own endpoint a login always comes first. Anywhere else, the call does as Claude Code does:
    it asks the user about the key, or takes it if nobody is there.
    """
    if not sources.has_only_the_shells_key() or not sources.endpoint_giver:
        return False
    if origin.is_attended is False:
        return True
    answer = config.answer_about_key(sources.value(API_KEY))
    if answer:
        return answer == "approved"
    return origin.is_attended is None and sources.endpoint_giver == credentials.SHELL


def _base_url(sources: Sources) -> str:
    if sources.settings.backend == "claude":
        return ""
    return sources.settings.base_url or sources.value(sources.url_variable)


def _without_other_credentials(sources: Sources) -> dict[str, str]:
    env = login.without_session(sources.env)
    for name in credentials.CREDENTIALS_BY_BACKEND[sources.settings.backend]:
        if name not in sources.credentials:
            env.pop(name, None)
    return env


def _without_login(sources: Sources, env: dict[str, str], folder: DataFolder) -> dict[str, str]:
    """Puts the login out of the client's reach, so that it cannot fall back on it at another endpoint."""
    env = {name: value for name, value in env.items() if not name.startswith(_LOGIN_VARIABLE_PREFIXES)}
    # A cloud that the user set up may keep its own sign-in in the config folder.
    if sources.is_projects_endpoint() or (sources.endpoint_giver and not sources.cloud):
        env["CLAUDE_CONFIG_DIR"] = folder.file(paths.RUN, "no-login")
    return env


def _client_settings(sources: Sources, env: dict[str, str], session_folder: str) -> dict[str, object]:
    settings = {}
    for key in _PASSED_SETTINGS:
        value = sources.personal_setting(key)
        if value is not None:
            settings[key] = value
    for name in credentials.COMMANDS:
        is_chosen = name != HELPER or HELPER in sources.credentials
        if is_chosen and sources.value(name):
            settings[name] = _as_in_session(sources, env, sources.value(name), session_folder)
    return settings


def _as_in_session(sources: Sources, env: dict[str, str], command: str, session_folder: str) -> str:
    """Returns the command so that it runs in the session's folder and with its config folder."""
    config_folder = sources.value("CLAUDE_CONFIG_DIR")
    is_config_hidden = env.get("CLAUDE_CONFIG_DIR", "") != config_folder
    if os.name == "nt":
        steps = [f'cd /d "{session_folder}"'] if session_folder else []
        if is_config_hidden:
            steps.append(f'set "CLAUDE_CONFIG_DIR={config_folder}"')
        return " && ".join([*steps, command])

    steps = [f"cd {shlex.quote(session_folder)} || exit"] if session_folder else []
    if is_config_hidden and config_folder:
        steps.append(f"export CLAUDE_CONFIG_DIR={shlex.quote(config_folder)}")
    elif is_config_hidden:
        steps.append("unset CLAUDE_CONFIG_DIR")
    return "\n".join([*steps, command])


def _api_obstacle(sources: Sources, destination: Destination, command: str) -> str:
    backend = destination.backend
    if backend == "openai" and not destination.model:
        return f"the openai backend has no default model; run `{command} config set model NAME`"
    if sources.keys():
        return ""

    has_other_key = any(sources.giver(name) for name in credentials.CREDENTIALS_BY_BACKEND[backend])
    is_own_server = sources.endpoint_giver == credentials.ENGRAM and login.is_local(destination.base_url)
    if has_other_key and sources.is_projects_endpoint():
        return (
            f"the project sets the {backend} backend's endpoint, and your own key is not sent there;"
            f" run `{command} digest --reroute` outside Claude Code"
        )
    if has_other_key and not is_own_server:
        return (
            f"the {backend} backend's key was given for another endpoint than base_url;"
            f" set {sources.url_variable} to that address beside its own key, and run"
            f" `{command} digest --reroute`"
        )
    if backend == "openai" and not destination.base_url:
        return f"the openai backend has no server; run `{command} config set base_url URL`"
    if backend == "anthropic" and not has_other_key:
        return f"the anthropic backend has no key; set {API_KEY}"
    return ""
