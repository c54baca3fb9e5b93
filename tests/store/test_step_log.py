"""Steps read the same however they fall into runs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram_core.errors import EngramError
from engram_core.model import Step
from engram_core.store import database, step_log


def run(seq, call=""):
    return Step(seq, 1_700_000_000 + seq, "run", "Bash", f"make part{seq}", "" if call else "ok", call=call)


@given(st.lists(st.integers(0, 450), min_size=1, max_size=4), st.integers(0, 900), st.integers(1, 500))
def test_any_part_of_a_session_reads_back_in_order(db, sizes, after, last):
    step_log.replace(db, 1, [])
    waiting, everything = run(1, "never-answered"), []
    for size in sizes:
        batch = [run(2 + len(everything) + number) for number in range(size)]
        step_log.append(db, 1, batch, [waiting])
        everything += batch
    everything.insert(0, waiting)
    assert step_log.read(db, 1) == everything
    assert step_log.read(db, 1, after, last) == everything[after:][-last:]
    assert step_log.open_calls(db, 1) == {"never-answered": waiting}
    assert step_log.tail(db, 1)[-1] == everything[-1]
    assert step_log.one(db, 1, after + 2) == (everything[after + 1 :] or [Step(after + 2, 0, "")])[0]


def test_a_new_step_rewrites_no_finished_run(db):
    step_log.append(db, 1, map(run, range(1, 1001)), [])
    before = db.total_changes
    step_log.append(db, 1, [run(1001)], [])
    step_log.append(db, 1, [run(1002)], [])
    assert db.total_changes - before == 3  # the tail twice, and the run that it filled


def test_a_damaged_run_is_found_and_named(db):
    step_log.append(db, 1, [run(1)], [])
    db.execute("UPDATE step_runs SET packed = substr(packed, 1, 20)")
    with pytest.raises(EngramError, match=r"is damaged .*doctor --fix"):
        database.check_integrity(db)
    with pytest.raises(database.DatabaseError) as raised:
        step_log.read(db, 1)
    assert database.is_damage(raised.value)


def test_the_check_for_leaks_sees_into_the_runs(db, world):
    step_log.append(db, 1, map(run, range(1, 50)), [])
    assert "make part37" in world.on_disk()
