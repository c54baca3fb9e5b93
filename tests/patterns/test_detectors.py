"""Which patterns a history of sessions gives."""

import shutil

import pytest

from tests.support import history
from tests.support.history import DAY
from tests.support.inprocess import learn, prompt_for, read

MISSING = "Exit code 1\nModuleNotFoundError: No module named 'jwt'"


@pytest.fixture
def sessions(world, shop):
    """Makes sessions that are days apart, oldest first. Each argument names the files that one edits."""
    ages = iter(range(400 * DAY, 0, -2 * DAY))

    def make(*edited):
        return [_editing(world.transcript(shop, age=next(ages)), names) for names in edited]

    return make


def _editing(transcript, names):
    transcript.user("Work")
    for name in names.split():
        transcript.edit(name)
    return transcript


def of_kind(patterns, kind):
    return [pattern for pattern in patterns if pattern.kind == kind]


@pytest.mark.parametrize("seed", range(5))
def test_exactly_the_planted_patterns_are_found(db, home, shop, seed):
    patterns = learn(db, *history.generate(home / "history", shop, 30, seed))
    assert sorted((p.files, p.count) for p in of_kind(patterns, "co-edit")) == [
        (history.PAIR, 6),
        (history.TRIO, 6),
    ]
    (error,) = of_kind(patterns, "error")
    assert error.title.startswith(history.ERROR)
    assert error.count == 9
    assert (error.fixes[0].target, error.fixes[0].times, error.out_of) == (history.FIX, 9, 9)
    others = [pattern for pattern in patterns if pattern.kind not in ("co-edit", "error")]
    assert {pattern.kind for pattern in others} <= {"hot-file"}
    assert {pattern.files[0] for pattern in others} <= {*history.PAIR, *history.TRIO}


def test_a_rebuild_without_the_transcripts_gives_what_was_built_session_by_session(db, world, wiki, shop):
    transcripts = list(history.generate(world.home / "history", shop, 30))
    for transcript in transcripts:
        learn(db, transcript)
    report = world.json("patterns", cwd=shop)
    pages = wiki.stamps()
    shutil.rmtree(world.home / "history")
    assert world.json("patterns", "--rebuild", cwd=shop) == report
    assert wiki.stamps() == pages

    error = report[0]
    with_the_error = [transcript.id for n, transcript in enumerate(transcripts) if n % 10 in (2, 4, 8)]
    assert error["sessions"] == list(reversed(with_the_error))
    assert error["first_seen"] < error["last_seen"]
    assert f"1. Ran `{history.FIX}` · 9 of 9" in (wiki / error["page"]).read_text()


@pytest.mark.parametrize(
    ("edited", "groups"),
    [
        (["a b"] * 3 + ["c", "d", "e"], [["a", "b"]]),
        (["a b"] * 2 + ["c", "d", "e"], []),
        (["a b"] * 9 + ["c"], []),
        (["a b"] * 4 + ["a", "b"] * 4 + ["c"] * 4, []),
        (["a b", "b c"] * 4 + list("defghijklmno"), [["a", "b"], ["b", "c"]]),
        (["a b c d"] * 3 + list("efgh"), [["a", "b", "c", "d"]]),
        (
            ["a b", "b c", "a c"] * 9 + list("defghijklmnopqrstuvwxyz") * 3,
            [["a", "b"], ["a", "c"], ["b", "c"]],
        ),
    ],
    ids=["three", "two", "nearly always", "chance", "a chain", "a group", "never all at once"],
)
def test_what_is_a_co_edit(db, sessions, edited, groups):
    patterns = learn(db, *sessions(*edited))
    assert sorted(pattern.files for pattern in of_kind(patterns, "co-edit")) == groups


def test_a_session_that_turns_out_to_be_a_sweep_takes_its_pairs_back(db, sessions):
    transcripts = sessions("c", "d", "e", "a b", "a b", "a b")
    assert of_kind(learn(db, *transcripts), "co-edit")
    sweeping = _editing(transcripts[-1], " ".join(history.SWEPT))
    assert not of_kind(learn(db, sweeping), "co-edit")


def test_a_group_that_grows_is_the_same_pattern(db, sessions):
    (before,) = of_kind(learn(db, *sessions(*["a b"] * 3, *"defghijklm")), "co-edit")
    (after,) = of_kind(learn(db, *sessions(*["a b c"] * 4)), "co-edit")
    assert (after.files, after.key) == (["a", "b", "c"], before.key)


def test_fixes_are_ranked_and_leave_out_what_did_not_help(db, sessions):
    transcripts = sessions("", "", "")
    first, second, third = transcripts
    first.run("pytest", MISSING).run("pip cache purge").run("pytest", MISSING).run("uv sync").run("pytest")
    second.run("pytest 2>&1", MISSING).edit("pyproject.toml").run("git status").run("uv sync")
    second.run("mypy").run(f"cd {second.cwd} && pytest")
    third.run("pytest", MISSING).run("echo hi > log").run("pytest | tail -3").run("ruff check")
    (error,) = of_kind(learn(db, *transcripts), "error")
    assert [(fix.target, fix.times) for fix in error.fixes] == [("uv sync", 2), ("pyproject.toml", 1)]
    assert (error.count, error.hint) == (3, "it passed after running `uv sync` (2 of 2 times)")


def test_another_form_of_the_command_and_a_subagents_work_are_fixes_too(db, sessions):
    transcripts = sessions("", "")
    first, second = transcripts
    first.run("pytest -x", "Exit code 127\nbash: pytest: command not patterns").run("uv run pytest -x")
    second.run("pytest -x", "/bin/bash: line 1: pytest: command not patterns").later(9)
    second.run("pip install pytest", isSidechain=True).later(9).run("pytest -x")
    (error,) = of_kind(learn(db, *transcripts), "error")
    assert {(fix.action, fix.target) for fix in error.fixes} == {
        ("run", "pip install pytest"),
        ("instead", "uv run pytest -x"),
    }


@pytest.mark.parametrize(
    ("happen", "fixes"),
    [
        (lambda t: t.run("pytest", MISSING).run("uv sync").run("pytest -q"), ["uv sync"]),
        (lambda t: t.run("cd web && make", MISSING).edit("a").run("cd api && make"), []),
        (lambda t: t.run("make", MISSING).run("cd web && make"), ["cd web && make"]),
        (
            lambda t: t.run("cd web && make", MISSING).run("cd web && npm ci").run("make"),
            ["cd web && npm ci"],
        ),
        (lambda t: t.run("python <<E\none()", MISSING).edit("a").run("python <<E\nother()"), []),
        (lambda t: t.run("make", MISSING).edit("a").run("git add . && git commit").run("make"), ["a"]),
        (
            lambda t: t.run("make", MISSING).edit("a").run("make", "error: no rule").edit("b").run("make"),
            ["a"],
        ),
    ],
    ids=["quieter", "another folder", "the right folder", "still there", "scripts", "saving", "next error"],
)
def test_what_counts_as_a_fix(db, sessions, happen, fixes):
    transcripts = [happen(transcript) for transcript in sessions("", "")]
    targets = []
    for error in of_kind(learn(db, *transcripts), "error"):
        if "jwt" in error.title:
            targets += [fix.target for fix in error.fixes]
    assert targets == fixes


def test_two_different_ways_out_make_no_hint(db, sessions):
    first, second = sessions("", "")
    first.run("make", MISSING).edit("a").run("make")
    second.run("make", MISSING).edit("b").run("make")
    assert [error.hint for error in of_kind(learn(db, first, second), "error")] == [""]


def test_an_error_that_never_passed_or_passed_after_much_has_no_hint(db, sessions):
    transcripts = sessions("", "")
    first, second = transcripts
    first.run("pytest", MISSING)
    _editing(second.run("pytest", MISSING), "a b c d e").run("pytest")
    assert [error.hint for error in of_kind(learn(db, *transcripts), "error")] == [""]


def test_the_commands_that_test_build_and_lint(db, sessions):
    transcripts = sessions("", "", "")
    for number, session in enumerate(transcripts):
        session.run(f"uv run pytest tests/test_{number}.py -q 2>&1 | tail").run("cd web && npm run build")
        session.run("scripts/test", "error: always fails").run("ruff format .").run("cat pytest.ini")
    transcripts[0].run("cargo clippy")
    for session in transcripts[1:]:
        session.run("uv run ruff check .")
    assert sorted(
        (pattern.title, pattern.count) for pattern in of_kind(learn(db, *transcripts), "command")
    ) == [
        ("Built with npm run build", 3),
        ("Formatted with ruff format .", 3),
        ("Linted with uv run ruff check .", 2),
        ("Tests run with uv run pytest", 3),
    ]


def test_a_hot_file_is_no_lock_file_and_no_scratch_file(db, sessions):
    transcripts = sessions(*(f"core.py uv.lock {name}" for name in "abcde"))
    for session in transcripts:
        session.tool("Write", {"file_path": "/tmp/plan.md"})
    assert [pattern.summary for pattern in learn(db, *transcripts)] == [
        "core.py changed in 5 of 5 sessions with edits"
    ]
    (hot,) = learn(db, *sessions(" ".join(history.SWEPT)))
    assert hot.summary.endswith("5 of 5 sessions with edits, sweeping ones aside")


def test_a_tool_that_is_used_far_more_or_less_than_elsewhere(db, world, shop):
    def work(folder, **calls):
        transcripts = [world.transcript(folder, age=n * 2 * DAY).user("Work") for n in range(3)]
        for session in transcripts:
            for tool, count in calls.items():
                for _ in range(count):
                    session.tool(tool, {})
        return transcripts

    elsewhere = work(world.repo("blog"), Read=20, Grep=10, TodoWrite=10)
    patterns = learn(db, *elsewhere, *work(shop, Read=20, Grep=1, WebFetch=10))
    assert {pattern.title for pattern in patterns} == {
        "WebFetch is used far more here",
        "Grep is used far less here",
    }


def test_the_latest_streak_of_days(db, world, shop):
    transcripts = [
        world.transcript(shop, age=days * DAY).user("Work") for days in (30, 29, 28, 9, 8, 7, 7, 6, 2, 1)
    ]
    assert [(pattern.title, pattern.count) for pattern in learn(db, *transcripts)] == [("4 days in a row", 5)]


def test_the_digest_is_shown_the_strongest_patterns(db, world, shop):
    learn(db, *history.generate(world.home / "history", shop, 30))
    latest = world.transcript(shop).user("Work")
    read(db, latest.path)
    prompt = prompt_for(db, latest).request.prompt
    assert "- api/routes.py, web/client.ts changed together in 6 sessions\n" in prompt
    assert history.ERROR in prompt
    assert f"it passed after running `{history.FIX}`" in prompt
