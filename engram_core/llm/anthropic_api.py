"""The backend for Anthropic's Messages API, with an API key or at a compatible endpoint."""

import json
import os
from dataclasses import replace

import anthropic
from anthropic.types import Message, OutputConfigParam

from engram_core.llm.login import API_KEY, KEY_PAYS
from engram_core.llm.protocol import Answer, Destination, Request, is_the_accounts_fault, retry_time

# The API takes no aliases. Any other value of the `model` setting is sent as it is.
_MODELS_BY_ALIAS = {"sonnet": "claude-sonnet-5-6", "haiku": "claude-haiku-5-5", "opus": "claude-opus-5-6"}
_MOST_OUTPUT_TOKENS = 16_000  # thinking counts too


def ask(request: Request, destination: Destination) -> Answer:
    try:
        message = _send(request, destination)
    except anthropic.APIError as error:
        return _answer_from_error(error)
    return _answer_from_message(message)


def _send(request: Request, destination: Destination) -> Message:
    api_key = os.environ.get(API_KEY)
    if not api_key and not os.environ.get("ANTHROPIC_AUTH_TOKEN"):
        api_key = "none"  # a local server asks for none, and the package must not look for one elsewhere
    client = anthropic.Anthropic(api_key=api_key, base_url=destination.base_url or None, max_retries=0)
    output_config: OutputConfigParam = {
        "format": {"type": "json_schema", "schema": anthropic.transform_schema(request.schema)}
    }
    model = destination.model
    if model.lower() in _MODELS_BY_ALIAS:
        model = _MODELS_BY_ALIAS[model.lower()]
        output_config["effort"] = "low"  # only for these, as an older model would refuse it
    return client.messages.create(
        model=model,
        max_tokens=_MOST_OUTPUT_TOKENS,
        system=request.system,
        messages=[{"role": "user", "content": request.prompt}],
        output_config=output_config,
    )


def _answer_from_error(error: anthropic.APIError) -> Answer:
    if isinstance(error, anthropic.AuthenticationError):
        return Answer(error="the API key was refused; check ANTHROPIC_API_KEY", blocked=True, payer=KEY_PAYS)
    if isinstance(error, anthropic.RateLimitError):
        return Answer(
            error=f"usage limit: {error.message}",
            blocked=True,
            resumes_at=retry_time(error.response.headers.get("retry-after", "")),
            payer=KEY_PAYS,
        )
    status = getattr(error, "status_code", None)  # a failed connection has none
    return Answer(error=error.message, blocked=is_the_accounts_fault(status, error.message), payer=KEY_PAYS)


def _answer_from_message(message: Message) -> Answer:
    usage = message.usage
    answer = Answer(payer=KEY_PAYS, input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)
    text = "".join(block.text for block in message.content if block.type == "text")
    try:
        return replace(answer, value=json.loads(text))
    except ValueError:
        return replace(answer, error=f"the model gave no valid structured reply ({message.stop_reason})")
