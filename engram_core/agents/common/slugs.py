"""Converts between a project's path and its slug, which names the folder of its transcripts.

A slug has a dash for everything but ASCII letters and digits: `/srv/my_shop` becomes `-srv-my-shop`.
"""

import os

_LONGEST_SLUG = 200  # Claude Code cuts a slug here, and adds a hash of its own


def slug_of(folder: str) -> str:
    """Returns the folder's slug. For a very long path, that is only the start of the slug."""
    pieces = []
    for character in folder:
        if character.isascii() and character.isalnum():
            pieces.append(character)
        elif character > "\uffff":  # Claude Code counts in UTF-16, where this is two characters
            pieces.append("--")
        else:
            pieces.append("-")
    return "".join(pieces)[:_LONGEST_SLUG]


def folder_of(slug: str) -> str:
    """Returns a folder on this machine that has this slug, or "" if there is none.

    A slug does not say which of its dashes were slashes, so the folder is searched for on the disk.
    """
    if os.name == "nt":
        drive_letter = slug[:1]
        root = f"{drive_letter}:\\"
    else:
        root = "/"
    return _search_below(root, slug_of(slug))


def _search_below(parent: str, slug: str) -> str:
    try:
        names = sorted(os.listdir(parent))
    except OSError:
        return ""
    for name in names:
        candidate = os.path.join(parent, name)
        candidate_slug = slug_of(candidate)
        if candidate_slug == slug and os.path.isdir(candidate):
            return candidate
        if slug.startswith(f"{candidate_slug}-"):
            folder = _search_below(candidate, slug)
            if folder:
                return folder
    return ""
