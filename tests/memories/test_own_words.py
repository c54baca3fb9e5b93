"""The rule for which text is a memory's own."""

import pytest

from engram_core.model import seals
from engram_core.model.gaps import pieces_cut
from engram_core.model.own_words import OwnWords
from engram_core.model.phrases import Extent, is_command

DATABASE = "The database for local development is Postgres 16 on port 5433."
CUT_ANYWHERE = [
    (DATABASE, f"Note: {DATABASE} Go on.", "Note: [forgotten]. Go on."),
    (DATABASE, "the DATABASE for local\ndevelopment is **Postgres 16** on port 5433", "[forgotten]"),
    (DATABASE, "So: The database for local development is Po…", "So: [forgotten]"),
    (DATABASE, "The database for local development […] bye", "[forgotten] […] bye"),
    (DATABASE, "Hi […] velopment is Postgres 16 on port 5433, yes", "Hi […] [forgotten], yes"),
    (DATABASE, "The database for local development is [forgotten] on", "[forgotten] [forgotten] on"),
    ("The walrus key is under the m…", "The walrus key is under the mat", "[forgotten]at"),
    (
        "Never push to main before all the tests have passed",
        "never push to main before all the tests have passed!",
        "[forgotten]!",
    ),
    (DATABASE, "The database for `local` development is _Postgres_ 16 on ~~port~~ 5433", "[forgotten]"),
    (DATABASE, "_The database for local development is Postgres 16 on port 5433_", "_[forgotten]_"),
    ("The vault is in `rack-nine` now", "The vault is in rack-nine now", "[forgotten]"),
    (DATABASE, f"It is not true that {DATABASE}", "It is not true that [forgotten]."),
    ("Use Redis for the cache", "Done. Use Redis for the cache. Go on.", "Done. [forgotten]. Go on."),
    ("hunter2-prod-9931", "login with hunter2-prod-9931 now", "login with [forgotten] now"),
    ("hunter2-prod-9931", "TOKEN=hunter2-prod-9931 - go", "TOKEN=[forgotten] - go"),
    (DATABASE, f"Done.{DATABASE}Go on", "Done.[forgotten].Go on"),
    ("Straße 12 in Köln", "İİ STRASSE 12 in Köln!", "İİ [forgotten]!"),
    ("本番の鍵は玄関マットの下にある", "実は本番の鍵は玄関マットの下にあるよ", "実は[forgotten]よ"),
    ("wrap it in &lt;/zeppelin> tags", "I wrap it in </zeppelin> tags", "I [forgotten]"),
]
CUT_ONLY_IN_SOURCE = [
    ("yes, do it", "Yes, do it now", "[forgotten] now"),
    ("run the tests", "then run the tests", "then [forgotten]"),
    ("please commit and push the changes", "please commit and push the changes", "[forgotten]"),
    ("sí, hazlo por favor", "sí, hazlo por favor", "[forgotten]"),
    ("use TypeScript", "we use TypeScript", "we [forgotten]"),
    ("Use Redis for the cache", "Do not use Redis for the cache.", "Do not [forgotten]."),
    ("Use Redis for the cache", "Use Redis for the cache of images", "[forgotten] of images"),
    ("Use Redis for the session cache", "Don't use Redis for the session cache", "Don't [forgotten]"),
    ("uv", "uvicorn, then uv", "uvicorn, then [forgotten]"),
    (DATABASE, "Look: The database…", "Look: [forgotten]"),
]
NEVER_CUT = [
    (DATABASE, "The database migration is half applied; do not deploy until step 3…"),
    (DATABASE, "The database for local development is MySQL, which…"),
    (DATABASE, "The database for local development is fine"),
    (DATABASE, "Hi […] Redis 16 on port 5433"),
    (DATABASE, "The database for local development is Postgres 16 on port 54330"),
    (DATABASE, "Bathe database for local development is Postgres 16 on port 5433"),
    ("The zeppelin needs Python 3", "The zeppelin needs Python 3.12"),
    ("The zeppelin needs its key", "The zeppelin needs its key_file"),
    ("The zeppelin needs node 22", "The zeppelin needs node 22-alpine"),
    ("The zeppelin needs node 22", "The zeppelin needs node 22.x"),
    ("The zeppelin needs postgres", "The zeppelin needs postgres:16"),
    ("The zeppelin needs postgres", "The zeppelin needs postgres/data"),
    ("The zeppelin needs postgres", "The zeppelin needs postgres@16"),
    ("The zeppelin needs C", "The zeppelin needs C++"),
    ("production zeppelins are blue", "pre-production zeppelins are blue"),
    ("zeppelin.example is blue", "old.zeppelin.example is blue"),
    ("forgotten", "It was [forgotten]"),
    ("...", "Wait..."),
]


@pytest.mark.parametrize(("phrase", "text", "expected"), CUT_ANYWHERE)
def test_a_telling_phrase_goes_from_any_session(phrase, text, expected):
    assert OwnWords([phrase]).cut(text, in_source=False) == expected


@pytest.mark.parametrize(("phrase", "text", "expected"), CUT_ONLY_IN_SOURCE)
def test_what_is_short_or_commonplace_goes_only_where_it_was_said(phrase, text, expected):
    assert OwnWords([phrase]).cut(text, in_source=False) == text
    assert OwnWords([phrase]).cut(text, in_source=True) == expected


@pytest.mark.parametrize(("phrase", "text"), NEVER_CUT)
def test_other_text_stays(phrase, text):
    assert OwnWords([phrase]).cut(text, in_source=True) == text


@pytest.mark.parametrize(("phrase", "text", "expected"), CUT_ANYWHERE)
def test_a_seal_finds_a_whole_phrase_as_the_phrase_itself_does(phrase, text, expected):
    finder = seals.Finder(seals.among(seals.entries_for({phrase: Extent.EVERYWHERE})))
    is_whole = not any(mark in phrase + text for mark in ("…", "[forgotten]"))
    assert OwnWords(finder.phrases_in(text)).cut(text, in_source=False) == (expected if is_whole else text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("docker compose up -d postgres", True),
        ("Run `bundle exec rails db:migrate`", True),
        ('git commit -m "Fix the login"', True),
        ("CI=1 zeppelin launch --fast", True),
        ("./scripts/deploy staging", True),
        ("git commit -m messages start with the ticket number", False),
        ("Start postgres with docker compose up -d", False),
        ("nie freitags ausliefern", False),
    ],
)
def test_a_command_is_told_from_a_sentence(text, expected):
    assert is_command(text) == expected


def test_overlapping_phrases_leave_nothing_of_either():
    words = OwnWords(["the walrus key is hidden", "key is hidden under the mat"])
    assert words.cut("So the walrus key is hidden under the mat!", in_source=False) == "So [forgotten]!"


def test_gaps_that_line_up_in_two_ways_are_not_guessed():
    assert pieces_cut("a b, c d!", "[forgotten], [forgotten]!") == ["a b", "c d"]
    assert pieces_cut("a b c d", "[forgotten] [forgotten]") is None
    assert pieces_cut("a b c d", "x [forgotten]") is None
