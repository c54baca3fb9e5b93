"""Which line of a failure's output is picked, and which failures share a signature."""

import pytest

from engram_core.text.failures import HARMLESS, signature, telling_line


def signature_of(output, command="make"):
    return signature("Bash", command, telling_line(output, command))


@pytest.mark.parametrize(
    ("before", "line", "after"),
    [
        ('Traceback (most recent call last):\n  File "errors.py", line 1\n    fail()', "KeyError: 'id'", ""),
        ("test_error.py F\n=== FAILURES ===\n>  assert total()", "E   assert total == 4", "1 failed in 0.1s"),
        ("# shop/cart", "./cart.go:12:3: declared and not used: x", "FAIL shop/cart [build failed]"),
        (
            "   Compiling thiserror v1.0\nwarning: unused",
            "error[E0308]: mismatched types",
            "error: aborting due to",
        ),
        ("> shop@1.0 build\n> tsc", "src/a.ts(6,3): error TS2307: Cannot find module 'x'", "Found 1 error."),
        (
            "node:internal/modules:1\n  throw err;",
            "Error: Cannot find module 'express'",
            "    at load (x.js)",
        ),
        ("npm error code ERESOLVE", "npm error ERESOLVE unable to resolve dependency tree", ""),
        ("cc -Werror a.c", "a.c:1:9: fatal error: z.h: No such file or directory", "make: *** [a] Error 1"),
        ("To example.com:shop", "! [rejected] main -> main (fetch first)", "error: failed to push some refs"),
        ("", "Build failed: config.yml has no port", ""),
        ("", "The database is locked by the migrator", ""),
    ],
)
def test_the_line_that_says_what_went_wrong(before, line, after):
    assert telling_line(f"Exit code 1\n{before}\n\x1b[1;31m{line}\x1b[0m\n{after}", "make") == line


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            "src/a.py:10: error: Name 'x' is not defined",
            r"C:\work\lib\b.py:377:2: error: Name 'x' is not defined",
        ),
        ("error: cannot open config.yml", "error: cannot open /etc/shop/other.toml"),
        ("2026-01-02T03:04:05Z ERROR lost job 7f3a9c21", "2026-11-12T13:14:15Z ERROR lost job abcdef12"),
        ("Mon Jan 5 10:00:01 fatal: timed out after 1.5s", "Fri Dec 25 23:59:59 fatal: timed out after 30s"),
        (
            "Error: no row 550e8400-e29b-41d4-a716-446655440000",
            "Error: no row deadbeef-aaaa-4bbb-8ccc-0123456789ab",
        ),
        ("Error: connect ECONNREFUSED 127.0.0.1:51234", "Error: connect ECONNREFUSED ::1:40001"),
        ("fatal: bad object deadbeef", "fatal: bad object 7f3a9c21"),
        ("error: bad key sk-ant-a1B2c3D4e5F6", "error: bad key [redacted]"),
    ],
)
def test_a_signature_ignores_what_varies(one, other):
    assert signature_of(one) == signature_of(other)
    assert signature_of(one) not in ("", HARMLESS)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ImportError: No module named 'a.b'", "ImportError: No module named 'c.d'"),
        ("Error: Cannot find module '@scope/a'", "Error: Cannot find module '@scope/b'"),
        ("error TS2307: it is wrong", "error TS2345: it is wrong"),
        ("error: HTTP 404 from the server", "error: HTTP 500 from the server"),
        ("AttributeError: no os.path here", "AttributeError: no np.float here"),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379"),
        (
            "E   assert 3 == 4\nFAILED a.py::test_tax - assert",
            "E   assert 3 == 4\nFAILED a.py::test_fee - assert",
        ),
        ("thread 'main' panicked at a.rs:1:2:\nno config", "thread 'main' panicked at a.rs:1:2:\nbad index"),
        ("bash: python3: command not found", "bash: jq: command not found"),
    ],
)
def test_a_signature_keeps_what_tells_errors_apart(one, other):
    assert signature_of(one) != signature_of(other)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("rg -n 'error|fail' src", "Exit code 1"),
        ("cd web && git grep x | head", "Exit code 1"),
        ("make list && grep x out", "Exit code 1\nall\nclean"),
        ("cat log; grep x y", "Exit code 1\nTypeError: from the file"),
        ("cat .env old.env", "Exit code 1\nA=error\ncat: old.env: No such file or directory"),
        ("diff a b", "Exit code 1\n< error: x"),
        ("make", "This command requires approval"),
    ],
)
def test_looking_and_finding_nothing_is_no_error(command, output):
    assert signature_of(output, command) == HARMLESS


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("git status", "Exit code 128\nfatal: index file corrupt"),
        ("rg x", "Exit code 127\nzsh: command not found: rg"),
        ("scripts/test", "Exit code 1\nKeyError: 'id'"),
    ],
)
def test_a_lookup_that_really_breaks_is_an_error(command, output):
    assert signature_of(output, command) not in ("", HARMLESS)


def test_a_bare_exit_code_is_a_failure_without_a_signature():
    assert signature_of("Exit code 1") == ""


def test_an_assertion_that_any_test_could_make_needs_its_tests_name():
    assert signature_of("E   assert 3 == 4") == ""
    assert signature_of("AssertionError: expected 1 to be 7") == ""
    assert (
        telling_line("___ test_tax ___\nE   assert 3 == 4", "pytest") == "Test test_tax failed: assert 3 == 4"
    )


def test_a_timeout_belongs_to_its_command():
    timed_out = "Exit code 143\nCommand timed out after 2m 0s"
    assert signature_of(timed_out, "npm test") != ""
    assert signature_of(timed_out, "npm test | tail") == signature_of(timed_out, "npm test")
    assert signature_of(timed_out, "npm test") != signature_of(timed_out, "docker build .")
