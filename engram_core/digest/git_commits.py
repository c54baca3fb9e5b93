"""Words the commits of a shell command for a digest."""

from engram_core.redaction.redactor import Redactor
from engram_core.text.git_commits import Commit, commits_of
from engram_core.text.strings import clip, one_line

_LONGEST_FOLDER = 60

_BY_A_SCRIPT = "by a script, perhaps in another repository"
_WORDS_BY_OUTCOME = {
    "ok": "",
    "error": "its command FAILED",
    "rejected": "user REJECTED",
    "": "outcome unknown",
}


def describe_commits(command: str, outcome: str, output: str, root: str, redact: Redactor) -> list[str]:
    """Returns a redacted line for each commit: its subject, after a remark if there is more to know."""
    if outcome not in _WORDS_BY_OUTCOME:
        return []
    return [_line(commit, root) for commit in commits_of(command, outcome, output, redact.ends)]


def _line(commit: Commit, root: str) -> str:
    remark = _BY_A_SCRIPT if commit.is_by_script else _WORDS_BY_OUTCOME[commit.outcome]
    remarks = [remark] if remark else []
    folder = one_line(commit.folder).removeprefix(f"{root}/")
    if folder not in ("", ".", root):
        remarks.append(f"in {clip(folder, _LONGEST_FOLDER)}")
    return f"({', '.join(remarks)}) {commit.subject}" if remarks else commit.subject
