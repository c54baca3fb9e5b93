"""The backend for an API key or a compatible endpoint."""

import json
import os
import time
from dataclasses import replace

import anthropic

from engram_core.llm.protocol import Answer, Destination, Request

# The API takes no aliases. Any other value of the `model` setting is sent as it is.
_ALIASES = {"sonnet": "claude-sonnet-5-6", "haiku": "claude-haiku-5-5", "opus": "claude-opus-5-6"}
_PAYER = "API key"


def ask(request: Request, destination: Destination) -> Answer:
    if not (os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")):
        return Answer(error="the anthropic backend has no key; set ANTHROPIC_API_KEY", blocked=True)
    client = anthropic.Anthropic(base_url=destination.base_url or None, max_retries=0)
    try:
        message = client.messages.create(
            model=_ALIASES.get(destination.model.lower(), destination.model),
            max_tokens=4096,
            system=request.system,
            messages=[{"role": "user", "content": request.prompt}],
            output_config={"format": {"type": "json_schema", "schema": anthropic.transform_schema(request.schema)}},
        )
    except anthropic.AuthenticationError:
        return Answer(error="the API key was refused; check ANTHROPIC_API_KEY", blocked=True, payer=_PAYER)
    except anthropic.RateLimitError as error:
        wait = error.response.headers.get("retry-after", "")
        resumes_at = time.time() + int(wait) if wait.isdecimal() else None
        return Answer(error=f"usage limit: {error.message}", blocked=True, resumes_at=resumes_at, payer=_PAYER)
    except anthropic.APIError as error:
        return Answer(error=error.message, blocked="credit balance" in error.message, payer=_PAYER)

    usage = message.usage
    answer = Answer(payer=_PAYER, input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)
    try:
        return replace(answer, value=json.loads("".join(b.text for b in message.content if b.type == "text")))
    except ValueError:
        return replace(answer, error=f"the model gave no valid structured reply ({message.stop_reason})")
