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


@given(st.lists(st.integers(0, 900), min_size=1, max_size=5), st.integers(0, 5))
def test_the_gist_is_that_of_all_the_steps(db, sizes, upgraded_after):
    step_log.replace(db, 1, [])
    everything = []
    for number, size in enumerate(sizes):
        batch = [varied(len(everything) + index + 1) for index in range(size)]
        step_log.append(db, 1, batch, [])
        everything += batch
        if number == upgraded_after:
            db.execute("UPDATE step_runs SET gist = NULL")
        assert step_log.gist(db, 1) == step_log.Gist().after(everything)


def varied(seq):
    if seq % 3 == 0:
        return Step(seq, 0, "edit", "Edit", f"{seq * seq % 701}.py", outcome="ok")
    if seq % 50 == 1:
        return Step(seq, 0, "prompt", target=f"No, use {seq}", outcome="correction")
    return command(seq)


def test_a_long_sessions_gist_needs_no_run_and_loses_what_its_steps_lose(db):
    steps = [varied(seq) for seq in range(1, 1500)]
    step_log.replace(db, 1, steps)
    db.execute("UPDATE step_runs SET packed = x'00' WHERE up_to < 1500")
    gist = step_log.gist(db, 1)
    assert (gist.files[0], gist.corrections[-1], gist.texts[-1]) == ("9.py", "No, use 1451", "make part1499")
    step_log.replace(db, 1, [step for step in steps if step.target != "9.py"])
    assert "9.py" not in step_log.edited_files(db, 1)


def test_a_new_step_rewrites_no_finished_run(db):
    step_log.append(db, 1, map(command, range(1, 1001)), [])
    before = db.total_changes
    step_log.append(db, 1, [command(1001)], [])
    step_log.append(db, 1, [command(1002)], [])
    assert db.total_changes - before == 4  # the tail twice, the run that it filled, and the gist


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
