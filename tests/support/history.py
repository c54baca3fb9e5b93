"""A generated history with planted patterns among decoys."""

import random

from tests.support.transcript import Transcript

DAY = 86400
PAIR = ["api/routes.py", "web/client.ts"]
TRIO = ["db/models.py", "db/schema.sql", "tests/test_models.py"]
ERROR = "FileNotFoundError: [Errno 2] No such file or directory"
FIX = "make fixtures"
SWEPT = [f"legacy/part{number}.py" for number in range(40)]


def planted_failure(rng):
    """One error, under a different path, line, time and colouring on each occasion."""
    path = f"/tmp/pytest-{rng.randrange(999)}/{'deep/' * rng.randrange(40)}{rng.getrandbits(64):x}.json"
    red, plain = rng.choice([("\x1b[31m", "\x1b[0m"), ("", "")])
    return (
        f"Exit code 1\nstarted at 12:{rng.randrange(60):02}:07\nTraceback (most recent call last):\n"
        f'  File "/srv/app/load.py", line {rng.randrange(300)}, in load\n    raise_error_if_missing(path)\n'
        f"{red}{ERROR}: '{path}'{plain}\n"
    )


def generate(folder, cwd, count, seed=1, ordinary_files=60, hours_apart=50):
    """Oldest first. Of every ten sessions, two change the pair, two the trio and three meet the error."""
    rng = random.Random(seed)
    for number in range(count):
        session = Transcript(folder, cwd, age=(count - number) * hours_apart * 3600)
        session.user(f"Task {number}").edit("CHANGELOG.md").edit(f"notes/once{number}.txt")
        planted = {0: PAIR, 5: PAIR, 1: TRIO, 6: TRIO}.get(number % 10, [])
        for name in [*planted, *(f"lib/m{n}.py" for n in rng.sample(range(ordinary_files), 2))]:
            session.edit(name)
        for name in SWEPT if number in (3, 13, 23) else []:
            session.edit(name)
        session.run(f"grep -rn todo{number} src", "Exit code 1")
        session.run("ls old", "Exit code 2\nls: cannot access 'old': No such file or directory")
        session.run("rm -r build", "The user doesn't want to proceed with this tool use.")
        session.run("npm ci", "<tool_use_error>Sibling tool call errored</tool_use_error>")
        session.tool("Edit", {}, "<tool_use_error>File has not been read yet.</tool_use_error>", True)
        if number % 10 in (2, 4, 8):
            session.run("python app.py", planted_failure(rng)).run("cat load.py")
            session.run(f"touch attempt{number}").run(FIX).run("python app.py")
        if number == 7:
            session.run("make", "Exit code 2\nerror: only ever once").run("make", "error: only ever once")
        yield session.assistant("Done.")
