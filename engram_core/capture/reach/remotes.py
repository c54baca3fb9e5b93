"""Finds the repositories that a text names by their remotes.

A name is `owner/repo`, without the host, as one repository has several and `gh` gives none.
"""

from urllib.parse import unquote

from engram_core.addresses import usual_form
from engram_core.project import normalise_remote
from engram_core.text.regexes import regex

_WORD = regex(r"[\w.~:@/+-]+")
_AROUND_A_NAME = regex(r"^-[A-Za-z]|@[^/:@]*$")  # as in `-Racme/shop` and `acme/shop@v1`
_HOST = regex(r"[\w-]+(?:\.[\w-]+)+")
_API_ROUTES = ("repos", "projects")  # what comes before the name in GitHub's and GitLab's APIs
_MOST_PARTS = 10


def name_of(remote: str) -> str:
    """Returns the name of a normalised remote. A local path, or a repository without an owner, is its own."""
    host, _, path = usual_form(remote).partition("/")
    return path if host and "/" in path else remote


def names_in(text: str) -> set[str]:
    names: set[str] = set()
    for word in set(_WORD.findall(unquote(text))):
        if "/" in word or ":" in word:
            names.update(_names_in_word(_AROUND_A_NAME.sub("", word).rstrip(".:")))
    return names


def _names_in_word(word: str) -> list[str]:
    remote = usual_form(normalise_remote(word) or word.lower())
    parts = [part.partition("@")[0].removesuffix(".git") for part in remote.strip("/").split("/")]
    parts = parts[:_MOST_PARTS]
    names = [remote, "/".join(parts)]

    # After a host or a route, more may follow the name, as in `github.com/acme/shop/pull/1`.
    starts = [index + 1 for index, part in enumerate(parts) if part in _API_ROUTES]
    if ":" in word or _HOST.fullmatch(parts[0]):
        starts += [0, 1]
    elif parts[0] not in _API_ROUTES:
        return names
    for start in starts:
        names += ["/".join(parts[start:end]) for end in range(start + 2, len(parts) + 1)]
    return names
