"""The docs say what the code does: references are current, examples run, and links lead somewhere."""

import re
from pathlib import Path

import pytest

from engram_core import settings
from tests.support import console, references
from tests.support.isolation import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def read(page: str) -> str:
    return (ROOT / "docs" / page).read_text("utf-8")


def prose_of(page: Path) -> str:
    """Returns the page without its code blocks."""
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page: Path) -> set[str]:
    """Returns the anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link: str, page: Path) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not target.exists():
        return False
    return not anchor or anchor in anchors_of(target)


def test_the_generated_references_are_current():
    stale = [path.name for path, text in references.pages().items() if path.read_text("utf-8") != text]
    assert not stale, "run scripts/write-references, and commit what it writes"


def test_every_setting_is_documented():
    manual = read("settings.md")
    assert [key for key in settings.KEYS if f"| `{key}` |" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_relative_links_resolve(page):
    links = re.findall(r"\]\(([^)\s]+)\)", prose_of(page))
    assert [link for link in links if "://" not in link and not resolves(link, page)] == []


def test_the_first_walk_prints_what_it_shows(home):
    examples = console.examples_in(read("first-walk.md"))
    assert examples
    console.check_examples(examples, home)


def test_the_sync_trial_prints_what_it_shows(home):
    section = read("sync.md").split("\n## Try it on one machine\n")[1].split("\n## ")[0]
    examples = console.examples_in(section)
    assert examples
    console.check_examples(examples, home)


def test_an_example_that_no_longer_fits_is_noticed(home):
    example = console.Example("engram add 'Staging runs Postgres 16'", "…\nAdded something else\n")
    with pytest.raises(AssertionError, match="now prints"):
        console.check_examples([example], home)
