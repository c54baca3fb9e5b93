"""Which prompts and tool calls bring a cue up, through the store's own lookup."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram_core import project
from engram_core.brief import cued
from engram_core.errors import Invalid
from engram_core.model import cues
from engram_core.text import scripts

COMMIT = "git commit -m \"$(cat <<'EOF'\nDon't (ever) \"quote\n\nhelm install\nEOF\n)\""


@pytest.fixture
def comes_up(db, shop):
    place = project.locate(str(shop))

    def check(cue, prompt="", command="", file=""):
        cues.check(cue)
        db.execute("DELETE FROM triggers")
        for kind, subject, anchor in cues.triggers_of(cue):
            db.execute("INSERT INTO triggers VALUES ('', ?, ?, ?, 'm', 1)", (kind, anchor, subject))
        event = {"session": "s", "time": time.time(), "place": place}
        if not prompt:
            event["call"] = {"command": command, "files": [file] if file else [], "cwd": str(shop)}
            event["call"]["is_edit"] = False
        return bool(cued.memories_due(db, "", event, prompt, with_models=False))

    return check


@pytest.mark.parametrize(
    "command",
    [
        "git push",
        "cd web && CI=1 /usr/bin/git push -f | tail",
        "git add .\ngit -C web push",
        "git --no-pager -c a=b push",
        f"{COMMIT} && git push",
        "cat > a.py <<EOF\nit's\nEOF\ngit push",
        "cat <<-A <<'B' && ls\n\tB\n\tA\nit's\nB\ngit push",
        "cat <<EOF | git push\nx\nEOF",
        "x=$(cat <<EOF\nx\nEOF)\ngit push",
        'grep a <<< "b"\ngit push',
        "echo $((1 << 2)) '<<EOF' ${#a}\ngit push",
        "# don't forget\ngit push",
        "for r in a b; do git push $r; done",
        "if ! git push; then echo no; fi",
        "if true; then :; else { git push; }; fi",
        "case $a in x) git push;; esac",
        "(cd web; git push)",
        'out="$(git push 2>&1)"',
        "echo `git push`",
        "diff <(git push) a",
        "sleep 1 & git push>log",
        "A='b c' git \\\n  push",
        "sudo -u ci env A=1 timeout -s KILL 60 git push",
        "bash -lc 'cd web && git push'",
        pytest.param(f'echo "{"word " * 5000}"; git push', id="long text"),
    ],
)
def test_a_command_comes_up_wherever_it_runs(comes_up, command):
    assert comes_up("command:git push", command=command)


@pytest.mark.parametrize(
    "command",
    [
        "git pushed",
        "git stash push",
        "git -C push log",
        "echo git push",
        'git commit -m "one;\ngit push"',
        "echo '$(git push)'",
        'echo "\\$(git push)"',
        "ls # then; git push",
        "cat <<EOF\ngit push\nEOF",
        "cat <<EOF\nEOF2\ngit push",
        COMMIT.replace("helm install", "git push"),
    ],
)
def test_text_is_no_command(comes_up, command):
    assert not comes_up("command:git push", command=command)


@pytest.mark.parametrize(
    ("words", "command", "expected"),
    [
        ("pytest", "uv run --with x pytest -q", True),
        ("pytest", "uv run python3.12 -m pytest", True),
        ("pytest", "uv run --with pytest ruff", False),
        ("pytest", "uv add pytest", False),
        ("uv run", "uv run pytest", True),
        ("uv run pytest", "pytest", False),
        ("prisma migrate", "npx -y prisma@latest migrate dev", True),
        ("kubectl apply", "kubectl -n shop apply -f a.yml", True),
        ("sudo", "sudo ls", True),
        ("bash deploy.sh", "./deploy.sh", True),
        ("'docker compose'", "docker compose up", True),
        ("git push *", "git push", True),
        ("make db-*", "make db-reset", True),
    ],
)
def test_runners(comes_up, words, command, expected):
    assert comes_up(f"command:{words}", command=command) == expected


@given(st.lists(st.sampled_from([*"'\"`$()<>\\\n #&;a", "<<", "$(", "sh -c ", "cd "]), max_size=60))
def test_any_text_can_be_read_as_a_script(pieces):
    for command in scripts.commands_in("".join(pieces)):
        assert command.words or command.redirected


def test_deep_nesting_is_read():
    assert ["git", "push"] in [command.words for command in scripts.commands_in("$( " * 999 + "; git push")]


@pytest.mark.parametrize(
    ("glob", "matching", "other"),
    [
        ("*.sql", "db/up/1.sql", "db/1.sqlite"),
        ("package.json", "web/package.json", "web/my-package.json"),
        ("/package.json", "package.json", "web/package.json"),
        ("db/*.sql", "db/1.sql", "db/up/1.sql"),
        ("db/*", "db/up/1.sql", "web/db/1.sql"),
        ("db/**/?.sql", "db/1.sql", "db/up/12.sql"),
        ("db/", "web/db/up/1.sql", "dbx/1.sql"),
        ("app/[id].tsx", "app/[id].tsx", "app/id.tsx"),
        ("*.[ch]", "x/a.c", "x/a.o"),
        ("[0-9][!a-z]*.sql", "01_up.sql", "0a.sql"),
        ("web/*.{js, ts}", "web/a.ts", "web/a.tsx"),
    ],
)
def test_globs(comes_up, glob, matching, other):
    assert comes_up(f"file:{glob}", file=matching)
    assert not comes_up(f"file:{glob}", file=other)


@pytest.mark.parametrize(
    ("glob", "command", "expected"),
    [
        ("Makefile", "cat Makefile", True),
        ("configure", "head configure", True),
        ("build", "npm run build", False),
        ("web/*", "cd web && echo Done", False),
        ("web/src/*.ts", "cd web && cat src/a.ts", True),
        ("web/src/*.ts", "(cd web; ls); cat src/a.ts", False),
        ("My Docs/a.md", "cat 'My Docs/a.md'", True),
        ("a.py", "cat >a.py <<EOF\nx\nEOF", True),
        ("ci.yml", "lint --config=ci.yml", True),
    ],
)
def test_a_file_in_a_command(comes_up, shop, glob, command, expected):
    (shop / "configure").touch()
    assert comes_up(f"file:{glob}", command=command) == expected


@pytest.mark.parametrize(
    ("cue", "prompt", "expected"),
    [
        ("release note", "Write the Release-Notes.", True),
        ("release note", "Note the release", False),
        ("log", "Fix the login", False),
        ("note", "do not do it", False),
        ("the plan", "the plane", False),
        ("billing", "See https://example.com/billing", False),
        ("データベース", "このデータベースを直して", True),
        ("deploy", "deployして", True),
        ("ci", "CI、直して", True),
        ("việt", "tiếng Việt.", True),
        ("file:src/z.py", "このsrc/z.pyを直して", True),
        ("file:設計/*.md", "設計/a.mdを直して", True),
        ("file:Dockerfile", "Update the Dockerfile.", True),
        ("file:docs", "Write the docs", False),
    ],
)
def test_a_prompt(comes_up, cue, prompt, expected):
    assert comes_up(cue, prompt=prompt) == expected


@pytest.mark.parametrize(
    "forms",
    [
        "ship ships shipped shipping",
        "query queries queried querying",
        "note notes noted noting",
        "deploy deploys deployed deploying",
        "release releases released releasing",
        "alias aliases aliased",
        "process processes processing",
        "fix fixes fixed",
        "use uses used using",
        "add adds added",
        "cancel cancelled canceled",
        "embed embeds embeddings",
        "seed seeds seeded",
    ],
)
def test_the_forms_of_a_word_bring_each_other_up(comes_up, forms):
    assert all(comes_up(cue, prompt=prompt) for cue in forms.split() for prompt in forms.split())


@pytest.mark.parametrize(
    ("cue", "cause"),
    [
        ("file:{a,b", "unclosed braces"),
        ("file:{a,{b,c}}.py", "nested"),
        ("file:{a,b,c}{a,b,c}{a,b}", "over 16"),
        ("file:!*.py", "leaves files out"),
        ("command:&&", "no program"),
        ("command:FOO=1", "no program"),
        ("command:cd web && make", "several commands"),
        ("command:git * --force", "before its end"),
        ("cmd:yarn", "give command:yarn"),
        ("src/pay/*.py", "give file:src/pay"),
        ("https://example.com", "link"),
    ],
)
def test_a_cue_that_cannot_come_up_is_refused(cue, cause):
    with pytest.raises(Invalid, match=cause):
        cues.check(cue)
