"""What the history of a team copy says about whether its owner still shares it.

A copy is *taken back* when its owner has withdrawn it, or its source is no longer active. Only the first of
these, which is done by hand, is called *withdrawn*.
"""

from engram_core.model.memory import Change

# The two actions that only a memory's owner does. Nothing that a teammate does can overrule them.
SHARE = "share"
UNSHARE = "unshare"


def is_taken_back(history: list[Change]) -> bool:
    decisions = _owners_decisions(history)
    return bool(decisions) and _takes_back(decisions[-1])


def is_withdrawn(history: list[Change]) -> bool:
    """Whether it was withdrawn by hand, which a source that then goes and returns does not undo."""
    for decision in reversed(_owners_decisions(history)):
        if decision.action == UNSHARE:
            return True
        if not _takes_back(decision):
            return False
    return False


def with_withdrawn_words(history: list[Change]) -> list[Change]:
    """Returns the changes whose words go no further.

    What a copy said before its owner last took it back stays here, even once it is shared again.
    """
    if is_taken_back(history):
        return history
    shared_again_from = 0
    for position, change in enumerate(history):
        if _takes_back(change):
            shared_again_from = position + 1
    if any(_shares_a_text(change) for change in history[shared_again_from:]):
        return history[:shared_again_from]
    return []  # it has no newer words to go by


def withdrawn_wordings(history: list[Change]) -> set[str]:
    """Returns the texts that the owner has shared and taken back, and not shared again."""
    withdrawn = with_withdrawn_words(history)
    later = history[len(withdrawn) :]
    return _shared_texts(withdrawn) - _shared_texts(later)


def _owners_decisions(history: list[Change]) -> list[Change]:
    return [change for change in history if change.action in (SHARE, UNSHARE) and "state" in change.fields]


def _takes_back(change: Change) -> bool:
    return change.action in (SHARE, UNSHARE) and change.fields.get("state") == "retracted"


def _shares_a_text(change: Change) -> bool:
    return change.action == SHARE and "text" in change.fields


def _shared_texts(changes: list[Change]) -> set[str]:
    return {change.fields["text"] for change in changes if _shares_a_text(change) and change.fields["text"]}
