"""What every backend takes and gives."""

import time
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Request:
    system: str
    prompt: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Destination:
    backend: str
    model: str
    base_url: str = ""
    client: str = ""  # the user's `claude`
    # The session overrode the `env` of Claude's settings, which must not be applied again on top.
    ignore_client_settings: bool = False


@dataclass(frozen=True)
class Answer:
    value: Any = None
    error: str = ""
    blocked: bool = False  # the route is at fault (logged out, over a limit), not this request
    resumes_at: float | None = None
    payer: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


class Backend(Protocol):
    def ask(self, request: Request, destination: Destination) -> Answer: ...


def is_the_accounts_fault(status: int | None, message: str) -> bool:
    """No other request would fare better. A spending limit comes as a plain 400."""
    return status in (402, 403, 429) or any(cue in message for cue in ("credit balance", "API usage limits"))


def resumption(retry_after: str) -> float | None:
    return time.time() + int(retry_after) if retry_after.isdecimal() else None
