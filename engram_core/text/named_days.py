"""Finds the days and months that a sentence names, with the standard library alone."""

import re
from datetime import date, datetime, timedelta

_MONTH_LIST = "january february march april may june july august september october november december"
_MONTHS = _MONTH_LIST.split()
_NUMBER_OF_MONTH = {name: n for n, month in enumerate(_MONTHS, start=1) for name in (month, month[:3])}

_ORDINAL = "(?:st|nd|rd|th)?"
_IN_WORDS = re.compile(
    r"\b(?P<preposition>(?:in|during) )?"
    rf"(?:(?P<day_before>\d\d?){_ORDINAL} (?:of )?)?"
    rf"(?P<month>{'|'.join(_NUMBER_OF_MONTH)})\b"
    rf"(?: (?P<day_after>\d\d?){_ORDINAL}\b)?"
    r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"
)
_IN_DIGITS = re.compile(r"\b((?:19|20)\d\d)-(\d\d)-(\d\d)\b")
_YESTERDAY = re.compile(r"\byesterday\b")
_DAY = timedelta(days=1)


def spans_in(sentence: str, years: set[int], today: date) -> list[tuple[float, float]]:
    """Returns the start and the end of each, in local time. One without a year is in each of `years`."""
    sentence = sentence.lower()
    named: list[tuple[int, int, int | None]] = []
    for year, month, day in _IN_DIGITS.findall(sentence):
        named.append((int(year), int(month), int(day)))
    if _YESTERDAY.search(sentence):
        yesterday = today - _DAY
        named.append((yesterday.year, yesterday.month, yesterday.day))
    for found in _IN_WORDS.finditer(sentence):
        day = found["day_before"] or found["day_after"]
        if not (day or found["year"] or found["preposition"]):
            continue  # "may" and "march" are verbs too
        its_years = [int(found["year"])] if found["year"] else sorted(years)
        for year in its_years:
            named.append((year, _NUMBER_OF_MONTH[found["month"]], int(day) if day else None))
    spans = [_span_of(*parts) for parts in dict.fromkeys(named)]
    return [span for span in spans if span]


def _span_of(year: int, month: int, day: int | None) -> tuple[float, float] | None:
    try:
        start = datetime(year, month, 1 if day is None else day)
        end = (start + 31 * _DAY).replace(day=1) if day is None else start + _DAY
        return start.timestamp(), end.timestamp()
    except (ValueError, OverflowError, OSError):  # the calendar, or the system, has no such day
        return None
