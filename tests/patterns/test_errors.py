"""How errors are seen behind a pipe, named by their cause, shown or folded, and given a hint.

`fixtures/outputs/` has what the real tools printed for a small made-up project.
"""

import subprocess
import sys
from pathlib import Path

import pytest

from engram_core.agents.common.items import command_ending, results_for
from engram_core.capture.excerpts import Excerpter
from engram_core.capture.hidden_status import verdict_of
from engram_core.hooks.tool_failure import take_hint
from engram_core.model.transcript import Batch, Cursor, Record, ToolCall
from engram_core.patterns.naming import Named
from engram_core.patterns.observe import sightings_in
from engram_core.patterns.remedies import other_form
from engram_core.project import locate
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts, sightings, step_log
from engram_core.text.causes import causes_in
from engram_core.text.failures import telling_line
from engram_core.text.strings import fingerprint
from tests.support.history import DAY
from tests.support.inprocess import brief, learn, prompt_for, read

OUTPUTS = Path(__file__).parent.parent / "fixtures/outputs"
MISSING = "Exit code 1\nModuleNotFoundError: No module named 'jwt'"
UNCHECKED = "cart.go:3:34: Error return value of `os.Remove` is not checked (errcheck)"
CAUSES = {
    "biome": "lint noDoubleEquals",
    "black": "lint formatting",
    "cargo-fmt": "lint formatting",
    "cargo-test": "test tests::adds_tax",
    "clippy": "lint clippy::needless_return",
    "eslint": "lint no-unused-vars, no-undef, no-empty",
    "flake8": "lint F401, E302, E231, E225, F841",
    "go-build": "compile undefined",
    "go-test": "test TestTax",
    "go-test-v": "test TestTax",
    "golangci": "lint errcheck, unused",
    "jest": "test cart › adds tax",
    "mocha": "test cart › adds tax",
    "mypy": "lint return-value",
    "node-test": "test adds tax",
    "prettier": "lint formatting",
    "pylint": "lint missing-module-docstring, missing-function-docstring, unused-variable, unused-import",
    "pytest": "test TestCart.test_tax",
    "ruff": "lint I001, F401, F841",
    "ruff-concise": "lint I001, F401, F841",
    "ruff-format": "lint formatting",
    "rustc": "compile E0308",
    "tsc": "compile TS2322",
    "unittest": "test test_tax",
    "vitest": "test cart › adds tax",
}


def printed(tool, prefix=""):
    return "".join(prefix + line for line in (OUTPUTS / f"{tool}.txt").read_text("utf-8").splitlines(True))


def piped(transcript, command, output):
    return transcript.tool("Bash", {"command": command}, output)


@pytest.fixture
def sessions(world, shop):
    ages = iter(range(400 * DAY, 0, -2 * DAY))
    return lambda count: [world.transcript(shop, age=next(ages)).user("Work") for _ in range(count)]


@pytest.fixture
def errors(db):
    return lambda transcripts: [pattern for pattern in learn(db, *transcripts) if pattern.kind == "error"]


@pytest.fixture
def hint(db, shop):
    def at(command, output):
        event = {"place": locate(str(shop)), "session": command, "time": 1}
        return take_hint(db, event | {"failure": ("Bash", command, output)}).partition("; ")[2]

    return at


@pytest.mark.parametrize("prefix", ["", "[lint:go] ", "web:check: ", "packages/web test: "])
@pytest.mark.parametrize("tool", CAUSES)
def test_a_tools_failure_shows_through_a_pipe_and_is_named_by_its_cause(tool, prefix):
    output = printed(tool, prefix)
    assert verdict_of("make check 2>&1 | tail -80", output) == "failed"
    found = causes_in(telling_line(output, "make check"), "make check")
    assert f"{found[0].kind} {', '.join(cause.name for cause in found)}" == CAUSES[tool]


@pytest.mark.parametrize(
    ("command", "failure", "failed", "passed"),
    [
        (
            "bundle exec rspec",
            "rspec ./spec/cart_spec.rb:3 # Cart adds tax",
            "3 examples, 1 failure",
            "3 examples, 0 failures",
        ),
        (
            "bin/rails test",
            "Failure:\nCartTest#test_tax [test/cart_test.rb:5]:\nExpected: 2",
            "3 runs, 3 assertions, 1 failures, 0 errors, 0 skips",
            "3 runs, 3 assertions, 0 failures, 0 errors, 0 skips",
        ),
        (
            "vendor/bin/phpunit",
            "1) Shop\\CartTest::testTax\nFailed asserting that 1 is 2.",
            "FAILURES!",
            "OK (3 tests, 3 assertions)",
        ),
        (
            "dotnet test",
            "  Failed CartTests.AddsTax [11 ms]\n  Error Message:\n   Assert.Equal() Failure",
            "Failed!  - Failed:     1, Passed:     2",
            "Passed!  - Failed:     0, Passed:     3",
        ),
        ("mix test", "  1) test adds tax (CartTest)", "3 tests, 1 failure", "3 tests, 0 failures"),
        ("bun test", "(fail) cart > adds tax [0.12ms]", " 2 pass\n 1 fail", " 3 pass\n 0 fail"),
        (
            "ctest",
            "The following tests FAILED:\n\t  2 - adds_tax (Failed)",
            "50% tests passed, 1 tests failed out of 2",
            "100% tests passed, 0 tests failed out of 2",
        ),
    ],
)
def test_the_runners_of_other_languages(command, failure, failed, passed):
    output = f"{failure}\n\n{failed}\n"
    assert verdict_of(f"{command} | tail", output) == "failed"
    assert verdict_of(f"{command} | tail", passed) == "passed"
    (cause,) = causes_in(telling_line(output, command), command)
    assert (cause.kind, cause.name[-3:].lower()) == ("test", "tax")


@pytest.mark.parametrize("tool", ["cargo", "go", "jest", "mocha", "pytest", "unittest", "vitest"])
def test_a_tools_success_shows_through_a_pipe(tool):
    assert verdict_of("make test 2>&1 | tail", printed(f"{tool}-ok")) == "passed"


@pytest.mark.parametrize(
    "command",
    [
        "go test ./... || true",
        "go test ./...; echo done",
        "go test ./... && go vet ./...\necho done",
        "cd api && CI=1 go test ./... |& grep FAIL",
        "go test ./... > out.log 2>&1; tail out.log",
        "git stash; scripts/test; git stash pop",
        "go test ./... | tail; git diff --stat; git log --oneline -3",
        "docker compose run --rm -e CI=1 api go test ./... | tail",
        "docker exec api go test ./... | tail",
        "nice -n 5 go test ./... | tail",
        "timeout 60 uv run --project api --with x python -W error -m pytest | tail",
        "conda run -n shop coverage run -m pytest | tail",
        "python manage.py test | tail",
        "pnpm -C web --filter shop run test | tail",
        "for n in 1 2; do timeout 60 go test ./...; done",
    ],
)
def test_the_ways_to_hide_a_status(command):
    assert verdict_of(command, printed("go-test")) == "failed"


@pytest.mark.parametrize(
    "command",
    [
        "cat test.log | grep FAIL",
        "grep -r FAIL tests | head",
        "git show HEAD:test.log | tail",
        "gh run view 7 --log-failed | tail",
        "docker compose logs test | tail",
        "docker compose exec api cat test.log | tail",
        "go vet ./... | tail; git log --oneline -p",
        "make build; cat old.log",
        "make test && tail old.log | head",
        "python -c 'print(open(\"test.log\").read())' | tail",
        "cat > test.txt <<E\ngo test | tail\nE",
        "set -o pipefail; go test ./... | tail",
        "go test ./... || go test -tags old ./...",
        "go test -run 'A|B' ./...",
    ],
)
def test_what_is_only_read_or_hides_nothing_has_not_failed(command):
    assert verdict_of(command, printed("go-test")) in (None, "untold")


@pytest.mark.parametrize(
    ("command", "output", "verdict"),
    [
        ("go test ./... | head -2", "ok  \ta\t1s\nok  \tb\t1s", "untold"),
        ("go test ./... | grep ok", "ok  \ta\t1s", "untold"),
        ("go test ./... | tail -2", "ok  \ta\t1s\nFAIL", "failed"),
        ("go build ./... 2>&1 | head", "", "passed"),
        ("go build ./... 2>/dev/null | head", "", "untold"),
        ("pytest | grep x", "", "untold"),
        ("ruff check --fix | tail", "Found 2 errors (2 fixed, 0 remaining).", "passed"),
        ('scripts/check; echo "exit=$?"', "two things are wrong\nexit=1", "failed"),
        ('scripts/check; echo "exit=$?"', "exit=0", "passed"),
        ('scripts/check | tail; echo "exit=$?"', "exit=0", "untold"),
        ("deploy 2>&1 | tail", "bash: line 1: deploy: command not found", "failed"),
        ("python a.py | tail", 'Traceback (most recent call last):\n  File "a.py"\nKeyError: 1', "failed"),
        ("tail a.log | sort", 'Traceback (most recent call last):\n  File "a.py"\nKeyError: 1', None),
    ],
)
def test_what_an_output_proves(command, output, verdict):
    assert verdict_of(command, output) == verdict


def test_a_hidden_failure_reaches_the_draft_and_the_digest_but_is_no_failed_call(db, world, shop):
    transcript = piped(world.transcript(shop).user("Fix the tax"), "go test ./... | tail", printed("go-test"))
    session = read(db, transcript.path)
    assert step_log.activity(db, session.n, subagent=False).errors == 0
    assert "which failed: Test TestTax failed" in brief(db, shop)
    assert "FAILED `go test ./... | tail` (Test TestTax" in prompt_for(db, transcript).request.prompt


def test_a_hidden_failure_is_redacted(db, world, shop):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    output = f"--- FAIL: TestTax (0s)\n  a_test.go:3: got {token}, want <private>Rumpel</private>\nFAIL"
    session = read(db, piped(world.transcript(shop).user("Work"), "go test | tail", output).path)
    error = step_log.read(db, session.n)[-1].error
    assert error.startswith("Test TestTax failed: got ")
    assert token not in error
    assert "Rumpel" not in error


def test_a_piped_check_counts_as_a_success_only_if_it_visibly_passed(sessions, errors):
    first, second = transcripts = sessions(2)
    piped(first.run("pytest", MISSING).run("uv sync"), "pytest -q | tail", printed("pytest-ok"))
    piped(second.run("pytest", MISSING).run("uv lock"), "pytest -q | grep tax", "")
    (error,) = errors(transcripts)
    assert ([fix.target for fix in error.fixes], error.out_of) == (["uv sync"], 1)


def test_one_lint_rule_is_one_pattern_without_a_file_to_edit(sessions, errors, hint):
    first, second, third = transcripts = sessions(3)
    first.run("make lint", UNCHECKED).edit("cart.go").run("make fmt").run("make lint")
    second.run("make lint", "[go] b.go:1:2: Error return value is not checked (errcheck)")
    second.edit("cart.go").run("make fmt && make lint")
    piped(third, "golangci-lint run | tail", f"a.go:4:6: func a is unused (unused)\n{UNCHECKED}")
    (error,) = errors(transcripts)
    assert error.title == "Lint rule errcheck: handle every returned error"
    assert (error.count, error.out_of, error.fixes, error.folded) == (3, 2, [], False)
    assert hint("make lint", UNCHECKED) == ""


@pytest.mark.parametrize(
    ("happen", "is_shown"),
    [
        (lambda t: t.edit("cart_test.go").run("go test", printed("go-test")).edit("a").run("go test"), False),
        (lambda t: t.edit("cart.go").run("go test", printed("go-test")).edit("a").run("go test"), True),
        (lambda t: t.edit("cart_test.go").run("go test", printed("go-test")).run("go test"), True),
        (lambda t: t.run("go build", printed("go-build")).edit("a").run("go build"), False),
        (lambda t: t.run("pytest", "E   KeyError: 'id'").edit("a").run("pytest"), False),
        (lambda t: t.run("git rebase main", "error: could not apply 1234abc... tax"), False),
        (lambda t: t.run("npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432"), True),
        (lambda t: t.run("gh pr checks 7", "lint fail 1m25s"), False),
        (lambda t: t.tool("mcp__a__add", {}, "Error: no team", True).edit("a").tool("mcp__a__add", {}), True),
    ],
    ids=["being written", "keeps breaking", "flaky", "compiler", "own fault", "routine", "trap", "ci", "mcp"],
)
def test_which_errors_are_shown(sessions, errors, happen, is_shown):
    (error,) = errors([happen(transcript) for transcript in sessions(3)])
    assert error.is_shown == is_shown


def test_a_trap_is_one_error_in_whichever_test_it_strikes(sessions, errors):
    transcripts = sessions(2)
    for name, transcript in zip(("tax", "fee"), transcripts, strict=True):
        transcript.run("pytest", f"FAILED a.py::test_{name} - ModuleNotFoundError: No module named 'jwt'")
    assert [error.title for error in errors(transcripts)] == ["ModuleNotFoundError: No module named 'jwt'"]


@pytest.mark.parametrize(
    ("command", "output", "then", "advice"),
    [
        ("pytest", MISSING, ["uv sync", "pytest"], "running `uv sync`"),
        (
            "pytest -x",
            "zsh: command not found: pytest",
            ["uv run pytest a"],
            "running `uv run pytest` instead",
        ),
        ("python a.py", "sh: 1: python: not found", ["python3 a.py | head"], "running `python3` instead"),
        (
            "cargo fmt --check",
            printed("cargo-fmt"),
            ["cargo fmt", "cargo fmt --check"],
            "running `cargo fmt`",
        ),
        (
            "make lint",
            "a.go:1:1: File is not formatted (gofmt)",
            ["make fmt && make lint"],
            "running `make fmt`",
        ),
        ("ruff check", printed("ruff"), ["ruff check --fix", "ruff check"], "running `ruff check --fix`"),
        (
            "git show --no-stat a",
            "fatal: unrecognized argument: --no-stat",
            ["git show a"],
            "leaving out `--no-stat`",
        ),
        (
            "gh pr list --sort a",
            "unknown flag: --sort",
            ["gh pr list --search a"],
            "using `--search` in place",
        ),
        ("git push", "! [rejected] a -> a (fetch first)", ["git pull", "git push"], "running `git pull`"),
        ("npm test", "sh: 1: jest: not found", ["npm i", "npm test"], "running `npm i`"),
    ],
    ids=[
        "install",
        "launcher",
        "version",
        "formatter",
        "chain",
        "autofix",
        "flag",
        "other flag",
        "push",
        "npm",
    ],
)
@pytest.mark.parametrize("count", [1, 2])
def test_an_evident_remedy_is_a_hint_from_the_first_session_on(
    sessions, errors, hint, count, command, output, then, advice
):
    transcripts = sessions(count)
    for transcript in transcripts:
        transcript.run(command, output)
        for later in then:
            transcript.run(later)
    errors(transcripts)
    assert hint(command, output).startswith(f"it passed after {advice}")


@pytest.mark.parametrize(
    "between",
    [
        lambda t: t.edit("cart.go"),
        lambda t: t.edit("cart.go").run("make fmt"),
        lambda t: t.run("sed -i s/a/b/ cart.go"),
        lambda t: t.run("git stash"),
        lambda t: t.run("make lint"),
        lambda t: t.run("python <<E\nfix()\nE").run("make fmt"),
        lambda t: t.user("I fixed it").run("make fmt"),
    ],
    ids=["edit", "edit and command", "sed", "stash", "lint", "script", "the user"],
)
def test_a_fix_that_does_not_carry_over_is_no_hint(sessions, errors, between):
    transcripts = [between(t.run("go test", printed("go-test"))).run("go test") for t in sessions(3)]
    assert [error.hint for error in errors(transcripts)] == [""]


@pytest.mark.parametrize(
    ("command", "output", "between"),
    [
        ("./a.sh", "bash: ./a.sh: Permission denied", "chmod +x a.sh"),
        ("npm start", "Error: listen EADDRINUSE: address already in use :::3000", "kill -9 4711"),
        ("git push", "! [rejected] a -> a (fetch first)", "git reset --hard origin/main"),
        ("git pull", "error: Your local changes would be overwritten by merge", "git checkout -- ."),
    ],
)
def test_a_fix_for_one_file_or_process_or_that_loses_work_is_no_hint(
    sessions, errors, hint, command, output, between
):
    errors([t.run(command, output).run(between).run(command) for t in sessions(3)])
    assert hint(command, output) == ""


def test_sudo_takes_two_sessions(sessions, errors, hint):
    denied = "docker: permission denied while trying to connect"
    for told in ("", "it passed after running `sudo docker` instead (2 of 2 times)."):
        errors([t.run("docker ps", denied).run("sudo docker ps") for t in sessions(1)])
        assert hint("docker ps", denied) == told


def test_any_other_command_takes_two_sessions_and_is_not_told_to_who_ran_it(sessions, errors, hint):
    stale = "Error: the schema is stale"
    for told in ("", "it passed after running `make schema` (2 of 2 times)."):
        errors([t.run("make", stale).run("make schema").run("make") for t in sessions(1)])
        assert hint("make", stale) == told
    assert hint("make schema && make", stale) == ""


def as_stored_before(db, transcript, error, signature):
    """Leaves the session's last command as release 0.6.1 stored it."""
    number = read(db, transcript.path).n
    steps = step_log.read(db, number)
    steps[-1].error = error
    steps[-1].signature = signature
    step_log.replace(db, number, steps)
    sightings.mark_unobserved(db, number)
    return number


def mark_as_older(db, number):
    stored = facts.load(db, number)
    stored.has_all_made = False
    facts.save(db, stored)


def test_an_old_stores_hidden_failures_are_read_again(db, sessions, errors):
    transcripts = [piped(t, "go test | tail", printed("go-test")) for t in sessions(2)]
    numbers = [as_stored_before(db, transcript, error="", signature="") for transcript in transcripts]
    assert errors(transcripts) == []
    for number in numbers:
        mark_as_older(db, number)
    assert [(error.cause, error.count) for error in errors(transcripts)] == [("test", 2)]


def test_a_dismissal_and_notes_outlast_a_new_name(db, world, wiki, shop, sessions):
    transcripts = [t.run("make lint", f"[lint] {UNCHECKED}") for t in sessions(2)]
    old = fingerprint("old")
    numbers = [as_stored_before(db, transcript, "Error return value…", old) for transcript in transcripts]
    (before,) = world.json("patterns", cwd=shop)
    wiki.replace(before["page"], "status: active", "status: dismissed")
    page = wiki / before["page"]
    page.write_text(page.read_text() + "\nWrap it in a helper.\n")

    for number, transcript in zip(numbers, transcripts, strict=True):
        mark_as_older(db, number)
        read(db, transcript.path)
    learn(db, sessions(1)[0].run("make lint", UNCHECKED))
    for flags in ([], ["--rebuild"]):
        (after,) = world.json("patterns", "--dismissed", *flags, cwd=shop)
        assert (after["page"], after["count"], after["cause"]) == (before["page"], 3, "lint")
    assert "Wrap it in a helper." in page.read_text()
    assert "Lint rule errcheck" in page.read_text()


def test_old_lines_get_their_names_without_a_transcript(db, sessions, errors):
    transcripts = [transcript.run("make lint", "error: any") for transcript in sessions(2)]
    for transcript, line in zip(transcripts, (UNCHECKED, f"[lint:go] {UNCHECKED}"), strict=True):
        as_stored_before(db, transcript, line, fingerprint(line))
    assert [(error.cause, error.count) for error in errors(transcripts)] == [("lint", 2)]


@pytest.mark.parametrize(
    ("filters", "is_loop"), [(["tail"] * 3, True), (["tail", "head -80", "grep FAIL"], False)]
)
def test_hidden_failures_make_an_error_loop_but_looking_at_one_again_does_not(db, sessions, filters, is_loop):
    (transcript,) = sessions(1)
    for last in filters:
        piped(transcript, f"go test ./... | {last}", printed("go-test"))
    seen = sightings_in(step_log.read(db, read(db, transcript.path).n), attended=True)
    assert any(sighting.key == "error-loop" for sighting in seen) == is_loop


@pytest.mark.parametrize("form", ["mise exec -- go", "source env.sh && go", "/opt/go/bin/go"])
def test_the_form_in_which_a_missing_program_starts(form):
    missing = Named("", "program", "go")
    assert other_form(missing, "go build", f"git pull && {form} test ./...") == form
    assert other_form(missing, "go build", "which go") == ""
    assert other_form(missing, "go build", "brew install go && go build") == ""


def test_another_agents_output_is_read_alike():
    call = ToolCall("1", "exec_command", "run", "go test ./... | tail")
    (result,) = results_for([call], command_ending(0, printed("go-test")))
    batch = Batch(records=[Record(key=1, items=[call, result])], cursor=Cursor(), skipped_lines=0)
    Excerpter("/work/shop", Redactor(), open_calls={})(batch)
    assert (result.outcome, result.error) == ("ok", "Test TestTax failed: Total(3) = 3, want 4")


def test_the_replay_of_hints_knows_only_earlier_sessions(sessions):
    transcripts = [t.run("pytest", MISSING).run("uv sync").run("pytest") for t in sessions(2)]
    script = Path(__file__).parents[2] / "benchmarks/hints.py"
    listing = subprocess.check_output([sys.executable, script, transcripts[0].path.parent], text=True)
    assert listing.startswith(f"## Hint 1: session {transcripts[1].id[:8]}")
    assert "- Bash uv sync [ok]" in listing
    assert listing.endswith("1 hints at 2 failed calls in 2 sessions\n")
