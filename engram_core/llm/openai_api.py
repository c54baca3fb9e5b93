"""The backend for any server that speaks OpenAI's Chat Completions, such as Ollama or llama.cpp."""

import json
import os
from dataclasses import replace

import openai

from engram_core.llm import login
from engram_core.llm.protocol import Answer, Destination, Request, is_the_accounts_fault, resumption

_NO_COMPLETION = "the server sent no completion; check base_url"


def ask(request: Request, destination: Destination) -> Answer:
    is_local, payer = login.is_local(destination.base_url), login.openai_payer(destination.base_url)
    client = openai.OpenAI(
        base_url=destination.base_url or None,
        api_key=os.environ.get(login.OPENAI_KEY) or "none",  # a local server asks for none
        max_retries=0,
        timeout=None,  # the worker has the deadline
        # A proxy would take off the machine what was meant to stay on it.
        http_client=openai.DefaultHttpxClient(trust_env=not is_local),
    )
    try:
        completion = client.chat.completions.create(
            model=destination.model,
            max_completion_tokens=8_000,  # thinking counts too
            messages=[
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.prompt},
            ],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "digest", "schema": request.schema},
            },
        )
    except openai.AuthenticationError:
        return Answer(error=f"the API key was refused; check {login.OPENAI_KEY}", blocked=True, payer=payer)
    except openai.RateLimitError as error:
        resumes_at = resumption(error.response.headers.get("retry-after", ""))
        return Answer(error=f"usage limit: {error.message}", blocked=True, resumes_at=resumes_at, payer=payer)
    except json.JSONDecodeError:
        return Answer(error=_NO_COMPLETION, payer=payer)
    except openai.APIConnectionError:
        return Answer(error="the model's server does not answer; start it, or correct base_url", blocked=True)
    except openai.APIStatusError as error:
        remedy = "check base_url (it usually ends in /v1) and model: " if error.status_code == 404 else ""
        blocked = is_the_accounts_fault(error.status_code, error.message)
        return Answer(error=remedy + error.message, blocked=blocked, payer=payer)

    # The package passes on whatever a server sends.
    if not (getattr(completion, "choices", None) and completion.choices[0].message):
        return Answer(error=_NO_COMPLETION, payer=payer)
    usage, choice = completion.usage, completion.choices[0]
    read, written = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
    answer = Answer(payer=payer, input_tokens=read, output_tokens=written)
    try:
        return replace(answer, value=json.loads(choice.message.content or ""))
    except ValueError:
        return replace(answer, error=f"the model gave no valid structured reply ({choice.finish_reason})")
