"""How the report words lint rules and remedies, and which errors it spares the reader."""

import pytest

from engram_core.capture.hidden_status import verdict_of
from engram_core.patterns import demands
from engram_core.patterns.naming import Named
from engram_core.patterns.remedies import other_form
from tests.support.history import DAY
from tests.support.inprocess import learn

UNCHECKED = "cart.go:3:34: Error return value of `os.Remove` is not checked (errcheck)"
UNUSED = "cart.go:4:6: func tax is unused (unused)"


@pytest.fixture
def session(world, shop):
    ages = iter(range(100 * DAY, 0, -2 * DAY))
    return lambda: world.transcript(shop, age=next(ages)).user("Work")


def errors_in(db, transcripts):
    return [pattern for pattern in learn(db, *transcripts) if pattern.kind == "error"]


@pytest.mark.parametrize(
    ("messages", "demand"),
    [
        (["Line too long (104 > 100)", "Line too long (131 > 100)"], "Line too long (… > 100)"),
        (["`a b` shadows a builtin", "`id` shadows a builtin"], "… shadows a builtin"),
        (["Use a logger here. It goes to the colle…"], "Use a logger here"),
        (["odd one out", "use require", "use require"], "use require"),
        (["cart.Tax", "order.Fee"], ""),
        ([], ""),
    ],
)
def test_an_unknown_rule_is_told_by_what_its_messages_share(messages, demand):
    assert demands.of_rule("house-rule", messages) == demand


def test_lint_rules_have_a_heading_and_say_what_they_demand(db, world, wiki, shop, session):
    type_import = "a.ts(1,10): error TS1484: 'Cart' is a type and must be imported using a type-only import."
    transcripts = [session().run("make lint", UNCHECKED).run("tsc", type_import) for _ in range(3)]
    learn(db, *transcripts, *[session().run("make lint", UNUSED) for _ in range(2)])
    report = world.engram("patterns", cwd=shop)
    assert report.startswith("Lint rules that keep failing\n")
    assert "  - errcheck: handle every returned error · 3 sessions" in report
    assert "  - TS1484: import types with `import type` · 3 sessions" in report
    assert "os.Remove" not in report
    assert "unused" not in report

    (found,) = world.json("patterns", "os.Remove", cwd=shop)
    assert (found["kind"], found["cause"]) == ("error", "lint")
    assert "os.Remove" in (wiki / found["page"]).read_text()
    assert "## Lint rules that keep failing" in (wiki / "projects/shop/shop.md").read_text()


def test_an_everyday_rule_is_shown_if_it_fails_most(db, session):
    (error,) = errors_in(db, [session().run("make lint", UNUSED) for _ in range(3)])
    assert error.is_shown


def test_a_rejected_push_is_folded_and_keeps_its_hint(db, session):
    rejected = "! [rejected] a -> a (fetch first)"
    transcripts = [session().run("git push", rejected).run("git pull").run("git push") for _ in range(3)]
    (error,) = errors_in(db, transcripts)
    assert (error.folded, error.hint) == (True, "it passed after running `git pull` (3 of 3 times)")


@pytest.mark.parametrize(
    ("line", "is_shown"), [("Argument Validation Error", False), ("Validation Error: no teamId", True)]
)
def test_an_error_must_name_a_cause(db, session, line, is_shown):
    (error,) = errors_in(db, [session().tool("mcp__a__add", {}, line, True) for _ in range(3)])
    assert error.is_shown == is_shown


def test_a_rarely_missing_program_without_a_remedy_is_folded(db, session):
    busy = [session().edit(f"file{n}") for n in range(20)]
    missing = [session().run("jq --version", "bash: jq: command not found") for _ in range(2)]
    assert [error.folded for error in errors_in(db, busy + missing)] == [True]
    assert [error.folded for error in errors_in(db, [session().run("jq .", "sh: 1: jq: not found")])] == [
        False
    ]


def test_one_remedy_is_one_line(db, world, wiki, shop, session):
    for number in (88, 104):
        transcript = session().run(f"gh pr diff {number} --stat", "unknown flag: --stat")
        transcript.run(f"gh pr diff {number} --name-only")
        transcript.run("make", "Error: the schema is stale").run(f'migrate -m "step {number}"').run("make")
        learn(db, transcript)
        learn(db, session().run("make", "Error: the schema is stale"))
    report = world.engram("patterns", cwd=shop)
    assert [line.strip() for line in report.splitlines() if "passed after" in line] == [
        "passed after: using --name-only in place of that flag (2 of 2 times)",
        "passed after: running migrate -m … (2 of 2 times)",
    ]
    (flag,) = world.json("patterns", "unknown", cwd=shop)
    assert [fix["action"] for fix in flag["fixes"]] == ["instead", "instead"]
    assert "1. Used `--name-only` in place of that flag · 2 of 2" in (wiki / flag["page"]).read_text()


@pytest.mark.parametrize(
    ("error", "failed", "passed", "form"),
    [
        (Named("", "program", "python"), "python -m pytest a", "uv run pytest b", "uv run pytest"),
        (Named("", "program", "python"), "python -m pytest", "python3 -m pytest", "python3"),
        (Named("", "trap"), "pip install httpx", "uv add --dev httpx", "uv add"),
        (Named("", "other"), "npm install zod", "pnpm add zod", "pnpm add"),
        (Named("", "other"), "npm install zod", "pnpm add vite", ""),
    ],
)
def test_another_way_to_start_a_module_or_to_install(error, failed, passed, form):
    assert other_form(error, failed, passed) == form


@pytest.mark.parametrize(("script", "verdict"), [("tsc --noEmit", "passed"), ("./check.sh", "untold")])
def test_a_silent_tool_has_passed_if_only_the_scripts_heading_shows(script, verdict):
    assert verdict_of("pnpm typecheck | tail", f"\n> web@1.0.0 typecheck /web\n> {script}\n\n") == verdict


def test_a_store_that_was_counted_by_other_rules_is_counted_again(db, world, wiki, shop, session):
    learn(db, *[session().run("make lint", UNCHECKED) for _ in range(3)])
    (before,) = world.json("patterns", cwd=shop)
    wiki.replace(before["page"], "status: active", "status: dismissed")
    db.execute("UPDATE patterns SET body = json_set(json_remove(body, '$.rule'), '$.title', 'As it was')")
    db.execute("DELETE FROM meta WHERE key = 'pattern_rules'")
    db.commit()
    assert world.json("patterns", "--dismissed", cwd=shop) == [before | {"status": "dismissed"}]
