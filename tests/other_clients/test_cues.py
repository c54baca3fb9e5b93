"""Cued memories, and a subagent's preferences, reach the model through each other real client."""

import pytest

from tests.other_clients.clients import Codex, Gemini, OpenCode, OpenCode2
from tests.other_clients.copilot import Copilot

BY_CUE = {
    "refund": "Refunds need a second approval",
    "file:billing/*.py": "The ledger is append-only",
    "command:echo": "Echo is an alias here",
}


def requests_with(model, words):
    """Leaves out OpenCode's request for a title, which offers no tools. Codex offers them in its input."""
    at_work = [request for request in model.requests if request.tools or "input" in request.body]
    return [request.text for request in at_work if words in request.text]


@pytest.mark.parametrize("kind", [Codex, Copilot, Gemini, OpenCode, OpenCode2])
def test_each_memory_comes_at_its_cue_and_the_calls_still_run(kind, world, model, shop, monkeypatch):
    other = kind(world, monkeypatch)
    world.engram("setup", other.name)
    for cue, text in BY_CUE.items():
        world.engram("add", text, "--cue", cue, cwd=shop)
    model.script = {"Add refunds": [other.write(shop, "billing/a.py"), other.shell("echo 1 >b"), "Done."]}
    other.waits_for_worker = False
    with world.worker_held():  # a hook gives up its reply rather than wait for a worker's write
        other.ask(shop, "Add refunds")

    counts = [
        [request.count(text) for text in BY_CUE.values()] for request in requests_with(model, "Add refunds")
    ]
    assert counts == [[1, 0, 0], [1, 1, 0], [1, 1, 1]]
    assert (shop / "billing/a.py").read_text() + (shop / "b").read_text() == "x = 1\n1\n"


@pytest.mark.parametrize("kind", [Codex, Copilot, OpenCode, OpenCode2])
def test_a_subagent_gets_the_preferences_and_is_no_session(kind, world, model, shop, monkeypatch):
    other = kind(world, monkeypatch)
    world.engram("setup", other.name)
    world.engram("add", "--kind", "preference", "--global", "Uses uv, not pip")
    model.script = {"Delegate it": [*other.delegate("Count the modules"), "Done."]}
    other.ask(shop, "Delegate it")

    (subagents,) = [text for text in requests_with(model, "Count the modules") if "Delegate it" not in text]
    assert subagents.count("prefs: Uses uv, not pip") == 1
    assert world.sql("SELECT prompts_seen FROM sessions") == [(1,)]
