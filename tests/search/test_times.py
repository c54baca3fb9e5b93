"""Times as people type them."""

import subprocess
import sys
import time
from datetime import datetime, timedelta

import pytest

from engram_core.errors import Invalid
from engram_core.text import moments
from tests.support.inprocess import remember, search
from tests.support.isolation import ROOT

THURSDAY = datetime(2026, 12, 17, 15, 30)


@pytest.fixture
def on_thursday(monkeypatch):
    monkeypatch.setattr(time, "time", THURSDAY.timestamp)


@pytest.mark.parametrize(
    ("typed", "start", "end"),
    [
        ("Last  Tuesday", "2026-12-15", "2026-12-16"),
        ("on friday", "2026-12-11", "2026-12-12"),
        ("this friday", "2026-12-18", "2026-12-19"),
        ("this monday", "2026-12-14", "2026-12-15"),
        ("thursday", "2026-12-17", "2026-12-18"),
        ("last thursday", "2026-12-10", "2026-12-11"),
        ("thu 10 dec", "2026-12-10", "2026-12-11"),
        ("3 Dec", "2026-12-03", "2026-12-04"),
        ("Dec 20", "2025-12-20", "2025-12-21"),
        ("last week", "2026-12-07", "2026-12-14"),
        ("this week", "2026-12-14", "2026-12-21"),
        ("last month", "2026-11-01", "2026-12-01"),
        ("last december", "2025-12-01", "2026-01-01"),
        ("2026-02", "2026-02-01", "2026-03-01"),
        ("2025", "2025-01-01", "2026-01-01"),
        ("yesterday afternoon", "2026-12-16 12:00", "2026-12-16 18:00"),
        ("monday 9am", "2026-12-14 09:00", "2026-12-14 09:00"),
        ("5pm", "2026-12-16 17:00", "2026-12-16 17:00"),
        ("two days ago", "2026-12-15 15:30", "2026-12-15 15:30"),
        ("the last 3 days", "2026-12-14 15:30", "2026-12-14 15:30"),
        ("past week", "2026-12-10 15:30", "2026-12-10 15:30"),
        ("last thu", "2026-12-10", "2026-12-11"),
        ("last tues", "2026-12-15", "2026-12-16"),
        ("since monday", "2026-12-14", "2026-12-15"),
        ("tuesday last week", "2026-12-08", "2026-12-09"),
        ("last week on Fri", "2026-12-11", "2026-12-12"),
        ("tuesday of last week 9am", "2026-12-08 09:00", "2026-12-08 09:00"),
        ("this monday afternoon", "2026-12-14 12:00", "2026-12-14 18:00"),
        ("previous week", "2026-12-07", "2026-12-14"),
        ("2026-W50", "2026-12-07", "2026-12-14"),
        ("2026-W50-2", "2026-12-08", "2026-12-09"),
        ("last weekend", "2026-12-12", "2026-12-14"),
        ("over the weekend", "2026-12-12", "2026-12-14"),
        ("earlier today", "2026-12-17", "2026-12-18"),
        ("yesterday at 17", "2026-12-16 17:00", "2026-12-16 17:00"),
        ("last hour", "2026-12-17 14:30", "2026-12-17 14:30"),
        ("last 24h", "2026-12-16 15:30", "2026-12-16 15:30"),
        ("in the last week", "2026-12-10 15:30", "2026-12-10 15:30"),
        # As 0.6.1 read them.
        ("2 days ago", "2026-12-15 15:30", "2026-12-15 15:30"),
        ("1mo", "2026-11-17 15:30", "2026-11-17 15:30"),
        ("yesterday", "2026-12-16", "2026-12-17"),
        ("20261203", "2026-12-03", "2026-12-04"),
    ],
)
def test_what_a_time_spans(on_thursday, typed, start, end):
    expected = (datetime.fromisoformat(start).timestamp(), datetime.fromisoformat(end).timestamp())
    assert moments.span_of(typed) == expected


@pytest.mark.parametrize(
    "typed",
    ["soon", "a", "5", "3m", "3m ago", "3/12", "3.12.2026", "31 feb", "2026-13-01", "the 3rd", " ", "\0",
     "yesterday at 5", "last 3m", "999999d", "99999999999 years ago", "monday " * 5000],
    ids=lambda typed: ascii(typed[:20]),
)  # fmt: skip
def test_nothing_is_guessed(on_thursday, typed):
    with pytest.raises(Invalid, match="is not a time"):
        moments.span_of(typed)


@pytest.mark.parametrize(
    ("since", "until", "end"),
    [
        ("monday", "friday", "2026-12-19"),
        ("1 Dec", "31 Dec", "2027-01-01"),
        ("9am", "5pm", "2026-12-17 17:00"),
    ],
)
def test_a_span_may_end_soon(on_thursday, since, until, end):
    assert moments.between(since, until)[1] == datetime.fromisoformat(end).timestamp()


def test_last_weekend_is_over(monkeypatch):
    monkeypatch.setattr(time, "time", datetime(2026, 12, 20, 9).timestamp)
    assert moments.day(moments.span_of("last weekend")[0]) == "2026-12-12"
    assert moments.day(moments.span_of("this weekend")[0]) == "2026-12-19"


def test_a_reversed_span_says_how_it_was_read(on_thursday):
    with pytest.raises(Invalid, match="start at 2026-12-14 00:00 and end at 2026-12-12 00:00"):
        moments.between("monday", "last friday")
    for since, until in [("10 Dec", "3 Dec"), ("today", "yesterday"), ("yesterday", "two days ago")]:
        with pytest.raises(Invalid, match="would start at"):
            moments.between(since, until)
    start, end = moments.between("monday", "monday")
    assert end - start == 86400


def test_search_and_timeline_take_a_phrase(db, world):
    remember(db, "The old parser", days_old=40)
    remember(db, "The new parser", days_old=3)
    day = f"{datetime.now() - timedelta(days=40):%d %b}"
    assert search(db, "parser", since=day, until=day) == ["The old parser"]
    assert [hit["text"] for hit in world.json("search", "parser", "--since", "last week")] == [
        "The new parser"
    ]
    assert "The old parser" in world.engram("timeline", *day.split())
    assert "would start at" in world.refusal("search", "x", "--json", "--since", "1d", "--until", "2d")


def test_a_date_or_an_age_needs_no_package():
    code = "from engram_core.text.moments import between; between('7d', 'today'); between('2026-03-01', '')"
    assert subprocess.run([sys.executable, "-S", "-c", code], cwd=ROOT).returncode == 0
