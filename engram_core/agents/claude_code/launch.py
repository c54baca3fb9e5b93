"""Reads how a running Claude Code was started, where the system shows that. Hooks import this."""

from __future__ import annotations

from engram_core import paths


class Launch:
    """The flags and the variables that a client was started with, before it applied any settings."""

    def __init__(self, pid: int | None) -> None:
        self._pid = pid
        self._arguments = self._read("cmdline")

    def variables(self) -> dict[str, str]:
        """Returns them, or none if they cannot be read."""
        variables = {}
        for entry in self._read("environ"):
            name, _, value = entry.partition("=")
            variables[name] = value
        return variables

    def reads_settings_of(self, scope: str) -> bool:
        sources = self._flag("--setting-sources")
        return sources is None or scope in sources

    def has_own_helper(self) -> bool:
        """Returns whether `--settings` gave it an apiKeyHelper, or named a file that may have."""
        settings = self._flag("--settings")
        if not settings:
            return False
        if not settings.lstrip().startswith("{"):
            path = settings if settings.startswith("/") else f"/proc/{self._pid}/cwd/{settings}"
            settings = paths.read_text(path)
        return not settings or "apiKeyHelper" in settings

    def _flag(self, flag: str) -> str | None:
        value = None
        previous = ""
        for argument in self._arguments:
            if previous == flag:
                value = argument
            elif argument.startswith(f"{flag}="):
                value = argument.partition("=")[2]
            previous = argument
        return value

    def _read(self, name: str) -> list[str]:
        try:
            with open(f"/proc/{self._pid}/{name}", "rb") as file:
                text = file.read().decode("utf-8", "surrogateescape")
        except OSError:
            return []
        return text.split("\0")[:-1]
