"""The backend for an API key or a compatible endpoint."""

import json
from dataclasses import replace

import anthropic
from anthropic.types import OutputConfigParam

from engram_core.llm.login import KEY_PAYS
from engram_core.llm.protocol import Answer, Destination, Request, is_the_accounts_fault, resumption

# The API takes no aliases. Any other value of the `model` setting is sent as it is.
_ALIASES = {"sonnet": "claude-sonnet-5-6", "haiku": "claude-haiku-5-5", "opus": "claude-opus-5-6"}


def ask(request: Request, destination: Destination) -> Answer:
    client = anthropic.Anthropic(base_url=destination.base_url or None, max_retries=0)
    wanted: OutputConfigParam = {
        "format": {"type": "json_schema", "schema": anthropic.transform_schema(request.schema)}
    }
    if destination.model.lower() in _ALIASES:  # an older model would refuse it
        wanted["effort"] = "low"
    try:
        message = client.messages.create(
            model=_ALIASES.get(destination.model.lower(), destination.model),
            max_tokens=16_000,  # thinking counts too
            system=request.system,
            messages=[{"role": "user", "content": request.prompt}],
            output_config=wanted,
        )
    except anthropic.AuthenticationError:
        return Answer(error="the API key was refused; check ANTHROPIC_API_KEY", blocked=True, payer=KEY_PAYS)
    except anthropic.RateLimitError as error:
        resumes_at = resumption(error.response.headers.get("retry-after", ""))
        return Answer(
            error=f"usage limit: {error.message}", blocked=True, resumes_at=resumes_at, payer=KEY_PAYS
        )
    except anthropic.APIError as error:
        blocked = is_the_accounts_fault(getattr(error, "status_code", None), error.message)
        return Answer(error=error.message, blocked=blocked, payer=KEY_PAYS)

    usage = message.usage
    answer = Answer(payer=KEY_PAYS, input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)
    try:
        return replace(answer, value=json.loads("".join(b.text for b in message.content if b.type == "text")))
    except ValueError:
        return replace(answer, error=f"the model gave no valid structured reply ({message.stop_reason})")
