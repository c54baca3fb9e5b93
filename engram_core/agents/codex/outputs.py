"""Reads the output of a Codex tool call. It is mostly text for the model, and only at times JSON."""

import re

from engram_core.agents.common import items
from engram_core.agents.common.fields import Json, first_text, object_at, texts_in
from engram_core.agents.common.items import Ending
from engram_core.agents.common.jsonlines import as_object
from engram_core.model.transcript import Outcome

# Lines of the header: "Process exited with code 2", "Exit code: 2", "Process running with session ID 7".
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_RUNNING_PROCESS = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)

# A first line such as "exec command rejected by user".
_REJECTED = re.compile(r"[^\n]{0,200}\brejected by (?:the )?user")
# "aborted", at times after a line with the time that the call took.
_CANCELLED = re.compile(r"(?:Wall time[^\n]*\n)?aborted\b")
# A start such as "apply_patch verification failed:", "failed to parse" or "unsupported call".
_FAILED = re.compile(
    r"(?:[\w ]{0,40}\b(?:failed|error)\b ?(?::|to |for |in sandbox|\n)|unsupported |patch rejected)",
    re.IGNORECASE,
)


class CallOutput:
    """The `output` of one call. A command's output has a header, a line "Output:", and what it printed."""

    def __init__(self, output: object) -> None:
        self._text = "\n".join(texts_in(output))
        if not self._text and isinstance(output, dict):
            self._text = first_text(output, "content")
        self._header, _, self._printed = self._text.partition("\nOutput:\n")

        self._json: Json = {}
        if not self._text:
            self._json = as_object(output)
        elif self._text.startswith("{"):
            self._json = as_object(self._text)

    def running_process(self) -> str:
        """Returns the id of the process if the command is still running, or else ""."""
        match = _RUNNING_PROCESS.search(self._header)
        return match[1] if match else ""

    def has_exited(self) -> bool:
        return _EXIT_CODE.search(self._header) is not None

    def ending(self) -> Ending:
        metadata = object_at(self._json, "metadata")
        if "exit_code" in metadata:
            printed = first_text(self._json, "output")
            ending = items.command_ending(metadata["exit_code"], printed)
            if ending.outcome != "error":
                return ending
            # A command that was rejected or cancelled has an exit code too.
            return Ending(_outcome_by_wording(printed, default="error"), ending.error)
        exit_code = _EXIT_CODE.search(self._header)
        if exit_code:
            return items.command_ending(int(exit_code[1]), self._printed)
        return Ending(_outcome_by_wording(self._text, default="ok"), self._printed or self._text)

    def answers(self) -> list[str]:
        """Returns the user's answer to each question that the call asked."""
        answers = []
        for answer in object_at(self._json, "answers").values():
            if isinstance(answer, dict):
                answers.append(", ".join(texts_in(answer.get("answers"))))
        return answers


def _outcome_by_wording(text: str, default: Outcome) -> Outcome:
    if _REJECTED.match(text):
        return "rejected"
    if _CANCELLED.match(text):
        return "cancelled"
    if _FAILED.match(text):
        return "error"
    return default
