"""What the history of a team's copy says about whether its owner still shares it."""

from engram_core.model.memory import Change

SHARE, UNSHARE = _OWNERS = "share", "unshare"  # only a memory's owner does these


def _owners_last_word(history: list[Change]) -> Change | None:
    """Nothing that a teammate does can overrule it."""
    return next((c for c in reversed(history) if c.action in _OWNERS and "state" in c.fields), None)


def is_taken_back(history: list[Change]) -> bool:
    """Withdrawn, or gone with its source."""
    last = _owners_last_word(history)
    return last is not None and last.fields["state"] == "retracted"


def is_withdrawn(history: list[Change]) -> bool:
    """By hand, which a source that then goes and returns does not undo."""
    last = _owners_last_word([c for c in history if c.action == UNSHARE or not is_taken_back([c])])
    return last is not None and last.action == UNSHARE


def with_withdrawn_words(history: list[Change]) -> list[Change]:
    """What a copy said before its owner last took it back goes no further, even once it is shared again."""
    if is_taken_back(history):
        return history
    since = max((at + 1 for at, change in enumerate(history) if is_taken_back([change])), default=0)
    is_worded_anew = any(change.action == SHARE and "text" in change.fields for change in history[since:])
    return history[:since] if is_worded_anew else []


def withdrawn_wordings(history: list[Change]) -> set[str]:
    """The owner's own, less any that were shared again."""
    since = len(with_withdrawn_words(history))
    before, after = (
        {c.fields["text"] for c in part if c.action == SHARE and c.fields.get("text")}
        for part in (history[:since], history[since:])
    )
    return before - after
