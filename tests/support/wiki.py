"""Reads and edits the wiki as its user does."""

import re

import frontmatter

LINK_TARGET = re.compile(r"\[\[(.*?)(?:\|.*?)?\]\]")  # the "path" of [[path|label]]
# Obsidian cannot follow a link with one of these characters, or to a hidden file.
UNUSABLE_IN_A_LINK = re.compile(r'[#^:%\[\]\\*?"<>]|(^|/)\.')


class Wiki:
    def __init__(self, root):
        self.root = root

    def __truediv__(self, name):
        return self.root / name

    def pages(self):
        return sorted(self.root.rglob("*.md"))

    def text(self):
        return "\n".join(page.read_text("utf-8") for page in self.pages())

    def stamps(self):
        return {path: path.stat().st_mtime_ns for path in self.root.rglob("*") if path.is_file()}

    def properties(self, name):
        return frontmatter.loads((self / name).read_text("utf-8-sig")).metadata

    def replace(self, name, old, new):
        before = (self / name).read_bytes().decode()
        assert old in before
        (self / name).write_bytes(before.replace(old, new, 1).encode())

    def broken_links(self, vault=None):
        vault = vault or self.root
        targets = LINK_TARGET.findall(self.text())
        assert targets
        return [
            target
            for target in targets
            if UNUSABLE_IN_A_LINK.search(target) or not (vault / f"{target}.md").is_file()
        ]
