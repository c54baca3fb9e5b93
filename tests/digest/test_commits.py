"""A digest is told the subject of each commit, and whether it was really made."""

import pytest

from engram_core.digest.git_commits import describe_commits
from engram_core.redaction.redactor import Redactor

SUBJECT = "Don't retry a refund twice"
BODY = 'It said "paid" (twice); see `git commit -m other`.'


def described(command, outcome="ok", output=""):
    return describe_commits(command, outcome, output, "/srv/shop", Redactor())


@pytest.mark.parametrize(
    "command",
    [
        f'git commit -m "{SUBJECT}"',
        f'git commit -qam"{SUBJECT}"',
        f'git commit --amend --message="{SUBJECT}"',
        f'git commit -m "{SUBJECT}" -m "The body"',
        f'git commit -m "{SUBJECT}\n\nThe body"',
        f"git commit -m \"$(cat <<'EOF'\n{SUBJECT}\n\n{BODY}\nEOF\n)\"",
        f'git commit -m "$(cat <<-END\n\t{SUBJECT}\n\tEND\n\t)" && git push',
        f"git commit -F - <<'EOF'\n{SUBJECT}\n\n{BODY}\nEOF",
        f"git add . && git commit --file=- <<EOF && git status\n{SUBJECT}\nEOF\n",
        f"cat <<'EOF' | git commit -F -\n{SUBJECT}\n\n{BODY}\nEOF",
        f"cat > /tmp/message <<'EOF'\n{SUBJECT}\n\n{BODY}\nEOF\ngit commit -F /tmp/message",
        f'printf "{SUBJECT}\\n\\nThe body" | git commit -F -',
        f'git commit -F- <<< "{SUBJECT}"',
        f'git -C /srv/shop -c user.name=Ana commit -m "{SUBJECT}" 2>&1',
        f'# it\'s ready\ncd /srv/shop; git add \\\n  a.py\nHUSKY=0 /usr/bin/git commit \\\n  -m "{SUBJECT}"',
        "git commit -m 'Don'\\''t retry a refund twice'",
        "git commit -m $'Don\\'t retry a refund twice\\n\\nThe body'",
        f"git commit -m @'\n{SUBJECT}\n\nThe body\n'@",
        f'bash -lc "git commit -m \\"{SUBJECT}\\""',
    ],
)
def test_the_subject_is_read_from_the_command(command):
    assert described(command) == [SUBJECT]


@pytest.mark.parametrize(
    "command",
    [
        'echo "git commit -m Later"',
        "cat > release.sh <<'EOF'\ngit commit -m Release\nEOF",
        "git log --grep commit -m 1",
        "git commit --dry-run -m Try",
        'git commit -m "$MESSAGE"',
        "git revert -m 1 HEAD",
        'git commit -m "never closed',
    ],
)
def test_a_command_that_shows_no_subject_gives_none(command):
    assert described(command) == []


def test_each_commit_of_a_chain_is_told_with_its_folder():
    command = "git commit -m One && git -C ../blog commit -m Two && cd /tmp/try && git commit -m Three"
    assert described(command) == ["One", "(in ../blog) Two", "(in /tmp/try) Three"]


@pytest.mark.parametrize(
    ("command", "outcome", "output", "line"),
    [
        ("git commit -m Fix", "error", "lint failed", "(its command FAILED) Fix"),
        ("git commit -m Fix", "rejected", "", "(user REJECTED) Fix"),
        ("git commit -m Fix", "", "", "(outcome unknown) Fix"),
        ("git commit -m Fix | tail -1", "ok", "lint failed", "(outcome unknown) Fix"),
        ("git commit -m Fix && git push", "error", "[main 3f2a9c1] Fix\nrejected", "Fix"),
        ("git commit --amend --no-edit", "ok", "[detached HEAD 3f2a9c1] Fix\n 1 file changed", "Fix"),
        ("./release", "ok", "[main 3f2a9c1] Fix", "(by a script, perhaps in another repository) Fix"),
    ],
)
def test_a_commit_counts_as_made_only_on_evidence(command, outcome, output, line):
    assert described(command, outcome, output) == [line]


def test_a_file_that_quotes_git_is_no_commit():
    assert described("cat ci.log", output="[main 3f2a9c1] Fix") == []
