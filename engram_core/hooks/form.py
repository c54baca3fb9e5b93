"""An MCP server's form opens or closes. Its answer is kept for the digest, as no transcript has it.

It prints nothing, because any output of these hooks could answer the form in the user's place.
"""

from __future__ import annotations

from engram_core.store import event_files, form_answers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.hooks.hook import Hook


def handle(hook: Hook) -> None:
    event = hook.event
    form = event["form"]
    server = form["server"]
    questions = []
    if event["kind"] == "form_closed":
        questions = form_answers.take_questions(hook.folder, event, server)
    if not server or not _will_be_digested(hook):
        return

    from engram_core.redaction import forms
    from engram_core.redaction.redactor import Redactor

    redact = Redactor(_patterns(hook))
    content = form["content"]
    if event["kind"] == "form_opened":
        question = forms.question_of(form["message"], form["schema"], redact)
        form_answers.keep_question(hook.folder, event, server, question)
    elif form["is_accepted"] and isinstance(content, dict):
        line = forms.answer_line(server, forms.one_of(questions), content, redact)
        if line:
            form_answers.add(hook.folder, event, line)


def _will_be_digested(hook: Hook) -> bool:
    """In doubt it is not: unreadable settings or a missing store may hide what keeps it private."""
    if hook.settings.skip_llm or hook.settings.problem or hook.is_off():
        return False
    return hook.db is not None or not event_files.exclusion_markers(hook.folder)


def _patterns(hook: Hook) -> list[str]:
    """A session's own patterns add to the user's."""
    return [*hook.settings.without_variables().redact_patterns, *hook.settings.redact_patterns]
