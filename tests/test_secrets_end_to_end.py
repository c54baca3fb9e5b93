"""Secrets in every role of a session, through the real hooks and worker."""

import random

from tests.support import secrets
from tests.support.model import preference, reply

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


class Planter:
    """Gives each place its own secret, so that none is masked as another's echo, and a mark after it.

    A mark that arrives shows that the secret before it was not merely clipped away.
    """

    def __init__(self):
        rng = random.Random(1)
        self._tokens = list({sample.kind: sample for sample in secrets.tokens(1)}.values())
        self._passwords = [s for s in secrets.passwords(1) if "\n" not in s.text and len(s.text) < 70]
        rng.shuffle(self._passwords)
        self.planted, self.marks = [], {}

    def __call__(self, role, separator="\n", tokens=3):
        samples = [self._tokens.pop() for _ in range(tokens)] + [self._passwords.pop()]
        self.planted += samples
        mark = f"mark{len(self.marks)}z"
        self.marks[mark] = role
        words = " ".join(sample.text for sample in samples[:-1])
        return f"{words} {samples[-1].text}{separator}{mark}"

    def tokens_left(self):
        return len(self._tokens)


def test_no_secret_in_any_role_reaches_the_model_or_a_file(world, model, shop, wiki):
    plant = Planter()
    world.engram("config", "set", "keep_conversation", "true")
    session = world.session(shop)
    log = session.transcript
    session.prompt("Please always use uv")
    log.user(f"<command-message>x</command-message><command-name>/ship</command-name>"
             f"<command-args>{plant('command')}</command-args>")  # fmt: skip
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": plant("mid-turn prompt")}
    log.write("attachment", attachment=queued)
    log.tool("Bash", {"command": "make"}, REJECTED + plant("rejection"), failed=True)
    asked = {"questions": [{"question": plant("question")}]}
    answers = {"answers": {"Which?": plant("answer")}}
    log.tool("AskUserQuestion", asked, "User has answered your questions", toolUseResult=answers)
    log.tool("ExitPlanMode", {"plan": plant("plan")})
    log.tool("TodoWrite", {"todos": [{"content": plant("todo", tokens=1), "status": "pending"}]})
    log.write("custom-title", customTitle=plant("title", tokens=1))
    log.run(plant("shell command", " ; ", tokens=1))
    log.run("make", f"Exit code 1\nError: {plant('error', ' ; ', tokens=1)}")
    log.run(plant("subagent", " ; ", tokens=1), isSidechain=True)
    log.tool("Write", {"file_path": f"{shop}/.env", "content": plant("edit")})
    log.tool("mcp__db__query", {"sql": plant("MCP input")}, plant("tool output"))
    log.assistant(plant("reply")).recap(plant("recap"))
    memory = preference(plant("model's memory", tokens=1), "always use uv")
    model.digest = reply(memory, status=plant("model's status", tokens=1), handoff=plant("model's handoff"))
    session.prompt(plant("prompt", tokens=plant.tokens_left()))
    session.fire("PreCompact", trigger="manual")
    session.end()
    world.settle()
    brief = world.session(shop).told.context
    world.settle()

    assert model.digests
    pages = wiki.text()
    assert "model's memory" in {role for mark, role in plant.marks.items() if mark in pages}
    everything = "\n".join([*(request.text for request in model.requests), brief, world.on_disk(), pages])
    never_read = {role for mark, role in plant.marks.items() if mark not in everything}
    assert never_read == {"edit", "MCP input", "tool output"}
    assert [sample.text for sample in plant.planted if sample.leaks_into(everything, length=10)] == []
