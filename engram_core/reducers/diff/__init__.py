"""The `diff` reducer: what changed, and where. It keeps names and counts, and no line of any file."""

from engram_core.errors import Invalid, WrongState
from engram_core.model.reduction import Reduction
from engram_core.reducers.checkout import Checkout
from engram_core.reducers.diff import changes, ranges, summary


def reduce(checkout: Checkout, typed_range: str) -> Reduction:
    """Without a range, it covers all that is not committed."""
    if not checkout.is_in_git:
        raise Invalid(f"{checkout.root} is not in a git repository", "a diff needs one")
    compared = ranges.resolve(checkout, typed_range.strip())
    changed = changes.find(checkout, compared)
    if not changed and compared.is_range:
        raise WrongState(f"{compared.label} has no changes, so nothing was saved")
    if not changed:
        raise WrongState(
            "there are no uncommitted changes, so nothing was saved",
            "for commits, give a range such as main..HEAD",
        )
    return summary.of(checkout, compared, changed)
