"""Gives a machine a thread, a request and a memory with a cue, and looks for them."""

from tests.support.model import reply

CUE = "file:secret-plans/*.sql"
ASKED = "Split this into small commits"


def ask(machine):
    """Has a new session make a request."""
    request = {"topic": "commits", "text": "Asked for small commits", "quote": ASKED}
    talk = machine.transcript().user(ASKED).edit("app.py").assistant("Done.")
    machine.digest(talk, reply(requests=[request]))


def fill(machine):
    machine("threads", "add", "Port signup to JWT")
    ask(machine)
    return machine.add("Migrations need a lock", "--cue", CUE)


def threads_of(machine):
    return [thread["text"] for thread in machine("threads")]


def requests_of(machine):
    return [(request["sessions"], request["state"]) for request in machine("requests")]


def cues_of(machine, memory):
    return machine("show", memory)["cues"]


def assert_filled(machine, memory):
    assert threads_of(machine) == ["Port signup to JWT"]
    assert requests_of(machine) == [(1, "candidate")]
    assert cues_of(machine, memory) == [CUE]
