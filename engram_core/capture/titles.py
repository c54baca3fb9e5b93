"""Finds a title for a session that neither its user nor its agent has named.

The first request stands in for one. Where that says nothing of the subject, what the session made does.
"""

from engram_core.capture.excerpts import title_excerpt
from engram_core.model.made import DRAFT, Made
from engram_core.model.session import Facts
from engram_core.text import plans
from engram_core.text.regexes import regex

# A slash command with no argument, or only an address or a number.
_BARE_COMMAND = regex(r"/[\w:.-]+(?: (?:https?://\S+|#?\d+))?")
# A request could be any session's if it has one of the first words, and no other than those and the second.
_CHORES = frozenset({
    "branch", "changes", "comment", "comments", "commit", "commits", "diff", "feedback", "image", "pr",
    "push",
})  # fmt: skip
_FILLERS = frozenset({
    "a", "address", "again", "all", "an", "and", "at", "can", "check", "could", "create", "current", "draft",
    "fix", "for", "group", "in", "into", "it", "let", "lets", "local", "look", "make", "me", "meaningful",
    "my", "new", "now", "of", "ok", "on", "open", "please", "pull", "request", "review", "s", "staged",
    "take", "the", "them", "then", "these", "this", "to", "us", "we", "you",
})  # fmt: skip
_WORD = regex(r"[^\W\d_]+")


def of_request(line: str) -> str:
    """Returns the request, or the name of the plan's file that it only points at."""
    return plans.name_in(plans.file_to_carry_out(line)) or line


def of_made(things: list[Made]) -> str:
    """Returns the title of the first plan, else of the first pull request, else of the first commit."""
    for kind in ("plan", "pull_request", "commit"):
        for made in things:
            if made.kind == kind and (kind, made.ref) != ("plan", DRAFT):
                return made.title
    return ""


def may_give_way(facts: Facts) -> bool:
    """Returns whether the title may become that of something which the session makes next."""
    if is_vague(facts.title) or facts.title == title_excerpt(of_made(facts.made)):
        return True
    return facts.title == plans.name_in(plans.file_to_carry_out(facts.request))


def is_vague(title: str) -> bool:
    if title.endswith("…"):  # it goes on
        return False
    if not title or _BARE_COMMAND.fullmatch(title) or plans.only_says_to_carry_out(title):
        return True
    words = set(_WORD.findall(title.lower()))
    return bool(words & _CHORES) and words <= _CHORES | _FILLERS
