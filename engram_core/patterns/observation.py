"""What one step can show. Kinds and keys are stored, so they must stay as they are.

kind        key
file        the path of an edited file
editing     none: the session edited a file
sweeping    none: the session edited too many files to count them
own-test    the paths of an edited file and of its own test, which was edited too, on two lines
tested      none: the session edited a file and its own test
tool        the name of a tool that was called
command     a `CommandKey`, for a command that tests, builds or checks
command-passed  the same, where it was not seen to fail
error       an error's signature
passed      the signature of an error whose command later succeeded
fix         a `FixKey`
remedy      a `FixKey`, for a fix that carries over to the next time
evident     the same, for a remedy that needs no second session to be believed
edited      the signature of an error whose command succeeded after an edit
flaky       the signature of an error whose command succeeded with nothing done in between
broken      the signature of a test that failed before the session had edited any test
renamed     an earlier release's signature of an error and, on a second line, today's
start       none: the first prompt of an attended session
day         the ISO date of a prompt
correction  the number of the step with the user's words
friction    the name of a signal
given-up    none: the session ended on a failure or a correction
"""

from typing import NamedTuple

from engram_core.model.session import Step


class Observation(NamedTuple):
    kind: str
    key: str
    step: Step  # its evidence


class CommandKey(NamedTuple):
    """The parts of a command's key, which has one on each line."""

    purpose: str  # "Tests run with"
    command: str  # "uv run pytest"
    with_arguments: str = ""  # "uv run pytest -x", or empty for the command with any arguments

    def encode(self) -> str:
        return "\n".join(self)

    @classmethod
    def decode(cls, key: str) -> "CommandKey":
        return cls(*key.split("\n", 2))


class FixKey(NamedTuple):
    """The parts of a fix's key, which has one on each line."""

    signature: str  # of the error
    action: str  # as in `Fix`
    target: str

    def encode(self) -> str:
        return "\n".join(self)

    @classmethod
    def decode(cls, key: str) -> "FixKey":
        return cls(*key.split("\n", 2))
