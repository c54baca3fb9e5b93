"""Times as people type them, and as JSON gives them."""

import time

from engram_core.errors import EngramError

_UNITS = {
    "minutes": 60,
    "hours": 3600,
    "days": 86400,
    "weeks": 7 * 86400,
    "months": 30 * 86400,
    "years": 365 * 86400,
}
_FORMS = "2026-03-01, 2026-03-01T14:00, today, yesterday, or an age such as 12h, 7d or 2w"


def iso_time(moment: float | None) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(moment)) if moment else None


def day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))


def minute(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def span_of(typed: str) -> tuple[float, float]:
    """Its start and end: a date is a whole local day, and anything else an instant."""
    from datetime import date, datetime, timedelta

    text, now = typed.strip().lower().removesuffix(" ago"), time.time()
    unit = text.lstrip("0123456789")
    number, unit = text.removesuffix(unit), unit.strip()
    units = [seconds for name, seconds in _UNITS.items() if unit and name.startswith(unit)]
    if text == "now" or (0 < len(number) < 6 and len(units) == 1):
        moment = now - int(number) * units[0] if number else now
        return moment, moment
    try:
        if text in ("today", "yesterday"):
            text = str(date.fromtimestamp(now) - timedelta(days=text == "yesterday"))
        start = datetime.fromisoformat(text.upper())
        return start.timestamp(), (start + timedelta(days=len(text) <= 10)).timestamp()
    except (ValueError, OverflowError):
        raise EngramError(f"{typed[:40]!r} is not a time; give {_FORMS}") from None
