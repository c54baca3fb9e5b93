"""Finds in a session's records the commits, pull requests and plans that it made. Needs no database.

A call is only noted. What it made is read once its result shows that it worked, so nothing is ever stored of
a call that fails or is rejected.
"""

from collections.abc import Iterator
from typing import NamedTuple

from engram_core.agents.common.fields import first_text, output_text, parsed_object
from engram_core.model.made import DRAFT, Made, Making
from engram_core.model.session import Step
from engram_core.model.transcript import Record, Speech, ToolCall, ToolResult
from engram_core.redaction.redactor import Redactor
from engram_core.text import git_commits, plans, pull_requests
from engram_core.text.invocations import invocations_in, printed_by
from engram_core.text.pull_requests import PullRequest
from engram_core.text.strings import clip, one_line

_LONGEST_TITLE = 200
_LONGEST_REF = 100

_APPROVAL_TOOLS = ("ExitPlanMode", "exit_plan_mode", "CreatePlan")
# How the result of a command starts that has not ended yet.
_STILL_RUNNING = ("Command running in background", "Command was manually backgrounded")


class _Call(NamedTuple):
    """A tool call as it was before it was shortened."""

    tool: str
    action: str
    target: str
    arguments: object


class MakingFinder:
    """Puts on each record what was made with it. It must see the records in the order they were written."""

    def __init__(self, redact: Redactor, open_calls: dict[str, Step]) -> None:
        self._redact = redact
        # The calls that may make something, by id. Of one of an earlier read, the store has too little.
        self.awaited: dict[str, _Call | None] = {
            call_id: None for call_id, step in open_calls.items() if _may_have_made(step)
        }

    def note_call(self, call: ToolCall, record: Record) -> None:
        if not _may_make(call.tool, call.action, call.target):
            return
        noted = _Call(call.tool, call.action, call.target, call.arguments)
        if call.id:
            self.awaited[call.id] = noted
        else:  # its agent records no results, so its word is all there is
            record.makings += tuple(self._makings_of(noted, "ok", output=""))

    def note_result(self, result: ToolResult, record: Record) -> None:
        """For the result of a call that is `awaited`."""
        call = self.awaited.pop(result.id)
        if call is None:
            record.makings += (Making("unknown"),)
            return
        output = output_text(result.output) or result.error
        record.makings += tuple(self._makings_of(call, result.outcome, output))

    def note_plan(self, speech: Speech, record: Record) -> None:
        """For a redacted plan. One that comes with a call is only proposed."""
        if not any(type(item) is ToolCall for item in record.items):
            record.makings += (Making("approve", _plan(speech.text, ref="")),)

    def _makings_of(self, call: _Call, outcome: str, output: str) -> Iterator[Making]:
        if call.action == "run":
            if outcome in ("ok", "error") and not output.startswith(_STILL_RUNNING):
                yield from self._of_command(call.target, outcome, output)
        elif call.tool in _APPROVAL_TOOLS and outcome == "rejected":
            yield Making("reject")
        elif outcome == "ok":
            yield from self._of_tool_call(call, output)

    def _of_tool_call(self, call: _Call, output: str) -> Iterator[Making]:
        arguments = parsed_object(call.arguments)
        if call.tool in _APPROVAL_TOOLS:
            yield Making("approve", _plan(self._redact.ends(first_text(arguments, "plan")), ref=""))
        elif call.action == "edit":
            yield self._plan_file(call.target, first_text(arguments, "content", "contents"))
        elif request := pull_requests.of_tool_call(call.tool, arguments, output):
            yield self._pull_request(request)

    def _of_command(self, command: str, outcome: str, output: str) -> Iterator[Making]:
        for commit in git_commits.commits_of(command, outcome, output, self._redact.ends):
            if commit.subject and not commit.is_by_script and (commit.outcome == "ok" or commit.is_likely):
                made = Made("commit", commit.subject, ref=clip(commit.branch, _LONGEST_REF))
                yield Making("revise" if commit.amends else "add", made)
        if pull_requests.may_name_one(command):
            for request in pull_requests.of_command(self._redact.ends(command), outcome, output):
                yield self._pull_request(request)
        if outcome == "ok" and _may_write_plan(command):
            for invocation in invocations_in(self._redact.ends(command)):
                written = invocation.command
                if plans.is_plan_file(written.writes):
                    yield self._plan_file(written.writes, printed_by(written))

    def _pull_request(self, request: PullRequest) -> Making:
        title = clip(one_line(self._redact.ends(request.title)), _LONGEST_TITLE)
        made = Made("pull_request", title, ref=request.number) if title else None
        return Making("add" if request.is_new else "revise", made)

    def _plan_file(self, path: str, content: str) -> Making:
        name = "/".join(path.replace("\\", "/").split("/")[-2:])
        ref = DRAFT if plans.is_draft_file(path) else clip(self._redact.ends(name), _LONGEST_REF)
        return Making("revise", _plan(self._redact.ends(content), ref))


def _may_make(tool: str, action: str, target: str) -> bool:
    """Every call passes through here, so the tests are cheap."""
    if action == "run":
        return git_commits.may_commit(target) or pull_requests.may_name_one(target) or _may_write_plan(target)
    if action == "edit":
        return plans.is_plan_file(target)
    return tool in _APPROVAL_TOOLS or pull_requests.is_tool_for_one(tool)


def _may_have_made(call: Step) -> bool:
    is_cut_short = call.kind == "run" and call.target.endswith("…")
    return is_cut_short or _may_make(call.tool, call.kind, call.target)


def _may_write_plan(command: str) -> bool:
    return "<<" in command and ".md" in command and "plan" in command.lower()


def _plan(redacted: str, ref: str) -> Made | None:
    outline = plans.outline_of(redacted)
    return Made("plan", outline.title, outline.headings, ref) if outline else None
