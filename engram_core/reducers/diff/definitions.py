"""Names the functions and types that a patch touches. It goes by keywords and indents, in any language."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_LONGEST_LINE = 300
_NAME = r"(?P<name>(?!\d)[\w$]{1,60}[?!]?)"
_MODIFIER = (
    r"(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|async|unsafe"
    r"|const|override|open|data|sealed|partial|local|suspend|virtual|inline|extern|declare|get|set)"
)
_KEYWORD = (
    r"(?:defp?|defmodule|fn|fun|func|function\*?|sub|class|struct|enum|trait|interface|module|object|record)"
)
_DEFINITIONS = [
    re.compile(pattern)
    for pattern in (
        # def pay(…), pub fn pay<T>(…), func (s *Shop) Pay(…), class Shop:
        rf"(?:{_MODIFIER} )*{_KEYWORD} (?:\([^()]*\) )?(?:\w+\.)*{_NAME}"
        r"(?:\s*(?:[(<\[{:;]|$)| (?:do|extends|implements)\b)",
        rf"(?:{_MODIFIER} )*type {_NAME}(?:[<\[].*[>\]])? (?:=|struct|interface)",
        # const pay = async (…) =>, shop.pay = function
        rf"(?:export )?(?:(?:const|let|var) |(?:\w+\.)+){_NAME}(?:: [^=]+)? = (?:async )?"
        r"(?:function\b|\([^()]*\)(?:: [^=]+)? =>|\w+ =>|\(\{$)",
    )
]
# int pay(…) {, a method without a keyword, or a shell's function. A call has no brace after it.
_SIGNATURE = re.compile(
    rf"(?P<before>(?:[\w:<>,\[\]*&?]+ +)*)[*&]*(?:\w+::)*{_NAME} ?\((?P<parameters>[^()\"'`]*)\)"
    r"(?: const| noexcept| override| throws [\w, ]+|: [^{;=]+)?(?P<brace> ?\{)?$"
)
_STATEMENTS = """
    if else elif for foreach while until unless switch case match when catch except try with using lock
    synchronized return raise throw yield await new assert not and or in is del print puts go defer function
    func fn do
"""
_STATEMENT_WORDS = frozenset(_STATEMENTS.split())
_LANGUAGES_WITH_SIGNATURES = {
    *("C", "C++", "C#", "Objective-C", "Java", "Dart", "Shell", "JavaScript", "TypeScript", "Vue", "Svelte")
}
_LANGUAGES_WITH_LONE_BRACES = {"C", "C++", "C#", "Java"}
# A line that starts so goes on with the definition above it, whatever its indent.
_CONTINUATIONS = (")", "]", "{", "#", "//", "where")


class Touched(NamedTuple):
    added: list[str]
    changed: list[str]
    removed: list[str]


class _Open(NamedTuple):
    indent: int
    name: str


class _Side:
    """Follows the old or the new version of a file, line by line."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._open: list[_Open] = []
        self.defined: set[str] = set()
        self.touched: dict[tuple[str, ...], None] = {}  # in order, each with those that enclose it

    def read(self, line: str, is_changed: bool) -> None:
        code = line.strip()
        if not code:
            return
        indent = len(line) - len(line.lstrip())
        if not code.startswith(_CONTINUATIONS):
            self._open = [each for each in self._open if each.indent < indent]
        name = _name_defined_by(code, self._language)
        if name:
            self._open.append(_Open(indent, name))
            self.defined.add(name)
        is_outside = bool(self._open) and not name and indent <= self._open[-1].indent
        if is_changed and self._open and not (is_outside and code.startswith(("#", "//"))):
            self.touched[tuple(each.name for each in self._open)] = None


def touched_by(patch: Iterable[str], language: str) -> Touched:
    """`patch` has all of the file's lines. What is inside a new or a removed definition is not named."""
    old = _Side(language)
    new = _Side(language)
    for line in patch:
        mark = line[:1]
        if mark in (" ", "-"):
            old.read(line[1:], is_changed=mark == "-")
        if mark in (" ", "+"):
            new.read(line[1:], is_changed=mark == "+")

    added = new.defined - old.defined
    removed = old.defined - new.defined
    one_sided = added | removed
    names: dict[str, None] = {}
    for *enclosing, name in [*new.touched, *old.touched]:
        if one_sided.isdisjoint(enclosing):
            names[name] = None
    return Touched(
        added=[name for name in names if name in added],
        changed=[name for name in names if name not in one_sided],
        removed=[name for name in names if name in removed],
    )


def _name_defined_by(code: str, language: str) -> str:
    if len(code) > _LONGEST_LINE:
        return ""
    for pattern in _DEFINITIONS:
        if found := pattern.match(code):
            return found["name"]
    found = _SIGNATURE.match(code) if language in _LANGUAGES_WITH_SIGNATURES else None
    if not found or not _STATEMENT_WORDS.isdisjoint([*found["before"].split(), found["name"]]):
        return ""
    has_brace_below = bool(found["before"]) and language in _LANGUAGES_WITH_LONE_BRACES
    return found["name"] if found["brace"] or has_brace_below else ""
