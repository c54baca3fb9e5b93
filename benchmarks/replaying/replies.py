"""Answers each digest request from a folder of recorded replies."""

import json
import textwrap
import time
from pathlib import Path

import jsonschema

from replaying.names import Names
from tests.support.model import HttpError, Request

_LONGEST_LINE = 400
_POLL_SECONDS = 0.2


class Replies:
    """A reply is named for the point in the history at which it is asked for, not for the request's words."""

    def __init__(self, folder: Path, sent: Path, names: Names, waits: bool) -> None:
        """`sent` gets every request of this run, and `folder` only those that have no reply."""
        self._folder = folder
        self._sent = sent
        self._names = names
        self._waits = waits
        self._point = ""
        self.taken: list[str] = []  # since `expect`
        self.fields: set[str] = set()  # those that are not empty in the replies taken
        self.problem = ""  # why the replay cannot go on

    def expect(self, point: str) -> None:
        self._point = point
        self.taken = []
        self.fields = set()

    def answer(self, request: Request) -> dict[str, object] | HttpError:
        name = f"{self._point}-{len(self.taken) + 1}" if self.taken else self._point
        self.taken.append(name)
        system, prompt = (message["content"] for message in request.body["messages"])
        schema = request.body["response_format"]["json_schema"]["schema"]
        text = _as_text(system, self._names.stable(prompt), schema)
        (self._sent / f"{name}.request.txt").write_text(text, "utf-8")

        file = self._folder / f"{name}.json"
        request_file = self._folder / f"{name}.request.txt"
        if not file.exists():
            request_file.write_text(text, "utf-8")
        last_problem = ""
        while problem := _problem_with(file, request_file, schema):
            if not self._waits:
                self.problem = f"{problem}\nWrite the reply and run again, or run with --wait."
                return HttpError(400)
            if problem != last_problem:
                print(problem, flush=True)
            last_problem = problem
            time.sleep(_POLL_SECONDS)
        reply = json.loads(file.read_bytes())
        self.fields.update(field for field, value in reply.items() if value)
        return json.loads(self._names.live(json.dumps(reply), prompt))


def _problem_with(file: Path, request_file: Path, schema: dict[str, object]) -> str:
    try:
        reply = json.loads(file.read_bytes())
        jsonschema.validate(reply, schema)
    except FileNotFoundError:
        return f"missing reply: {request_file} needs {file}"
    except ValueError as error:
        return f"invalid reply: {file}: {error}"
    except jsonschema.ValidationError as error:
        return f"invalid reply: {file}: {error.json_path}: {error.message[:200]}"
    return "" if reply["status"].strip() else f"invalid reply: {file}: its status is empty"


def _as_text(system: str, prompt: str, schema: dict[str, object]) -> str:
    text = (
        f"=== SYSTEM ===\n{system}\n\n=== REQUEST ===\n{prompt}\n\n=== REPLY SCHEMA ===\n{json.dumps(schema)}"
    )
    return with_short_lines(text)


def with_short_lines(text: str) -> str:
    """Breaks long lines at spaces, which changes no quote: white space is ignored when one is checked."""
    lines = []
    for line in text.split("\n"):
        if len(line) > _LONGEST_LINE:
            lines += textwrap.wrap(line, _LONGEST_LINE, subsequent_indent="  ", break_on_hyphens=False)
        else:
            lines.append(line)
    return "\n".join(lines) + "\n"
