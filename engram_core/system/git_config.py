"""Applies git's `url.BASE.insteadOf` rules, from the files that git itself would read."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase

from engram_core.paths import read_text
from engram_core.text.regexes import regex

_DEEPEST_INCLUDE = 10  # as in git
# `[url "git@github.com:"]`, which a setting may follow on the same line.
_SECTION = regex(r'\[\s*([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\s*\](.*)')
# A value's quoted and plain parts, up to a comment.
_VALUE = regex(r'(?:"(?:[^"\\]|\\.)*"|\\.|[^"#;\\])*')
_QUOTE_OR_ESCAPE = regex(r'"|\\(.)')


def rewritten(url: str, common_folder: str = "") -> str:
    """Returns the address that git would fetch from. Of the rules that fit, the longest applies."""
    longest = ""
    its_base = ""
    for file in _files(common_folder):
        for prefix, base in _rules(file, common_folder, depth=0):
            if url.startswith(prefix) and len(prefix) > len(longest):
                longest = prefix
                its_base = base
    return its_base + url.removeprefix(longest)


def _files(common_folder: str) -> list[str]:
    files = []
    if not os.environ.get("GIT_CONFIG_NOSYSTEM"):
        files.append(os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"))
    if "GIT_CONFIG_GLOBAL" in os.environ:
        files.append(os.environ["GIT_CONFIG_GLOBAL"])
    else:
        config_home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        files += [f"{config_home}/git/config", os.path.expanduser("~/.gitconfig")]
    if common_folder:
        files.append(f"{common_folder}/config")
    return files


def _rules(file: str, common_folder: str, depth: int) -> Iterator[tuple[str, str]]:
    """Yields each prefix with what replaces it, also from the files that this one includes."""
    if depth > _DEEPEST_INCLUDE or not os.path.isfile(file):
        return
    folder = os.path.dirname(file)
    for name, subsection, value in _settings(file):
        if name == "url.insteadof":
            yield value, subsection
        elif name == "include.path" or (
            name == "includeif.path" and _holds(subsection, folder, common_folder)
        ):
            yield from _rules(os.path.join(folder, os.path.expanduser(value)), common_folder, depth + 1)


def _settings(file: str) -> Iterator[tuple[str, str, str]]:
    """Yields each setting as "section.key" in lower case, its subsection and its value."""
    section = ""
    subsection = ""
    for line in read_text(file).replace("\\\n", "").splitlines():
        setting = line.strip()
        if header := _SECTION.match(setting):
            section = header[1]
            subsection = _unquoted(header[2] or "")
            setting = header[3]
        key, _, rest = setting.partition("=")
        if value := _VALUE.match(rest):
            yield f"{section}.{key.strip()}".lower(), subsection, _unquoted(value[0].strip())


def _unquoted(text: str) -> str:
    return _QUOTE_OR_ESCAPE.sub(r"\1", text)


def _holds(condition: str, config_folder: str, common_folder: str) -> bool:
    """Returns whether an `includeIf` applies. Only conditions on the repository's folder are understood."""
    kind, _, pattern = condition.partition(":")
    if kind not in ("gitdir", "gitdir/i") or not common_folder:
        return False
    if pattern.startswith("~/"):
        pattern = os.path.realpath(os.path.expanduser("~")) + pattern.removeprefix("~")
    elif pattern.startswith("./"):
        pattern = os.path.realpath(config_folder) + pattern.removeprefix(".")
    elif not os.path.isabs(pattern):
        pattern = f"**/{pattern}"
    if pattern.endswith("/"):
        pattern += "**"
    pattern = pattern.replace(os.sep, "/")
    folder = common_folder.replace(os.sep, "/")
    if kind == "gitdir/i":
        return fnmatchcase(folder.lower(), pattern.lower())
    return fnmatchcase(folder, pattern)
