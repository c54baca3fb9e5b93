"""The backend for any server that speaks OpenAI's Chat Completions, such as Ollama or llama.cpp."""

import json
import os
from dataclasses import replace
from http import HTTPStatus

import openai
from openai.types.chat import ChatCompletion

from engram_core.llm import login
from engram_core.llm.protocol import Answer, Destination, Request, is_the_accounts_fault, retry_time

_NO_COMPLETION = "the server sent no completion; check base_url"
_OPENAIS_HOST = "api.openai.com"
_MOST_OUTPUT_TOKENS = 8_000  # thinking counts too


def ask(request: Request, destination: Destination) -> Answer:
    payer = login.openai_payer(destination.base_url)
    try:
        completion = _send(request, destination)
    except json.JSONDecodeError:
        return Answer(error=_NO_COMPLETION, payer=payer)
    except openai.APIConnectionError:
        return Answer(error="the model's server does not answer; start it, or correct base_url", blocked=True)
    except openai.APIStatusError as error:
        return _answer_from_error(error, payer)
    return _answer_from_completion(completion, payer)


def _send(request: Request, destination: Destination) -> ChatCompletion:
    # A proxy would take off the machine what was meant to stay on it.
    may_use_proxy = not login.is_local(destination.base_url)
    client = openai.OpenAI(
        base_url=destination.base_url or None,
        api_key=os.environ.get(login.OPENAI_KEY) or "none",  # a local server asks for none
        max_retries=0,
        timeout=None,  # the worker has the deadline
        http_client=openai.DefaultHttpxClient(trust_env=may_use_proxy),
    )
    if client.base_url.host != _OPENAIS_HOST:
        # Ollama heeds only the limit's older name. Behind a gateway, OpenAI's newer models refuse that.
        try:
            return _complete(client, request, destination.model, max_tokens=_MOST_OUTPUT_TOKENS)
        except openai.BadRequestError as error:
            if "max_tokens" not in error.response.text:
                raise
    return _complete(client, request, destination.model, max_tokens=openai.omit)


def _complete(
    client: openai.OpenAI, request: Request, model: str, max_tokens: int | openai.Omit
) -> ChatCompletion:
    return client.chat.completions.create(
        model=model,
        max_completion_tokens=_MOST_OUTPUT_TOKENS,
        max_tokens=max_tokens,
        messages=[
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.prompt},
        ],
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "digest", "schema": request.schema},
        },
    )


def _answer_from_error(error: openai.APIStatusError, payer: str) -> Answer:
    if isinstance(error, openai.AuthenticationError):
        return Answer(error=f"the API key was refused; check {login.OPENAI_KEY}", blocked=True, payer=payer)
    if isinstance(error, openai.RateLimitError):
        resumes_at = retry_time(error.response.headers.get("retry-after", ""))
        return Answer(error=f"usage limit: {error.message}", blocked=True, resumes_at=resumes_at, payer=payer)
    message = error.message
    if error.status_code == HTTPStatus.NOT_FOUND:
        message = f"check base_url (it usually ends in /v1) and model: {message}"
    return Answer(error=message, blocked=is_the_accounts_fault(error.status_code, error.message), payer=payer)


def _answer_from_completion(completion: ChatCompletion, payer: str) -> Answer:
    # The package passes on whatever a server sends, so any part may be missing.
    if not getattr(completion, "choices", None) or not completion.choices[0].message:
        return Answer(error=_NO_COMPLETION, payer=payer)

    answer = Answer(payer=payer)
    if usage := completion.usage:
        answer = replace(
            answer, input_tokens=usage.prompt_tokens or 0, output_tokens=usage.completion_tokens or 0
        )
    choice = completion.choices[0]
    try:
        return replace(answer, value=json.loads(choice.message.content or ""))
    except ValueError:
        return replace(answer, error=f"the model gave no valid structured reply ({choice.finish_reason})")
