"""Reading the wiki as its user does."""

import re

import frontmatter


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
        targets = re.findall(r"\[\[(.*?)(?:\|.*?)?\]\]", self.text())
        assert targets
        unusable = re.compile(r'[#^:%\[\]\\*?"<>]|(^|/)\.')
        return [t for t in targets if unusable.search(t) or not ((vault or self.root) / f"{t}.md").is_file()]
