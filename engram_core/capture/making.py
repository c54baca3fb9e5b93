"""Finds in a session's records the commits, pull requests and plans that it made. Needs no database.

A call is only noted. What it made is read once its result shows that it worked, so nothing is ever stored of
a call that fails or is rejected.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engram_core.agents.common.fields import Json, first_text, output_text, parsed_object
from engram_core.model.made import DRAFT, Made, Making
from engram_core.model.session import Step
from engram_core.model.transcript import Record, Speech, ToolCall, ToolResult
from engram_core.redaction.redactor import Redactor
from engram_core.text import git_commits, plans, pull_requests
from engram_core.text.invocations import invocations_in, printed_by
from engram_core.text.patches import added_files
from engram_core.text.pull_requests import PullRequest
from engram_core.text.regexes import regex
from engram_core.text.strings import clip, one_line

_LONGEST_TITLE = 200
_LONGEST_REF = 100

_APPROVAL_TOOLS = ("ExitPlanMode", "exit_plan_mode", "CreatePlan")
# How the result of a command starts that has not ended yet.
_STILL_RUNNING = ("Command running in background", "Command was manually backgrounded")
_GEMINIS_REJECTION = "Plan rejected"  # starts the result of a call that counts as a success
_CODEXS_PLAN = "<proposed_plan>"  # in a reply
# Before each line of a file that a tool has read: "  12→", "12\t" or "00012| ".
_LINE_NUMBER = regex(r"^ {0,8}\d{1,6}(?:→|\t|[|:] ?)", re.MULTILINE)
_TEMPORARY_FOLDER = regex(r"(?:/private)?/(?:tmp|var/tmp|var/folders)(?:/|\Z)|\$(?:\(mktemp|\{?TMP)")
_FEWEST_WORDS_OF_REAL_WORK = 3  # in a commit's subject, unlike "init" and "test commit"


class _Call(NamedTuple):
    """A tool call as it was before it was shortened."""

    tool: str
    action: str
    target: str
    arguments: object
    cwd: str


class MakingFinder:
    """Puts on each record what was made with it. It must see the records in the order they were written."""

    def __init__(self, root: str, redact: Redactor, open_calls: dict[str, Step]) -> None:
        self._root = root
        self._plan_to_read = ""  # the name of the file that a prompt has said to carry out
        self._redact = redact
        # The calls that may make something, by id. Of one of an earlier read, the store has too little.
        self.awaited: dict[str, _Call | None] = {
            call_id: None for call_id, step in open_calls.items() if _may_have_made(step)
        }

    def note_call(self, call: ToolCall, record: Record) -> None:
        if _may_make(call.tool, call.action, call.target):
            noted = _Call(call.tool, call.action, call.target, call.arguments, record.cwd)
        elif self._plan_to_read and self._reads_the_plan(call):
            noted = _Call(call.tool, "read", call.target, None, record.cwd)
        else:
            return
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

    def note_speech(self, speech: Speech, record: Record) -> None:
        """For redacted speech."""
        if speech.voice == "reply":
            if _CODEXS_PLAN in speech.text:
                proposal = speech.text.partition(f"{_CODEXS_PLAN}\n")[2].partition("</proposed_plan>")[0]
                record.makings += (Making("revise", _plan(proposal, DRAFT)),)
        elif speech.voice == "plan":
            is_only_proposed = any(type(item) is ToolCall for item in record.items)
            if not is_only_proposed:
                record.makings += (_given_plan(speech.text),)
        elif speech.voice in ("prompt", "command"):
            self._note_prompt(speech, record)

    def _note_prompt(self, speech: Speech, record: Record) -> None:
        first_line, _, rest = speech.text.partition("\n")
        self._plan_to_read = ""
        if not plans.only_says_to_carry_out(first_line):
            return
        if file := plans.file_to_carry_out(first_line):
            self._plan_to_read = file.rpartition("/")[2]
            return
        attached = f"{rest}\n{speech.pasted}".strip()
        if not attached:
            record.makings += (Making("approve"),)
        elif plans.outline_of(attached):
            record.makings += (_given_plan(attached),)

    def _reads_the_plan(self, call: ToolCall) -> bool:
        if call.action == "run":
            words = call.target.split()
            is_read = words[:1] in (["cat"], ["sed"]) and not {"&&", "|", ";"} & set(words)
            return is_read and words[-1].strip("'\"").endswith(self._plan_to_read)
        return call.action == "other" and call.target.endswith(self._plan_to_read)

    def _makings_of(self, call: _Call, outcome: str, output: str) -> Iterator[Making]:
        if call.action == "run":
            if outcome in ("ok", "error") and not output.startswith(_STILL_RUNNING):
                yield from self._of_command(call, outcome, output)
        elif call.tool in _APPROVAL_TOOLS and (
            outcome == "rejected" or output.startswith(_GEMINIS_REJECTION)
        ):
            yield Making("reject")
        elif outcome == "ok":
            yield from self._of_tool_call(call, output)

    def _of_tool_call(self, call: _Call, output: str) -> Iterator[Making]:
        arguments = parsed_object(call.arguments)
        if call.tool in _APPROVAL_TOOLS:
            yield Making("approve", _plan(self._redact.ends(first_text(arguments, "plan")), ref=""))
        elif call.action == "read":
            if self._plan_to_read:  # a later read may be of a part
                self._plan_to_read = ""
                text = self._redact.ends(_LINE_NUMBER.sub("", output))
                yield Making("add", _plan(text, ref=""))
        elif call.action == "edit":
            yield self._plan_file(call.target, _written_text(call.target, arguments))
        elif request := pull_requests.of_tool_call(call.tool, arguments, output):
            yield self._pull_request(request)

    def _of_command(self, call: _Call, outcome: str, output: str) -> Iterator[Making]:
        command = call.target
        for commit in git_commits.commits_of(command, outcome, output, self._redact.ends):
            has_happened = commit.outcome == "ok" or commit.is_likely
            if commit.subject and has_happened and not self._is_experiment(commit, call):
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

    def _is_experiment(self, commit: git_commits.Commit, call: _Call) -> bool:
        """Returns whether it was made to try something out, by a script or in a throwaway repository."""
        if commit.is_by_script:
            return True
        if _TEMPORARY_FOLDER.match(self._root) or not _TEMPORARY_FOLDER.match(commit.folder or call.cwd):
            return False
        return "git init" in call.target or len(commit.subject.split()) < _FEWEST_WORDS_OF_REAL_WORK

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


def _written_text(path: str, arguments: Json) -> str:
    """Returns the file's whole text, or nothing if the call changed only a part of it."""
    for name, text in added_files(first_text(arguments, "patch")).items():
        if path.endswith(name.lstrip("./")):
            return text
    return first_text(arguments, "content", "contents", "file_text")


def _given_plan(redacted: str) -> Making:
    return Making("approve", _plan(redacted, ref=""), title=plans.opening_of(redacted))


def _plan(redacted: str, ref: str) -> Made | None:
    outline = plans.outline_of(redacted)
    return Made("plan", outline.title, outline.headings, ref) if outline else None
