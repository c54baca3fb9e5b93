"""A changed turn is indexed from its neighbours alone, as it would be from the whole session."""

from hypothesis import given
from hypothesis import strategies as st

from engram_core.store import conversation, index_entries
from tests.support.inprocess import read
from tests.support.transcript import Transcript


def test_any_changed_turns_get_the_entries_that_all_of_them_would(db, home):
    transcript = Transcript(home, "/srv/shop")
    for number in range(10):
        transcript.user(f"Build part {number}").assistant(f"Built part {number}")
    session = read(db, transcript.path, keep_turns=True)
    keys = [turn.key for turn in conversation.of_session(db, session.n)]
    entries = dict(index_entries.of_turns(db, session.n, set(keys)))

    @given(st.sets(st.integers(0, len(keys) - 1), min_size=1, max_size=3))
    def check(places):
        near = [key for place, key in enumerate(keys) if any(abs(place - each) <= 2 for each in places)]
        found = index_entries.of_turns(db, session.n, {keys[place] for place in places})
        assert dict(found) == {key: entries[key] for key in near}

    check()
