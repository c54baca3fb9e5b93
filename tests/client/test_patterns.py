"""Slash commands and hints in the real Claude Code."""

import pytest

from tests.support import history
from tests.support.inprocess import digest, learn
from tests.support.model import preference, reply
from tests.support.pinned_client import Terminal
from tests.support.world import files_under, wait_for


@pytest.fixture
def planted(db, home, shop):
    learn(db, *history.generate(home / "history", shop, 20))


def test_patterns_works_under_its_bare_name_with_no_permission_prompt(claude, world, model, shop, planted):
    terminal = Terminal(world, shop)
    try:
        terminal.open("--permission-mode", "default")
        terminal.wait_for("Engram: shop")
        terminal.type("/patterns schema.sql")
        (request, *_) = wait_for(lambda: [r for r in model.requests if r.tools and "Wiki: " in r.text])
        assert "db/models.py, db/schema.sql, tests/test_models.py changed together" in request.text
        assert history.FIX not in request.text
    finally:
        terminal.close()


def test_patterns_alone_shows_all_and_leads_to_no_digest(ask, world, model, planted):
    assert f"passed after: running {history.FIX}" in ask("/patterns")
    world.settle()
    assert not model.digests


@pytest.mark.parametrize(
    "words", ["don't", 'zz "q', "$(touch made); touch made", "`touch made`", "--rebuild"]
)
def test_the_words_after_patterns_stay_words(ask, shop, planted, words):
    assert "No pattern here matches" in ask(f"/patterns {words}")
    assert not (shop / "made").exists()


def test_reflect_brings_its_evidence_and_changes_nothing(ask, db, world, shop):
    for _ in range(2):
        transcript = world.transcript(shop).user("Work").user("No, never mock the database")
        digest(db, transcript, reply(preference("No database mocks", "never mock the database")))
    repository = files_under(shop)
    request = ask("/reflect")
    assert "Repeated correction, in 2 sessions\n  - “No, never mock the database”" in request
    assert "No database mocks (global; “never mock the database”" in request
    assert "Change no file until the user agrees" in request
    assert files_under(shop) == repository


def test_a_repeated_errors_hint_reaches_the_model(ask, world, model, shop, monkeypatch):
    monkeypatch.setenv("ENGRAM_SKIP_LLM", "1")
    (shop / "check").write_text(
        '[ -e ready ] || { echo "error: schema is stale in /tmp/run$$" >&2; exit 1; }'
    )
    check, fix = (("Bash", {"command": command}) for command in ("sh check", "touch ready"))
    model.script["Run the check"] = [check, check, fix, check, "It passes."]
    requests = []
    for _ in range(3):
        (shop / "ready").unlink(missing_ok=True)
        with world.worker_held():  # a hook gives up its hint rather than wait for a worker's write
            requests.append(ask("Run the check", "--allowedTools", "Bash"))
    hint = "this error was seen in 2 sessions here; it passed after running `touch ready` (2 of 2 times)"
    assert [request.count(hint) for request in requests] == [0, 0, 1]
