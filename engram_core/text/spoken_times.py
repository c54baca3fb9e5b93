"""Reads a time as people say it in English, such as "last tuesday" or "3 Dec". The past is preferred.

dateparser gives one instant for a phrase. This module widens it to the day, week, month or year that was
named, and keeps from the library what it would only guess at.
"""

import re
from datetime import datetime, time, timedelta

from dateparser.date import DateDataParser

_DAY = timedelta(days=1)
_WEEK = timedelta(weeks=1)
# In hours after midnight.
_PARTS_OF_A_DAY = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (17, 30)}

_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|day|sday|nesday|rsday|urday)?\b"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# dateparser reads "5" as May and "a" as January, so a phrase needs a word, a clock time or a year.
_SAYS_ENOUGH = re.compile(r"[a-z]{3}|\d ?[ap]m\b|\d[hdw]|\d:\d\d|^(?:19|20)\d\d(?:[-/.]\d\d?){0,2}$")
# 3m may be minutes or months, and 01/02 January or February.
_HAS_TWO_MEANINGS = re.compile(r"^\d+ ?m\b|(?<![\d/.:-])\d\d?(?:[/-]\d|\.\d\d?\.)")
_HAS_NO_SUCH_MONTH = re.compile(r"^\d{4}[-/.](?:1[3-9]|[2-9]\d)")  # the library would swap month and day
_NAMES_A_MONTH_OR_YEAR = re.compile(rf"{_MONTH}|month|year|^\d{{4}}")  # "the 3rd" would be March
_STRETCH_UP_TO_NOW = re.compile(
    r"(?:the )?(?:past|last(?= \S+ \S)) (\S+ )?(minute|hour|day|week|month|year)s?"
)
_AGE = re.compile(r"\bago\b|\d ?(?:[hdw]|day|week|month|year)s?\b")


def span_of(phrase: str, now: datetime) -> tuple[datetime, datetime] | None:
    """Returns the start and the end of what a phrase in lower case names, or None if it names no time."""
    if (
        not _SAYS_ENOUGH.search(phrase)
        or _HAS_TWO_MEANINGS.search(phrase)
        or _HAS_NO_SUCH_MONTH.match(phrase)
    ):
        return None
    is_in_this_week = bool(re.match(f"this {_WEEKDAY}", phrase))
    phrase = _reworded(phrase, now)
    settings = {"PREFER_DATES_FROM": "past", "RELATIVE_BASE": now, "RETURN_TIME_AS_PERIOD": True}
    found = DateDataParser(languages=["en"], settings=settings).get_date_data(phrase)
    moment: datetime | None = found.date_obj
    if moment is None:
        return None
    if moment.tzinfo:
        moment = moment.astimezone().replace(tzinfo=None)

    is_todays_weekday = re.match(_WEEKDAY, phrase) and moment.date() == (now - _WEEK).date()
    if is_todays_weekday and not re.search(_MONTH, re.sub(_WEEKDAY, "", phrase)) and moment + _WEEK <= now:
        moment += _WEEK  # on a Monday, "monday" is today and only "last monday" is a week ago
    if is_in_this_week and moment.isocalendar().week != now.isocalendar().week:
        moment += _WEEK
    if found.period == "time" or _AGE.search(phrase):
        return moment, moment  # an age is an instant, as 7d is
    if found.period in ("month", "year") and not _NAMES_A_MONTH_OR_YEAR.search(phrase):
        return None
    return _period_around(moment, found.period, phrase)


def _reworded(phrase: str, now: datetime) -> str:
    """Rewords what the library does not know, or would put in the future."""
    phrase = re.sub(rf"^(?:on|this) (?={_WEEKDAY})", "", phrase)
    if stretch := _STRETCH_UP_TO_NOW.fullmatch(phrase):
        number, unit = stretch.groups()
        return f"{number or '1 '}{unit} ago"
    if last_month := re.fullmatch(f"last ({_MONTH})", phrase):
        is_this_month = last_month[1].startswith(now.strftime("%b").lower())
        return f"{last_month[1]} {now.year - 1}" if is_this_month else last_month[1]
    return phrase


def _period_around(moment: datetime, period: str, phrase: str) -> tuple[datetime, datetime]:
    midnight = datetime.combine(moment.date(), time())
    if period == "year":
        return datetime(moment.year, 1, 1), datetime(moment.year + 1, 1, 1)
    if period == "month":
        first = midnight.replace(day=1)
        return first, (first + 31 * _DAY).replace(day=1)
    if period == "week":
        monday = midnight - moment.weekday() * _DAY
        return monday, monday + _WEEK
    for part, (first_hour, last_hour) in _PARTS_OF_A_DAY.items():
        if part in phrase:
            return midnight + timedelta(hours=first_hour), midnight + timedelta(hours=last_hour)
    return midnight, midnight + _DAY
