"""How a list of turns is weighed: by a time that the query names, and by whether a turn only asks."""

import time
from datetime import date, datetime

import pytest

from engram_core.text import moments, named_days
from tests.support.inprocess import read

DAY = 86400


def factors(world, shop, query):
    hits = world.json("search", query, "--in", "conversation", "--explain", cwd=shop)
    return {hit["text"]: hit["explain"]["factors"] for hit in hits}


def test_a_turn_that_tells_comes_before_one_that_asks(db, world, shop):
    asks, tells = "Is the webhook retried?", "The webhook at /hook?id=1 is retried twice."
    for text in (asks, tells):
        read(db, world.transcript(shop).user(text).path, keep_turns=True)
    found = factors(world, shop, "webhook retried")
    assert [(text, found[text]["asking"]) for text in found] == [(tells, 1), (asks, 0.6)]
    assert "time" not in found[tells]


def test_turns_of_a_named_day_come_first_and_then_those_soon_after(db, world, shop):
    ages = {"Webhook before": 41, "Webhook then": 40, "Webhook after": 35, "Webhook later": 2}
    for text, days in ages.items():
        read(db, world.transcript(shop, age=days * DAY).user(text).path, keep_turns=True)
    found = factors(world, shop, f"webhook on {moments.day(time.time() - 40 * DAY)}")
    assert list(found)[:2] == ["Webhook then", "Webhook after"]
    assert found["Webhook then"]["time"] == 1
    assert found["Webhook before"]["time"] == found["Webhook later"]["time"] < 0.7


@pytest.mark.parametrize(
    ("sentence", "spans"),
    [
        ("what broke on 3 March, 2025?", ["2025-03-03 2025-03-04"]),
        ("on the 3rd of mar 2025", ["2025-03-03 2025-03-04"]),
        ("March 3, 2025 or 2025-04-01", ["2025-04-01 2025-04-02", "2025-03-03 2025-03-04"]),
        ("December 2025", ["2025-12-01 2026-01-01"]),
        ("in May", ["2025-05-01 2025-06-01", "2026-05-01 2026-06-01"]),
        ("what failed yesterday", ["2026-02-28 2026-03-01"]),
        ("it may march on in marketing", []),
        ("30 February, 0 May or 2025-13-01", []),
    ],
)
def test_the_days_that_a_sentence_names(sentence, spans):
    found = named_days.spans_in(sentence, {2025, 2026}, date(2026, 3, 1))
    assert [" ".join(str(datetime.fromtimestamp(edge).date()) for edge in span) for span in found] == spans
