"""Checks, without a call, that the model can be reached, and finds who would pay."""

from typing import NamedTuple

from engram_core.agents.claude_code import config
from engram_core.app.checks.check import Check
from engram_core.app.core import Core
from engram_core.app.digest_job import destination_for
from engram_core.llm import call, login


class ModelAccess(NamedTuple):
    check: Check
    payer: str = ""  # empty if it is unknown, or no call can be made


def check_model(core: Core, route: str, last_claude_path: str) -> ModelAccess:
    settings = core.unchecked_settings
    if settings.skip_llm or settings.off or not settings.daily_calls:
        return ModelAccess(Check("model", "ok", "no calls are made"))

    destination = destination_for(settings, last_claude_path)
    env = config.effective_env()
    obstacle = call.obstacle(destination, env, core.command)
    if obstacle:
        return ModelAccess(Check("model", "failed", obstacle))

    if settings.backend == "claude":
        payer = login.payer(destination.client, env)[0]
    elif settings.backend == "openai":
        payer = login.openai_payer(destination.base_url)
    else:
        payer = login.KEY_PAYS
    if payer == login.NOBODY:
        return ModelAccess(Check("model", "failed", "Claude Code is logged out; run /login in Claude Code"))

    detail = f"{settings.model} through {route}"
    if payer:
        detail += f", paid by {payer}"
    return ModelAccess(Check("model", "ok", detail), payer)
