"""Reads the title and the headings of a plan in Markdown, and tells a plan's file by its path."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engram_core.text.strings import clip, one_line

MOST_HEADINGS = 60
_LONGEST_HEADING = 160
_LONGEST_LINE = 1000  # a longer one is no heading

_FENCE = re.compile(r"[ \t]*(?:[-*] |\d+\. )?(`{3,}|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.+)")
_FRONT_MATTER = re.compile(r"\A---\r?\n.{0,4000}?\n---\r?\n", re.DOTALL)
_EMPHASIS = re.compile(r"\*\*|`")
# What only counts the parts: "1.", "2b)", "Step 3:" or "Phase 1 —".
_NUMBERING = re.compile(
    r"(?:(?:step|phase|part|task|stage) \w{1,3}(?:\.\d+)? ?[:.)–—-]|\d{1,2}[a-z]?[.):](?:\d{1,2}\.?)?) ", re.I
)
# What only says that it is a plan: "Plan: X", "Implementation plan for X" and "X - Implementation Plan".
_PLAN = r"(?:(?:implementation|revised|updated|final|proposed|detailed) )?plan"
_PLAN_BEFORE = re.compile(rf"\A(?:the )?{_PLAN}(?: ?:| [–—-]| for| to) ", re.IGNORECASE)
_PLAN_AFTER = re.compile(rf"(?:(?::| [–—-]) {_PLAN}| implementation plan)\Z", re.IGNORECASE)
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
_WORD = re.compile(r"[^\W\d_]+")

# "docs/plans/refunds.md", "PLAN.md", "refunds-plan.md" or "refunds.plan.md".
_PLAN_FILE = re.compile(r"(?:\A|/)(?:\.?plans?/[^/]+|(?:[^/]*[-_.])?plan(?:[-_][^/]*)?)\.md\Z", re.IGNORECASE)
# Where an agent drafts the plan that it will ask to have approved.
_DRAFTS_FOLDER = re.compile(r"(?:\A|/)\.(?:claude[^/]*|gemini/tmp/.+)/plans/")


class Plan(NamedTuple):
    title: str
    headings: list[str]  # the others that say something, each once


def outline_of(text: str) -> Plan | None:
    """Returns None if no heading says anything. Without a title of its own, the first that does stands in."""
    headings = []
    for heading in _headings_in(text):
        heading = _without_labels(heading)
        if not _STOCK_WORDS.issuperset(_WORD.findall(heading.lower())):
            headings.append(clip(heading, _LONGEST_HEADING))
    if not headings:
        return None
    title, *others = dict.fromkeys(headings)
    return Plan(title, others[:MOST_HEADINGS])


def is_plan_file(path: str) -> bool:
    return path.endswith(".md") and bool(_PLAN_FILE.search(path[-_LONGEST_LINE:].replace("\\", "/")))


def is_draft_file(path: str) -> bool:
    return bool(_DRAFTS_FOLDER.search(path[-_LONGEST_LINE:].replace("\\", "/")))


def _headings_in(text: str) -> Iterator[str]:
    fence = ""
    for line in _FRONT_MATTER.sub("", text).splitlines():
        if len(line) > _LONGEST_LINE:
            continue
        marks = _FENCE.match(line)
        if fence:
            if marks and marks[1].startswith(fence) and not marks[2].strip():
                fence = ""
        elif marks and "`" not in marks[2]:
            fence = marks[1]
        elif heading := _HEADING.match(line):
            yield heading[2]


def _without_labels(heading: str) -> str:
    heading = one_line(_EMPHASIS.sub("", heading))
    if heading.endswith((" #", "##")):
        heading = heading.rstrip("# ")
    if numbering := _NUMBERING.match(heading):
        heading = heading[numbering.end() :]
    return _PLAN_AFTER.sub("", _PLAN_BEFORE.sub("", heading)).rstrip(":")
