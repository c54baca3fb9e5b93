"""Lists the rule for a table with a column of secrets: Markdown, CSV, or columns lined up with spaces."""

import re

from engram_core.redaction.likeness import is_likely_password, is_possible_password
from engram_core.redaction.regexes import Span, compiled, line_before, matches
from engram_core.redaction.rules.names import ANY_NAME, NAME_CUES, OTHER_PASSWORD, PASSWORD, PIN_CUE
from engram_core.redaction.rules.rule import Findings, Judge, Rule
from engram_core.redaction.values import is_no_description, is_prose, looks_generated

_LONGEST_LINE = 400
_LINE = rf"(?m).{{0,{_LONGEST_LINE}}}+$"
# A cell, for each way of keeping cells apart. The first way that splits the header is taken.
_CELLS = (
    r"(?:(?<=[|│])|^)[^|│]+",
    r"(?:(?<=\t)|^)[^\t]*",
    r'(?:(?<=,)|^)(?:"[^"]*"|[^,]*)',
    r'(?:(?<=;)|^)(?:"[^"]*"|[^;]*)',
    r"\S+(?: \S+)*",
)
_PADDING = " \t\r*`\"'"
_RULER = r"[\s|│:+=─┼├┤-]+"
_RULER_BELOW = r"\n[ |│:+├]{0,9}[=─-]{2}"
_HEADING = r"(?:[\w#./()-]+ ?){0,4}+"
_END_OF_A_HEADING = r"""\w{0,2}[*`"]{0,2}(?= ?[|│\t,;]|  |\r?\n)"""
_HEADING_OF_PASSWORDS = rf"[\w ./-]*?(?:{PASSWORD}|{OTHER_PASSWORD})s?"
_HEADING_OF_OTHER_SECRETS = r"(?i)(?:.*[ _-])?(?:pass|secret|token|(?:api|access|secret).?key|credentials?)"
_HEADING_OF_USERS = r"(?i).*(?:user|login|account|e-?mail|usu[aá]rio|benutzer|utilisateur).*"


def _search(name: re.Match[str]) -> Findings:
    """Returns the secrets in the table whose header holds the name."""
    text = name.string
    header_start = name.start() - len(line_before(text, name.start(), _LONGEST_LINE))
    header = compiled(_LINE).match(text, header_start)
    if not header:
        return Findings([], name.end())

    for cell_pattern in _CELLS:
        headings = [text[start:end] for start, end in _cells(cell_pattern, header)]
        if len(headings) > 1:
            if all(matches(_HEADING, heading) for heading in headings):
                return _search_rows(cell_pattern, header, headings)
            break
    return Findings([], header.end())


def _search_rows(cell_pattern: str, header: re.Match[str], headings: list[str]) -> Findings:
    text = header.string
    # Without a column of users or a ruler, the "header" may be a row of a table of fields, or a line of code.
    has_users = any(matches(_HEADING_OF_USERS, heading) for heading in headings)
    has_a_ruler = compiled(_RULER_BELOW).match(text, header.end()) is not None
    is_surely_a_header = has_a_ruler or (has_users and ", " not in header[0])
    judges = [_judge_for(heading, is_surely_a_header) for heading in headings]
    if not any(judges):
        return Findings([], header.end())

    spans = []
    end = header.end()
    while end < len(text):
        row = compiled(_LINE).match(text, end + 1)
        if not row:
            break
        if not matches(_RULER, row[0]):
            cells = _cells(cell_pattern, row)
            if len(cells) != len(headings):
                break
            for (cell_start, cell_end), is_secret in zip(cells, judges, strict=True):
                if is_secret and is_secret(text[cell_start:cell_end]):
                    spans.append((cell_start, cell_end))
        end = row.end()
    return Findings(spans, end)


def _cells(cell_pattern: str, line: re.Match[str]) -> list[Span]:
    """Returns where the line's cells are, without their padding."""
    cells = []
    for cell in compiled(cell_pattern).finditer(line[0].strip("\r")):
        start = line.start() + cell.end() - len(cell[0].lstrip(_PADDING))
        cells.append((start, start + len(cell[0].strip(_PADDING))))
    return cells


def _judge_for(heading: str, is_surely_a_header: bool) -> Judge | None:
    """Returns what judges the cells under the heading, if they may be secrets."""
    if heading.upper() == "PIN" and is_surely_a_header:
        return _is_pin
    if matches(_HEADING_OF_PASSWORDS, heading):
        return _is_password_of_a_user if is_surely_a_header else is_possible_password
    if matches(_HEADING_OF_OTHER_SECRETS, heading):
        return _is_other_secret
    return None


def _is_pin(cell: str) -> bool:
    return matches(r"\d{4,8}", cell)


def _is_password_of_a_user(cell: str) -> bool:
    return is_possible_password(cell) or (not is_prose(cell) and is_no_description(cell))


def _is_other_secret(cell: str) -> bool:
    return is_likely_password(cell) or looks_generated(cell)


RULES = (
    Rule(
        name="table",
        example="| user | password |\n|---|---|\n| bob | swordfish |",
        cues=NAME_CUES,
        steps=(ANY_NAME, _END_OF_A_HEADING),
        search=_search,
    ),
    Rule(
        name="table of PINs",
        example="user,PIN\nbob,4711",
        cues=PIN_CUE,
        steps=("(?i:pin)", _END_OF_A_HEADING),
        search=_search,
    ),
)
