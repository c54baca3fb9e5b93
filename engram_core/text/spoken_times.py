"""Reads a time as people say it in English, such as "last tuesday" or "3 Dec". The past is preferred.

dateparser gives one instant for a phrase. This module widens it to the day, week, month or year that was
named, and keeps from the library what it would only guess at.
"""

import re
from datetime import datetime, time, timedelta

from dateparser.date import DateDataParser

from engram_core.text.regexes import regex

_DAY = timedelta(days=1)
_WEEK = timedelta(weeks=1)
# In hours after midnight.
_PARTS_OF_A_DAY = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (17, 30)}

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SATURDAY = _WEEKDAYS.index("saturday")

_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|day|sday|nesday|rsday|urday)?\b"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# dateparser reads "5" as May and "a" as January, so a phrase needs a word, a clock time or a year.
_SAYS_ENOUGH = regex(r"[a-z]{3}|\d ?[ap]m\b|\d[hdw]|\d:\d\d|^(?:19|20)\d\d(?:[-/.]\d\d?){0,2}$")
# 3m may be minutes or months, and 01/02 January or February.
_HAS_TWO_MEANINGS = regex(r"^\d+ ?m\b|(?<![\d/.:-])\d\d?(?:[/-]\d|\.\d\d?\.)")
_BARE_HOUR = regex(r"\bat (\d\d?)$")  # the library would drop it
_HAS_NO_SUCH_MONTH = regex(r"^\d{4}[-/.](?:1[3-9]|[2-9]\d)")  # the library would swap month and day
_NAMES_A_MONTH_OR_YEAR = regex(rf"{_MONTH}|month|year|^\d{{4}}")  # "the 3rd" would be March
# "last week" is one of the calendar, but "the last week" and "last 2 weeks" end now.
_STRETCH_UP_TO_NOW = regex(
    r"(?:(?:the )?past|the last|last(?! (?:week|month|year)$))"
    r" (\d+ ?|[a-z]+ )?(minute|min|hour|hr|day|week|month|year|(?<=\d)[hdw])s?"
)
_PREPOSITION = regex(r"^(?:since|from|until|till|in(?= the )|on|over|during|earlier) ")
_DAY_OF_A_WEEK = regex(rf"({_WEEKDAY}) (?:of )?(this|last) week\b")
_WEEKEND = regex(r"(?:(the|this|last) )?weekend")
_AGE = regex(r"\bago\b|\d ?(?:[hdw]|day|week|month|year)s?\b")


def span_of(phrase: str, now: datetime, looks_ahead: bool = False) -> tuple[datetime, datetime] | None:
    """Returns the start and the end of what a phrase in lower case names, or None if it names no time.

    With `looks_ahead`, "friday" is the next one and not the latest.
    """
    phrase = _in_usual_words(phrase)
    if (
        not _SAYS_ENOUGH.search(phrase)
        or _HAS_TWO_MEANINGS.search(phrase)
        or _HAS_NO_SUCH_MONTH.match(phrase)
        or _BARE_HOUR.search(phrase)
    ):
        return None
    if weekend := _WEEKEND.fullmatch(phrase):
        return _weekend(now, is_over=weekend[1] == "last")
    phrase = _reworded(phrase, now)
    preferred = "future" if looks_ahead else "past"
    settings = {"PREFER_DATES_FROM": preferred, "RELATIVE_BASE": now, "RETURN_TIME_AS_PERIOD": True}
    found = DateDataParser(languages=["en"], settings=settings).get_date_data(phrase)
    moment: datetime | None = found.date_obj
    if moment is None:
        return None
    if moment.tzinfo:
        moment = moment.astimezone().replace(tzinfo=None)

    is_todays_weekday = re.match(_WEEKDAY, phrase) and moment.date() == (now - _WEEK).date()
    if is_todays_weekday and not re.search(_MONTH, re.sub(_WEEKDAY, "", phrase)) and moment + _WEEK <= now:
        moment += _WEEK  # on a Monday, "monday" is today and only "last monday" is a week ago
    if found.period == "time" or _AGE.search(phrase):
        return moment, moment  # an age is an instant, as 7d is
    if found.period in ("month", "year") and not _NAMES_A_MONTH_OR_YEAR.search(phrase):
        return None
    return _period_around(moment, found.period, phrase)


def _in_usual_words(phrase: str) -> str:
    """Leaves one way to say each thing."""
    phrase = _PREPOSITION.sub("", phrase)
    phrase = re.sub(r"^(?:the )?previous ", "last ", phrase)
    phrase = re.sub(rf"\b{_WEEKDAY}", lambda day: _WEEKDAYS[_number_of(day[0])], phrase)
    phrase = re.sub(rf"^(this|last) week,? (?:on )?({_WEEKDAY})", r"\2 \1 week", phrase)
    phrase = re.sub(rf"^this ({_WEEKDAY})", r"\1 this week", phrase)
    hour = _BARE_HOUR.search(phrase)
    if hour and int(hour[1]) > 12:  # "at 5" may be in the morning or the afternoon
        phrase += ":00"
    return phrase


def _number_of(weekday: str) -> int:
    return [name[:3] for name in _WEEKDAYS].index(weekday[:3])


def _weekend(now: datetime, is_over: bool) -> tuple[datetime, datetime]:
    """Returns the latest that has begun, or that has ended."""
    saturday = datetime.combine(now.date(), time()) - (now.weekday() - _SATURDAY) % 7 * _DAY
    if is_over and now.weekday() >= _SATURDAY:
        saturday -= _WEEK
    return saturday, saturday + 2 * _DAY


def _reworded(phrase: str, now: datetime) -> str:
    """Rewords what the library does not know, or would put in the future."""
    if named := _DAY_OF_A_WEEK.match(phrase):
        day = now + (_number_of(named[1]) - now.weekday()) * _DAY
        if named[2] == "last":
            day -= _WEEK
        return f"{day.date()}{phrase[named.end() :]}"
    if stretch := _STRETCH_UP_TO_NOW.fullmatch(phrase):
        number, unit = stretch.groups()
        return f"{(number or '1').strip()} {unit} ago"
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
