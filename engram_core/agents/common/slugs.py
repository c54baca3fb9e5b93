"""Folders of transcripts are named after the project's path, with dashes for all but letters and digits."""

import os

_LONGEST_SLUG = 200


def slug_of(folder: str) -> str:
    # Claude Code counts in UTF-16, and puts a hash of its own after the longest start.
    slug = "".join(c if c.isascii() and c.isalnum() else "-" * (1 + (c > "\uffff")) for c in folder)
    return slug[:_LONGEST_SLUG]


def folder_of(slug: str, start: str = "") -> str:
    """A folder on this machine that has this slug, or nothing. A slug does not say where it splits."""
    slug, start = slug_of(slug), start or (f"{slug[:1]}:\\" if os.name == "nt" else "/")
    try:
        names = sorted(os.listdir(start))
    except OSError:
        return ""
    for folder in (os.path.join(start, name) for name in names):
        if slug_of(folder) == slug and os.path.isdir(folder):
            return folder
        if slug.startswith(slug_of(folder) + "-") and (found := folder_of(slug, folder)):
            return found
    return ""
