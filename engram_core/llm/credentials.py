"""Works out who gave this process its endpoint, and which credentials belong to that. Hooks import this.

Variables and commands come from the shell or from one of Claude Code's settings files. Those of a project's
files are the project's, and all others are personal. A credential that is not chosen here reaches no call.

    The endpoint comes from   A key comes from      A call gets
    nobody (the provider's)   nobody                the login
    nobody                    the shell alone       the login, or that key if there is no login
    nobody                    a settings file       that key
    the shell                 the shell             that key if Claude Code would use it, and no other
    the user's settings       the user's settings   that key, and none from the shell
    a project                 that project          that key, and no personal one
    a project                 nobody                nothing: `llm/access.py` refuses it

An app that embeds Claude Code, such as Desktop, can manage the provider. Settings files then have no say, and
hooks see no credential: at Anthropic's own endpoint a call gets the login, and at any other nothing.

A key is an apiKeyHelper, ANTHROPIC_AUTH_TOKEN or an API key. `Sources.credentials` is the choice, and
`Sources.route` its name.
"""

from __future__ import annotations

import os

from engram_core.agents.claude_code import config
from engram_core.llm import route
from engram_core.text.strings import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.agents.claude_code.launch import Launch
    from engram_core.settings import Settings

API_KEY = "ANTHROPIC_API_KEY"
AUTH_TOKEN = "ANTHROPIC_AUTH_TOKEN"
HEADERS = "ANTHROPIC_CUSTOM_HEADERS"
LOGIN_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
HELPER = "apiKeyHelper"
MANAGED_BY_HOST = "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"

# The settings that name a command for Claude Code to run.
COMMANDS = (HELPER, "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "proxyAuthHelper")
CREDENTIALS_BY_BACKEND = {
    "claude": (HELPER, AUTH_TOKEN, API_KEY, HEADERS),
    "anthropic": (AUTH_TOKEN, API_KEY, HEADERS),
    "openai": ("OPENAI_API_KEY", "OPENAI_CUSTOM_HEADERS"),
}

SHELL = "shell"
ENGRAM = "engram"  # its own `base_url` setting
NOBODY = ""

_PROJECTS_SCOPES = (config.PROJECT, config.LOCAL)
_OWN_ADDRESSES = ("", "https://api.anthropic.com", "https://api.openai.com/v1")
# A project that sets one of these has a say in where a call goes, or in whose account it uses.
_CONNECTION_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "ANTHROPIC_UNIX_SOCKET")
_CLOUD_PREFIXES = ("AWS_", "AZURE_", "GOOGLE_", "CLOUD", "GCLOUD_", "ANTHROPIC_", "CLAUDE_CODE_USE_")
_PROVIDER_PREFIXES = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_")
_COMMAND_HASH_LENGTH = 12


class Sources:
    """What this process has for a call, if `folder` is where its session was started.

    Outside a session `folder` is "", so a repository that the user has not opened has no say.
    """

    def __init__(self, settings: Settings, folder: str, launch: Launch | None = None) -> None:
        self.settings = settings
        self.folder = folder
        self._launch = launch
        self._files = [file for file in config.settings_files(folder) if self._is_read(file)]
        is_managed = os.environ.get(MANAGED_BY_HOST, "").lower() in route.SWITCHED_ON
        self.is_managed_by_host = is_managed and settings.backend == "claude"
        if self.is_managed_by_host:
            self._ignore_providers_in_files()
        self.env = self._variables()
        self.cloud = route.cloud_of(self.env) if settings.backend == "claude" else None
        self.url_variable = self._url_variable()
        self.endpoint_giver = self._endpoint_giver()
        self.credentials = self._own_credentials()

    def giver(self, name: str) -> str:
        """Returns the scope of the settings that gave a variable or a command, or else SHELL or NOBODY."""
        file = self._file_with(name)
        if name in COMMANDS:
            return file.scope if file and self.value(name) else NOBODY
        if not self.env.get(name):
            return NOBODY
        if file and file.env[name] == self.env[name]:
            return file.scope
        return SHELL

    def value(self, name: str) -> str:
        """Returns the value of a variable, or the text of a command."""
        if name not in COMMANDS:
            return self.env.get(name, "")
        file = self._file_with(name)
        command = file.values[name] if file else ""
        return command if isinstance(command, str) else ""

    def personal_setting(self, key: str) -> object:
        """Returns a value of the user's or the organisation's settings, or None."""
        for file in reversed(self._files):
            if file.scope not in _PROJECTS_SCOPES and key in file.values:
                return file.values[key]
        return None

    def is_projects(self, name: str) -> bool:
        return self.giver(name) in _PROJECTS_SCOPES

    def is_projects_endpoint(self) -> bool:
        return self.endpoint_giver in _PROJECTS_SCOPES

    def keys(self) -> list[str]:
        """Returns the chosen credentials without the headers, which accompany one and replace none."""
        return [name for name in self.credentials if not _is_headers(name)]

    def has_only_the_shells_key(self) -> bool:
        return self.keys() == [API_KEY] and self.giver(API_KEY) == SHELL

    def may_use_login(self) -> bool:
        """Returns whether nothing was set up to take the place of Claude Code's login."""
        if self.settings.backend != "claude" or self.cloud:
            return False
        return not self.keys() or self.has_only_the_shells_key()

    def is_out_of_step(self) -> bool:
        """Returns whether a project's file names an endpoint or a key that the session does not have."""
        for name in (self.url_variable, *CREDENTIALS_BY_BACKEND[self.settings.backend]):
            file = self._file_with(name)
            if name == HELPER or file is None or file.scope not in _PROJECTS_SCOPES:
                continue
            if file.env[name] != self.env.get(name, ""):
                return True
        return False

    def route(self) -> str:
        endpoint = route.endpoint_of(self.settings, self.env)
        folder = self.folder if self.project_has_a_say() else ""
        return route.route_named(endpoint, self._described_credentials(), folder)

    def project_has_a_say(self) -> bool:
        files = [file for file in self._files if file.scope in _PROJECTS_SCOPES]
        if not files:
            return False
        if self.is_projects_endpoint() or self.is_out_of_step() or self._projects_other_commands():
            return True
        for file in files:
            if any(self._steers_a_call(name) for name in file.env):
                return True
            if HELPER in file.values and self.settings.backend == "claude":
                return True
        return False

    def _steers_a_call(self, variable: str) -> bool:
        if variable.upper() in _CONNECTION_VARIABLES or variable == self.url_variable:
            return True
        if variable in CREDENTIALS_BY_BACKEND[self.settings.backend]:
            return True
        if self.cloud:
            return variable.startswith(_CLOUD_PREFIXES)
        switches = [cloud.switch for cloud in route.CLOUDS]
        return self.settings.backend == "claude" and variable in switches

    def _projects_other_commands(self) -> list[str]:
        if self.settings.backend != "claude":
            return []
        return [name for name in COMMANDS if name != HELPER and self.is_projects(name)]

    def _is_read(self, file: config.SettingsFile) -> bool:
        if self._launch is None or file.scope == config.MANAGED:
            return True
        return self._launch.reads_settings_of(file.scope)

    def _ignore_providers_in_files(self) -> None:
        """The session ignores them too, and a key that is meant for their endpoint must not reach its own."""
        has_own_endpoint = any(file.env.get("ANTHROPIC_BASE_URL") for file in self._files)
        for file in self._files:
            token = file.env.get(LOGIN_TOKEN)
            file.values.pop(HELPER, None)
            for name in list(file.env):
                if name.startswith(_PROVIDER_PREFIXES):
                    del file.env[name]
            if token and file.scope == config.USER and not has_own_endpoint:
                file.env[LOGIN_TOKEN] = token  # it is the user's own login

    def _file_with(self, name: str) -> config.SettingsFile | None:
        """Returns the strongest file that sets a variable or a command."""
        for file in reversed(self._files):
            if name in (file.values if name in COMMANDS else file.env):
                return file
        return None

    def _variables(self) -> dict[str, str]:
        personal: dict[str, str] = {}
        for file in self._files:
            if file.scope not in _PROJECTS_SCOPES:
                personal.update(file.env)
        if config.is_in_session():
            return {**personal, **os.environ}  # they are applied already, with the project's on top
        return {**os.environ, **personal}

    def _url_variable(self) -> str:
        if self.cloud:
            return self.cloud.url_variable
        return "OPENAI_BASE_URL" if self.settings.backend == "openai" else "ANTHROPIC_BASE_URL"

    def _endpoint_giver(self) -> str:
        """Returns NOBODY for the provider's own endpoint."""
        if self.settings.backend != "claude" and self.settings.base_url:
            return self.giver("ENGRAM_BASE_URL") if self.is_projects("ENGRAM_BASE_URL") else ENGRAM
        if self.value(self.url_variable).rstrip("/") in _OWN_ADDRESSES:
            return NOBODY
        return self.giver(self.url_variable)

    def _own_credentials(self) -> list[str]:
        given = [name for name in CREDENTIALS_BY_BACKEND[self.settings.backend] if self.giver(name)]
        if self.settings.backend == "claude":
            return self._without_strangers(self._without_stray_key(given))
        return self._without_strangers([name for name in given if self._is_meant_for_api(name)])

    def _without_stray_key(self, given: list[str]) -> list[str]:
        """A key in the shell is often there for another program, so it gives way to any other credential."""
        if self.giver(API_KEY) == SHELL and (HELPER in given or AUTH_TOKEN in given):
            return [name for name in given if name != API_KEY]
        return given

    def _without_strangers(self, given: list[str]) -> list[str]:
        """Whoever gave an endpoint together with a key meant that key, and no personal one beside it."""
        keys = [name for name in given if not _is_headers(name)]
        is_projects_choice = self.is_projects_endpoint() or self.is_projects(self.url_variable)
        if is_projects_choice and any(self.is_projects(name) for name in keys):
            return [name for name in given if self.giver(name) not in (SHELL, config.USER)]
        if not any(self.giver(name) == self.endpoint_giver for name in keys):
            return given
        strangers = {SHELL, config.USER} - {self.endpoint_giver}
        return [name for name in given if _is_headers(name) or self.giver(name) not in strangers]

    def _is_meant_for_api(self, name: str) -> bool:
        """Returns whether an API backend may use a credential. No session has shown that it goes there."""
        if self.is_projects_endpoint():
            return self.is_projects(name)
        if self.endpoint_giver != ENGRAM:
            return True
        beside_it = self.value(self.url_variable)
        if not beside_it:
            return not self.is_projects(name)
        return _server_of(beside_it) == _server_of(self.settings.base_url)

    def _described_credentials(self) -> list[str]:
        if self._has_unseen_credential():
            return [route.UNSEEN]
        names = self.credentials + self._projects_other_commands()
        described = [self._describe(name) for name in names]
        if not self.may_use_login():
            return described or ["its own account" if self.cloud else "no key"]

        accompanying = [self._describe(name) for name in names if name != API_KEY]
        if self.has_only_the_shells_key() and self.is_projects_endpoint():
            return described
        if self.has_only_the_shells_key() and self.endpoint_giver:
            return [f"{self._login()} or {self._describe(API_KEY)}", *accompanying]
        return [self._login(), *accompanying]

    def _login(self) -> str:
        """At Anthropic's own endpoint, a login token and a stored login may stand in for each other."""
        if not self.endpoint_giver:
            return route.LOGIN
        if self.giver(LOGIN_TOKEN):
            return self._describe(LOGIN_TOKEN)
        if self._launch and self._launch.variables().get(LOGIN_TOKEN):  # the client hides it from hooks
            return f"{LOGIN_TOKEN} from the shell"
        return route.LOGIN

    def _describe(self, name: str) -> str:
        giver = self.giver(name)
        if giver == SHELL:
            return f"{name} from the shell"
        if name in COMMANDS and self.is_projects(name):
            # The route holds the very command that the session trusted, so that no other is ever run.
            name += f" #{fingerprint(self.value(name))[:_COMMAND_HASH_LENGTH]}"
        return f"{name} from {giver} settings"

    def _has_unseen_credential(self) -> bool:
        """Returns whether a session may use a credential at its endpoint that its hooks do not get."""
        if self.is_managed_by_host and not self.cloud and not self.keys():
            return bool(self.endpoint_giver or self.value("ANTHROPIC_UNIX_SOCKET"))
        if self.settings.backend != "claude" or not self.endpoint_giver:
            return False
        if self.giver(AUTH_TOKEN) == SHELL or any(self.is_projects(name) for name in self.keys()):
            return False
        if self.value("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB") in ("1", "true") and self.may_use_login():
            return True
        if self._launch is None:
            return False
        if self._launch.has_own_helper():
            return True
        at_launch = self._launch.variables()
        if self.endpoint_giver != SHELL or not at_launch:
            return False
        # An endpoint that neither the shell nor a file has given is of use only with a key that came with it.
        came_later = at_launch.get(self.url_variable) != self.value(self.url_variable)
        return came_later and at_launch.get(API_KEY, "") == self.value(API_KEY)


def _is_headers(name: str) -> bool:
    return name.endswith("_HEADERS")


def _server_of(url: str) -> str:
    """Returns the scheme, the host and the port."""
    scheme, _, address = url.lower().partition("://")
    host_and_port = address.partition("/")[0].rpartition("@")[2]
    return f"{scheme}://{host_and_port}"
