"""Which patterns a report shows by default, and which it folds away."""

import pytest

from engram_core.patterns import commands
from engram_core.patterns.own_tests import pairs_among
from tests.support.history import DAY
from tests.support.inprocess import learn, prompt_for


@pytest.fixture
def sessions(world, shop):
    """Makes sessions that are days apart, oldest first. Each argument has one's edits, then `; ` commands."""
    ages = iter(range(400 * DAY, 0, -2 * DAY))

    def make_one(script):
        files, *command_lines = script.split("; ")
        transcript = world.transcript(shop, age=next(ages)).user("Work")
        for name in files.split():
            transcript.edit(name)
        for command in command_lines:
            transcript.run(command)
        return transcript

    return lambda *scripts: [make_one(script) for script in scripts]


def shown(patterns):
    return [pattern.title for pattern in patterns if pattern.is_shown]


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("cart/cart.go", "cart/cart_test.go"),
        ("src/shop/cart.py", "tests/test_cart.py"),
        ("shop/cart/__init__.py", "tests/unit/test_cart.py"),
        ("shop/cart.py", "tests/test_shop_cart.py"),
        ("src/Cart.tsx", "src/Cart.test.tsx"),
        ("src/Cart.vue", "src/__tests__/Cart.ts"),
        ("src/cart.service.ts", "src/cart.service.spec.ts"),
        ("app/models/cart.rb", "spec/models/cart_spec.rb"),
        ("src/main/java/Cart.java", "src/test/java/CartTest.java"),
        ("Shop/Cart.cs", "Shop.Tests/CartTests.cs"),
        ("Sources/Shop/Cart.swift", "Tests/ShopTests/CartTests.swift"),
        ("src/Cart.php", "tests/CartTest.php"),
        ("src/cart.rs", "tests/cart.rs"),
        ("lib/cart.ex", "test/cart_test.exs"),
        ("src/cart.h", "src/cart_unittest.cc"),
        ("cart/cart_tax.go", "cart/cart_test.go"),
        ("shop/cart.py", "tests/test_cart_tax.py"),
        ("lib/cart.dart", "test/cart_test.dart"),
    ],
)
def test_a_files_own_test(code, test):
    assert list(pairs_among([test, code, "README.md"])) == [(code, test)]


@pytest.mark.parametrize(
    "files",
    [
        "a/x.go b/x_test.go",
        "con.py contest.py",
        "cart.md test_cart.py",
        "cart.py tests/test_order.py",
        "carton.py test_cart.py",
        "cart/store.go cart/cart_test.go",
    ],
)
def test_not_its_own_test(files):
    assert not list(pairs_among(files.split()))


def test_own_tests_are_one_convention_and_the_pairs_can_still_be_found(db, world, wiki, shop, sessions):
    scripts = [f"src/{name}.py tests/test_{name}.py" for name in ("cart", "order", "user")] * 4
    patterns = learn(db, *sessions(*scripts, *["api.py web/client.ts"] * 4))
    assert [pattern.summary for pattern in patterns if pattern.is_shown] == [
        "When you change a file, update its own test too (x.py with test_x.py under tests/),"
        " as in 12 of 16 sessions with edits",
        "api.py, web/client.ts changed together in 4 sessions",
    ]

    report = world.engram("patterns", cwd=shop)
    assert "order.py" not in report
    assert "3 minor patterns folded" in report
    assert "src/order.py, tests/test_order.py" in world.engram("patterns", "--all", cwd=shop)
    assert "src/order.py, tests/test_order.py" in world.engram("patterns", "order.py", cwd=shop)
    listed = world.json("patterns", cwd=shop)
    assert [each["folded"] for each in listed] == [False, False, True, True, True]
    assert len(listed[0]["sessions"]) == 12
    assert "In 12 of the 16 sessions" in (wiki / listed[0]["page"]).read_text()
    assert "3 patterns folded" in (wiki / "projects/shop/shop.md").read_text()
    assert "order.py" not in prompt_for(db, world.transcript(shop).user("Work")).request.prompt


@pytest.mark.parametrize(
    ("scripts", "titles"),
    [
        (["package.json package-lock.json"] * 4, []),
        (["src/cart.c include/cart.h"] * 4, []),
        (["cart.py test_cart.py"] * 4, ["cart.py + test_cart.py"]),
        (["a b"] * 7 + ["a", "b"] * 6 + [f"other{n}" for n in range(60)], []),
        (["a b c"] * 5 + ["a b d"] * 4, ["a + b + c"]),
    ],
    ids=["a lock file", "a header", "no convention yet", "as often apart", "overlapping groups"],
)
def test_which_co_edits_are_shown(db, sessions, scripts, titles):
    patterns = learn(db, *sessions(*"lmnopqrstuvwxyz", *scripts))
    assert any(pattern.kind == "co-edit" for pattern in patterns)
    assert shown(patterns) == titles


@pytest.mark.parametrize(
    ("line", "titles"),
    [
        ("mise run test:ci 2>&1 | tail -20", ["Tests run with mise run test:ci"]),
        ("timeout 60 uv run pytest -x > out.log", ["Tests run with uv run pytest"]),
        (
            "make lint test",
            ["Linted with make lint", "Tests run with make test", "Checked with make lint test"],
        ),
        ("make -C api -j4 test", ["Tests run with make -C api -j4 test"]),
        ("pnpm --filter web type-check", ["Type-checked with pnpm --filter web type-check"]),
        ("just check", ["Checked with just check"]),
        ("task unit-tests", ["Tests run with task unit-tests"]),
        ("bash scripts/ci.sh", ["Checked with bash scripts/ci.sh"]),
        ("go tool golangci-lint run ./...", ["Linted with go tool golangci-lint run"]),
        ("./gradlew :app:testDebugUnitTest", ["Tests run with ./gradlew :app:testDebugUnitTest"]),
        (
            "docker compose exec web bundle exec rspec",
            ["Tests run with docker compose exec web bundle exec rspec"],
        ),
        ("npm run db:migrate", ["Often run: npm run db:migrate"]),
        ("npm ci", []),
        ("pnpm install", []),
        ("make test --help", []),
        ("git commit -m 'make test pass'", []),
    ],
)
def test_what_a_command_is_for(line, titles):
    keys = [key for key in commands.keys_of(line) if not key.with_arguments]
    assert [f"{key.purpose} {key.command}" for key in keys] == titles


@pytest.mark.parametrize(
    ("scripts", "titles"),
    [
        (
            ["; make test; go test ./a"] * 2 + ["; make test; make test-e2e"] * 2 + ["; make test"],
            ["Tests run with make test", "Tests run with make test-e2e"],
        ),
        (
            ["; go vet ./...; go build ./..."] * 5 + ["; golangci-lint run | tail"] * 3,
            ["Linted with golangci-lint run"],
        ),
        (
            ["; make test"] * 4 + ["; cargo test a", "; cargo test b", "; cargo test c"],
            ["Tests run with make test"],
        ),
        (
            [f"; cargo test a{n}" for n in range(10)] + ["; make test-e2e"] * 2,
            ["Tests run with cargo test", "Tests run with make test-e2e"],
        ),
        (["; uv run pytest"] * 4 + ["; python -m pytest"] * 3, ["Tests run with uv run pytest"]),
        (["; just fmt && just lint"] * 3, ["Checked with just fmt && just lint"]),
        (["; yarn test"] * 60 + ["; pnpm test"] * 50, ["Tests run with pnpm test"]),
    ],
    ids=[
        "tasks over tools",
        "the gate over a side tool",
        "a tool in wide use",
        "a rare task does not speak for the tool",
        "one tool",
        "a chain",
        "out of use",
    ],
)
def test_which_commands_are_shown(db, sessions, scripts, titles):
    assert shown(learn(db, *sessions(*scripts))) == titles


def test_a_plain_tool_and_a_chain_are_named_on_the_line_of_their_task(db, world, wiki, shop, sessions):
    scripts = [f"; make test; go test ./p{n}; make lint" for n in range(5)]
    learn(db, *sessions(*scripts, *["; make fmt && make lint; make test"] * 3))
    report = world.engram("patterns", cwd=shop)
    assert [line.partition(" · ")[0] for line in report.splitlines() if line.startswith("  - ")] == [
        "  - Linted with make lint (8 sessions), also with make fmt && make lint (3)",
        "  - Tests run with make test (8 sessions), also with go test (5)",
        "  - Formatted with make fmt (3 sessions)",
    ]
    assert "Also with `go test` · 5 sessions" in (wiki / "projects/shop/shop.md").read_text()

    pages = {each["command"]: each["page"] for each in world.json("patterns", cwd=shop)}
    for command in ("make test", "make fmt && make lint"):
        wiki.replace(pages[command], "status: active", "status: dismissed")
    report = world.engram("patterns", cwd=shop)
    assert "  - Tests run with go test (5 sessions)" in report
    assert "also with" not in report


def test_each_kind_of_check_comes_before_the_variants_of_one(db, sessions):
    patterns = learn(db, *sessions(*["; make test; make test-e2e"] * 3, *["; make test; mypy"] * 2))
    assert shown(patterns) == [
        "Tests run with make test",
        "Type-checked with mypy",
        "Tests run with make test-e2e",
    ]


def test_a_check_counts_in_the_sessions_where_it_failed_too(db, sessions):
    transcripts = sessions("; make lint", "; make lint", "")
    transcripts[-1].run("make lint", "Exit code 1\nerror: unused variable")
    assert [pattern.summary for pattern in learn(db, *transcripts)] == ["Linted with make lint (3 sessions)"]


def test_the_slash_command_can_ask_for_all(db, world, shop, sessions):
    learn(db, *sessions(*"lmnopqrs", *["package.json package-lock.json"] * 4))
    assert "Nothing stands out here yet." in world.engram("patterns", "-", cwd=shop, stdin="")
    assert "package.json changed together" in world.engram("patterns", "-", cwd=shop, stdin="--all\n")
