"""Steps read the same however they fall into runs."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from engram_core.model.session import Step
from engram_core.store import step_log


def command(seq, call=""):
    """Returns a shell step. With a call's id, it still waits for its result."""
    outcome = "" if call else "ok"
    return Step(
        seq=seq,
        time=1_700_000_000 + seq,
        kind="run",
        tool="Bash",
        target=f"make part{seq}",
        outcome=outcome,
        call=call,
    )


@given(st.lists(st.integers(0, 450), min_size=1, max_size=4), st.integers(0, 900), st.integers(1, 500))
def test_any_part_of_a_session_reads_back_in_order(db, sizes, after, last):
    step_log.replace(db, 1, [])
    waiting = command(1, "never-answered")
    everything = [waiting]
    for size in sizes:
        batch = [command(1 + len(everything) + number) for number in range(size)]
        step_log.append(db, 1, batch, [waiting])
        everything += batch
    assert step_log.read(db, 1) == everything
    assert step_log.read(db, 1, after, last) == everything[after:][-last:]
    assert step_log.open_calls(db, 1) == {"never-answered": waiting}
    assert step_log.tail(db, 1)[-1] == everything[-1]
    seq = after + 2  # past the open call
    expected = everything[seq - 1] if seq <= len(everything) else Step(seq=seq, time=0, kind="")
    assert step_log.one(db, 1, seq) == expected


def test_a_new_step_rewrites_no_finished_run(db):
    step_log.append(db, 1, map(command, range(1, 1001)), [])
    before = db.total_changes
    step_log.append(db, 1, [command(1001)], [])
    step_log.append(db, 1, [command(1002)], [])
    assert db.total_changes - before == 3  # the tail twice, and the run that it filled


def test_a_damaged_run_holds_nothing_up_and_costs_no_other_session(db, world, shop):
    harmed = world.transcript(shop).user("Write a.py").edit("a.py")
    other = world.transcript(shop).user("Write b.py").edit("b.py")
    world.engram("ingest", harmed.path, other.path)
    of_one_session = "session = (SELECT n FROM sessions WHERE id = ?)"
    db.execute(f"UPDATE step_runs SET packed = substr(packed, 1, 20) WHERE {of_one_session}", (harmed.id,))

    def edited():
        return {
            session["id"]: [Path(file).name for file in session["files"]]
            for session in world.json("sessions", cwd=shop)
        }

    assert edited() == {harmed.id: [], other.id: ["b.py"]}
    assert "1 run of tool calls cannot be read" in world.run("doctor").stdout
    assert "cannot be read" not in world.run("doctor", "--fix").stdout
    world.engram("ingest", harmed.edit("c.py").path)
    assert edited() == {harmed.id: ["c.py"], other.id: ["b.py"]}


def test_the_check_for_leaks_sees_into_the_runs(db, world):
    step_log.append(db, 1, map(command, range(1, 50)), [])
    assert "make part37" in world.on_disk()
