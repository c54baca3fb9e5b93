"""The default backend: the user's own `claude` and login, through the Agent SDK, with nothing switched on."""

import asyncio
import os
from collections import deque
from dataclasses import replace

import claude_agent_sdk as sdk

from engram_core.llm import login
from engram_core.llm.protocol import Answer, Destination, Request, is_the_accounts_fault

_LOGGED_OUT = "Claude Code is logged out or its key was refused; run /login there, or correct the key"


def ask(request: Request, destination: Destination) -> Answer:
    payer, needs_key = login.payer(destination.client, os.environ)
    if not needs_key:
        os.environ.pop(login.API_KEY, None)  # the SDK's `env` option can add a variable but not remove one
    complaints: deque[str] = deque(maxlen=1)
    options = sdk.ClaudeAgentOptions(
        cli_path=destination.client,
        model=destination.model,
        system_prompt=request.system,
        output_format={"type": "json_schema", "schema": request.schema},
        tools=[],
        strict_mcp_config=True,
        verbatim_prompts=True,
        max_turns=2,
        setting_sources=[] if destination.ignore_client_settings else ["user"],
        extra_args={"safe-mode": None, "no-session-persistence": None, "effort": "low"},
        env={
            "CLAUDE_CODE_MAX_RETRIES": "1",  # the default is ten, over three minutes
            "CLAUDE_CODE_RETRY_WATCHDOG": "0",  # or it would wait out a usage limit
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # older clients ignore `verbatim_prompts` and read @paths
            "DISABLE_AUTOUPDATER": "1",
        },
        stderr=complaints.append,
    )
    return replace(asyncio.run(_converse(request.prompt, options, complaints)), payer=payer)


async def _converse(prompt: str, options: sdk.ClaudeAgentOptions, complaints: deque[str]) -> Answer:
    result, kind, resumes_at = None, None, None
    try:
        async for message in sdk.query(prompt=prompt, options=options):
            if isinstance(message, sdk.AssistantMessage):
                kind = message.error
            elif isinstance(message, sdk.RateLimitEvent) and message.rate_limit_info.status == "rejected":
                resumes_at = message.rate_limit_info.resets_at
            elif isinstance(message, sdk.ResultMessage):
                result = message
    except sdk.ClaudeSDKError as error:
        if result is None:
            return Answer(
                error=f"claude did not run ({''.join(complaints)[:120] or error}); update Claude Code"
            )
    if result is None:
        return Answer(error="claude ended without a result")

    usage = result.usage or {}
    read = sum(usage.get(f"{part}input_tokens") or 0 for part in ("", "cache_creation_", "cache_read_"))
    answer = Answer(input_tokens=read, output_tokens=usage.get("output_tokens") or 0)
    if not result.is_error and result.structured_output is not None:
        return replace(answer, value=result.structured_output)
    said = str(result.result) if kind else ""  # the client's own words, not the model's
    if kind == "authentication_failed" or result.api_error_status == 401:
        return replace(answer, error=_LOGGED_OUT, blocked=True)
    if kind in ("rate_limit", "billing_error") or result.api_error_status == 429:
        return replace(answer, error=f"usage limit: {result.result}", blocked=True, resumes_at=resumes_at)
    if str(kind) == "oauth_org_not_allowed" or is_the_accounts_fault(result.api_error_status, said):
        return replace(answer, error=said or "the account was refused", blocked=True)
    if result.api_error_status == 404:
        return replace(answer, error=f"model {options.model} was not found; change the model setting")
    # What the model wrote instead stays out of the log: it may repeat the conversation.
    return replace(answer, error=said or "the model gave no valid structured reply")
