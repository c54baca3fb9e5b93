"""Reads the title and the headings of a plan in Markdown, and tells a plan's file by its path."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engram_core.text import front_matter
from engram_core.text.regexes import regex
from engram_core.text.strings import clip, one_line

MOST_HEADINGS = 60
_LONGEST_HEADING = 160
_LONGEST_LINE = 1000  # no more of one is read

_FENCE = regex(r"[ \t]*(?:[-*] |\d+\. )?(`{3,}|~{3,})(.*)")
_HEADING = regex(r" {0,3}(#{1,6})[ \t]+(.+)")
_EMPHASIS = regex(r"`([^`]*)`?|\*\*(\S.*?)\*\*")  # the stars of `**kwargs` and of **/*.py stay
# What only counts the parts: "1.", "2b)", "Step 3:" or "Phase 1 —".
_NUMBERING = regex(
    r"(?:(?:step|phase|part|task|stage) \w{1,3}(?:\.\d+)? ?[:.)–—-]|\d{1,2}[a-z]?[.):](?:\d{1,2}\.?)?) ", re.I
)
# What only says that it is a plan: "Plan: X", "Implementation plan for X" and "X - Implementation Plan".
_PLAN = r"(?:(?:implementation|revised|updated|final|proposed|detailed) )?plan"
_PLAN_BEFORE = regex(rf"\A(?:the )?{_PLAN}(?: ?:| [–—-]| for| to) ", re.IGNORECASE)
_PLAN_AFTER = regex(rf"(?:(?::| [–—-]) {_PLAN}| implementation plan)\Z", re.IGNORECASE)
# A heading of these words alone could stand in any plan: "Context", "Files to Modify", "Step 2".
_STOCK_WORDS = frozenset({
    "a", "affected", "after", "analysis", "and", "approach", "assumptions", "background", "before",
    "behavior", "cause", "change", "changed", "changes", "checklist", "considerations", "context", "create",
    "criteria", "critical", "current", "decisions", "design", "detailed", "details", "file", "files", "final",
    "fix", "goal", "goals", "implementation", "in", "issue", "issues", "key", "modified", "modify", "new",
    "next", "non", "notes", "objective", "of", "open", "order", "out", "overview", "phase", "plan", "problem",
    "proposed", "questions", "requirements", "revised", "risks", "root", "scope", "solution", "state",
    "statement", "step", "steps", "strategy", "success", "summary", "task", "tasks", "test", "testing",
    "tests", "the", "to", "updated", "verification", "verify", "what", "why",
})  # fmt: skip
_WORD = regex(r"[^\W\d_]+")

# "docs/plans/refunds.md", "PLAN.md", "refunds-plan.md" or "refunds.plan.md".
_PLAN_FILE = regex(r"(?:\A|/)(?:\.?plans?/[^/]+|(?:[^/]*[-_.])?plan(?:[-_][^/]*)?)\.md\Z", re.IGNORECASE)
# Where an agent drafts the plan that it will ask to have approved.
_DRAFTS_FOLDER = regex(r"(?:\A|/)\.(?:claude[^/]*|gemini/tmp/.+)/plans/|/session-state/[^/]+/plan\.md\Z")

_LONGEST_GO_AHEAD = 300
_MARKDOWN_FILE = regex(r"(?<![^\s@`'\"(])[^\s@`'\"()]+\.md\b")
# A prompt only says to carry out a plan if it has one of these verbs, and no other words than the next.
_CARRY_OUT = frozenset({
    "apply", "build", "carry", "continue", "do", "execute", "executing", "finish", "follow", "implement",
    "implementing", "proceed", "resume", "run", "start", "work",
})  # fmt: skip
_GO_AHEAD_WORDS = frozenset({
    "a", "above", "ahead", "all", "and", "approved", "as", "at", "attached", "below", "by", "can", "could",
    "described", "file", "following", "from", "go", "here", "implementation", "in", "it", "let", "lets",
    "look", "my", "next", "now", "of", "ok", "on", "our", "out", "phase", "plan", "plans", "please", "read",
    "s", "specified", "step", "steps", "superpowers", "task", "tasks", "that", "the", "then", "this",
    "through", "to", "us", "we", "with", "you",
})  # fmt: skip
# How an agent's own words before a plan go: "Implement the following plan:".
_HANDOVER = regex(
    r"(?:please )?implement (?:the|this) (?:following )?plan(?::|.*)|a previous agent .*", re.IGNORECASE
)
_LIST_MARK = regex(r"\A(?:[-*>]|\d{1,2}[.)]) ")


class Plan(NamedTuple):
    title: str
    headings: list[str]  # the others that say something, each once


def outline_of(text: str) -> Plan | None:
    """Returns None if no heading says anything. Without a title of its own, the first that does stands in."""
    headings = [_without_labels(heading[2]) for line in _lines_in(text) if (heading := _HEADING.match(line))]
    telling = [clip(heading, _LONGEST_HEADING) for heading in headings if _says_something(heading)]
    if not telling:
        return None
    title, *others = dict.fromkeys(telling)
    return Plan(title, others[:MOST_HEADINGS])


def opening_of(text: str) -> str:
    """Returns a plan's first line that says something, be it a heading or not."""
    for line in _lines_in(text):
        if heading := _HEADING.match(line):
            line = heading[2]
        elif handover := _HANDOVER.match(line):
            line = line[handover.end() :].lstrip("# ")
        line = _without_labels(_LIST_MARK.sub("", line.strip()))
        if _says_something(line) and not only_says_to_carry_out(line):
            return line
    return ""


def only_says_to_carry_out(prompt: str) -> bool:
    """Returns whether the prompt is no more than "implement the plan" or "execute docs/refunds.md"."""
    if len(prompt) > _LONGEST_GO_AHEAD:
        return False
    words = set(_WORD.findall(_MARKDOWN_FILE.sub("", prompt).lower()))
    if words.isdisjoint(_CARRY_OUT) or not words <= _CARRY_OUT | _GO_AHEAD_WORDS:
        return False
    files = _MARKDOWN_FILE.findall(prompt)
    if files and not words.isdisjoint(("implement", "execute", "carry")):  # any file is then a plan
        return True
    return "plan" in words or any(map(is_plan_file, files))


def file_to_carry_out(prompt: str) -> str:
    """Returns the path of the plan, where a prompt only says to carry out one in a file."""
    if ".md" not in prompt or not only_says_to_carry_out(prompt):
        return ""
    file = _MARKDOWN_FILE.search(prompt)
    return file[0].replace("\\", "/") if file else ""


def name_in(path: str) -> str:
    """Returns "Refund flow" for "plans/2026-01-05-refund-flow.md". An agent's draft has a random name."""
    words = re.split(r"[-_.]", path.rpartition("/")[2].removesuffix(".md"))
    name = " ".join(word for word in words if not word.isdecimal() and word.lower() != "plan")
    if is_draft_file(path) or len(name.split()) < 2 or not _says_something(name):
        return ""
    return name[0].upper() + name[1:]


def is_plan_file(path: str) -> bool:
    return path.endswith(".md") and bool(_PLAN_FILE.search(path[-_LONGEST_LINE:].replace("\\", "/")))


def is_draft_file(path: str) -> bool:
    return bool(_DRAFTS_FOLDER.search(path[-_LONGEST_LINE:].replace("\\", "/")))


def _says_something(heading: str) -> bool:
    return not _STOCK_WORDS.issuperset(_WORD.findall(heading.lower()))


def _lines_in(text: str) -> Iterator[str]:
    """Yields the lines outside code fences."""
    fence = ""
    for whole_line in front_matter.parted(text).body.splitlines():
        line = whole_line[:_LONGEST_LINE]
        marks = _FENCE.match(line)
        if fence:
            if marks and marks[1].startswith(fence) and not marks[2].strip():
                fence = ""
        elif marks and "`" not in marks[2]:
            fence = marks[1]
        else:
            yield line


def _without_emphasis(text: str) -> str:
    return _EMPHASIS.sub(lambda marked: marked[1] or (marked[2] or "").replace("`", ""), text)


def _without_labels(heading: str) -> str:
    heading = one_line(_without_emphasis(heading))
    if heading.endswith((" #", "##")):
        heading = heading.rstrip("# ")
    if numbering := _NUMBERING.match(heading):
        heading = heading[numbering.end() :]
    return _PLAN_AFTER.sub("", _PLAN_BEFORE.sub("", heading)).rstrip(":")
