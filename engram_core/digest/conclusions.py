"""Finds where a subagent's report says what it concluded. That is seldom at its very start or end."""

import re
from typing import NamedTuple

from engram_core.text.regexes import regex

# What the title of such a section holds.
_VERDICT = regex(
    r"\b(?:verdict|conclusions?|bottom line|tl;?dr|root cause|answer|(?:final|overall) \w+"
    r"|fazit|conclusi(?:ón|ones|one|oni)|conclusão|выводы?|заключение)\b|结论|結論|결론",
    re.IGNORECASE,
)
_SUMMARY = regex(
    r"\b(?:summary|zusammenfassung|résumé|resumen|resumo|riepilogo|итоги?|резюме)\b|总结|摘要|まとめ|요약",
    re.IGNORECASE,
)
_FINDINGS = regex(r"\b(?:findings|takeaways|assessment|recommendations?|ergebnis(?:se)?)\b", re.IGNORECASE)
_HEADING = regex(r"(#{1,6}) +(.+)")
# A title in bold or before a colon, which the text may follow on the same line: "**Verdict:** approve".
_LABEL = regex(r"\*\*([^*]{1,60})\*\*|([^\W\d][\w ;]{1,30})[:：]")
_BELOW_ANY_HEADING = 7
_MOST_WORDS_IN_A_TITLE = 6
_CODE_FENCE = "```"
_ENOUGH = 200  # characters, after which a subsection is no longer part of the conclusion
_LONGEST = 1000


class Section(NamedTuple):
    start: int
    end: int


class _Title(NamedTuple):
    start: int
    level: int
    text: str


def conclusions_in(report: str) -> list[Section]:
    """Returns its verdict and its summary in the report's order, or if it has neither, its findings."""
    titles = _titles_in(report)
    found = [_titled(_VERDICT, report, titles), _titled(_SUMMARY, report, titles)]
    if not any(found):
        found = [_titled(_FINDINGS, report, titles)]
    return _joined_if_overlapping(sorted(section for section in found if section))


def _titled(pattern: re.Pattern[str], report: str, titles: list[_Title]) -> Section | None:
    """Returns the section whose title is highest in the outline, and the last of several."""
    named = [index for index, title in enumerate(titles) if _names(pattern, title)]
    if not named:
        return None
    highest = min(reversed(named), key=lambda index: titles[index].level)
    return _section(report, titles[highest], titles[highest + 1 :])


def _names(pattern: re.Pattern[str], title: _Title) -> bool:
    name = title.text.partition(":")[0]
    return len(name.split()) <= _MOST_WORDS_IN_A_TITLE and pattern.search(name) is not None


def _titles_in(report: str) -> list[_Title]:
    titles = []
    start = 0
    in_code = False
    for line in report.splitlines(keepends=True):
        if line.lstrip().startswith(_CODE_FENCE):
            in_code = not in_code
        elif not in_code and (heading := _HEADING.match(line)):
            titles.append(_Title(start, len(heading[1]), heading[2]))
        elif not in_code and (label := _LABEL.match(line)):
            titles.append(_Title(start, _BELOW_ANY_HEADING, label[1] or label[2]))
        start += len(line)
    return titles


def _section(report: str, title: _Title, later: list[_Title]) -> Section:
    end = len(report)
    for following in later:
        is_heading = following.level < _BELOW_ANY_HEADING
        if following.level <= title.level or (is_heading and following.start - title.start >= _ENOUGH):
            end = following.start
            break
    limit = title.start + _LONGEST
    if end > limit:
        line_end = report.rfind("\n", title.start + _ENOUGH, limit)
        end = line_end if line_end > 0 else max(report.rfind(" ", title.start, limit), title.start + _ENOUGH)
    return Section(title.start, end)


def _joined_if_overlapping(sections: list[Section]) -> list[Section]:
    joined: list[Section] = []
    for section in sections:
        if joined and section.start <= joined[-1].end:
            joined[-1] = Section(joined[-1].start, max(joined[-1].end, section.end))
        else:
            joined.append(section)
    return joined
