"""Reads times as people type them, and formats them for people and for JSON. Hooks import this."""

import time

from engram_core.errors import Invalid

_SECONDS_BY_UNIT = {
    "minutes": 60,
    "hours": 3600,
    "days": 86400,
    "weeks": 7 * 86400,
    "months": 30 * 86400,
    "years": 365 * 86400,
}
_MOST_DIGITS_IN_AN_AGE = 5
_LENGTH_OF_A_DATE = len("2026-03-01")
_DIGITS_IN_A_WEEK = 6  # 2026-W10
_LONGEST_PHRASE = 80
_FURTHEST_AHEAD = 31 * 86400  # an end that is further off was more likely swapped with the start
_ACCEPTED_FORMS = "2026-03-01, 3 Dec, yesterday, last tuesday, monday 9am, or an age such as 12h or 7d"


def iso_time(moment: float | None) -> str | None:
    """Returns the time in UTC as JSON output gives it, or None if it is unknown."""
    if not moment:
        return None
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(moment))


def day(moment: float) -> str:
    """Returns the local date, such as 2026-03-01."""
    return time.strftime("%Y-%m-%d", time.localtime(moment))


def minute(moment: float) -> str:
    """Returns the local date and time, such as 2026-03-01 14:00."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def span_of(typed: str) -> tuple[float, float]:
    """Returns the start and the end of a typed time. A day, week or month is whole, and an age an instant."""
    return _span_at(typed, time.time())


def between(since: str, until: str) -> tuple[float | None, float | None]:
    """Returns the start of one typed time and the end of another. An empty one leaves that side open."""
    now = time.time()
    start = _span_at(since, now)[0] if since else None
    end = _span_at(until, now)[1] if until else None
    if start is None or end is None or start < end:
        return start, end
    # On a Thursday, "monday" to "friday" ends tomorrow.
    coming = None if is_plain(until) else _spoken_span(until, now, looks_ahead=True)
    if coming and max(start, now) < coming[1] <= now + _FURTHEST_AHEAD:
        return start, coming[1]
    cause = f"the span would start at {minute(start)} and end at {minute(end)}"
    raise Invalid(cause, "give the earlier time as since, and the later as until")


def is_plain(typed: str) -> bool:
    """Returns whether it is a date or an age, which takes no package to read."""
    return _plain_span(typed, time.time()) is not None


def _span_at(typed: str, now: float) -> tuple[float, float]:
    span = _plain_span(typed, now) or _spoken_span(typed, now)
    if span is None:
        raise Invalid(f"{typed[:40]!r} is not a time", f"give {_ACCEPTED_FORMS}")
    return span


def _plain_span(typed: str, now: float) -> tuple[float, float] | None:
    text = typed.strip().lower().removesuffix(" ago")
    age = _age_in_seconds(text)
    if age is not None:
        return now - age, now - age
    try:
        return _calendar_span(text, now)
    except (ValueError, OverflowError):
        return None


def _spoken_span(typed: str, now: float, looks_ahead: bool = False) -> tuple[float, float] | None:
    if len(typed) > _LONGEST_PHRASE:
        return None
    from datetime import datetime

    from engram_core.text import spoken_times  # its library is slow to import

    try:
        span = spoken_times.span_of(" ".join(typed.lower().split()), datetime.fromtimestamp(now), looks_ahead)
        return (span[0].timestamp(), span[1].timestamp()) if span else None
    except (ValueError, OverflowError, OSError):  # a year that the calendar does not have
        return None


def _age_in_seconds(text: str) -> int | None:
    """Reads "now", "12h" or "3 days". Returns None for other text, and for "3m", which has two meanings."""
    if text == "now":
        return 0
    after_number = text.lstrip("0123456789")
    number = text.removesuffix(after_number)
    typed_unit = after_number.strip()
    if not number or not typed_unit or len(number) > _MOST_DIGITS_IN_AN_AGE:
        return None
    units = [unit for unit in _SECONDS_BY_UNIT if unit.startswith(typed_unit)]
    if len(units) != 1:
        return None
    return int(number) * _SECONDS_BY_UNIT[units[0]]


def _calendar_span(text: str, now: float) -> tuple[float, float]:
    from datetime import date, datetime, timedelta  # slow to import, and seldom needed

    one_day = timedelta(days=1)
    if text == "today":
        text = str(date.fromtimestamp(now))
    elif text == "yesterday":
        text = str(date.fromtimestamp(now) - one_day)

    start = datetime.fromisoformat(text.upper())
    if "w" in text and sum(map(str.isdigit, text)) == _DIGITS_IN_A_WEEK:
        return start.timestamp(), (start + 7 * one_day).timestamp()
    is_whole_day = len(text) <= _LENGTH_OF_A_DATE
    end = start + one_day if is_whole_day else start
    return start.timestamp(), end.timestamp()
