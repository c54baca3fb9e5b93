"""The `scan` reducer: a repository's stack, layout and checks. It reads files, and runs none of them."""

from engram_core.errors import WrongState
from engram_core.model.reduction import Reduction
from engram_core.reducers.checkout import Checkout
from engram_core.reducers.scan import listing, summary, survey


def reduce(checkout: Checkout) -> Reduction:
    files = listing.files_of(checkout)
    if not files:
        raise WrongState(f"{checkout.root} has no files to scan, so nothing was saved")
    return summary.of(checkout, files, survey.of(checkout, files))
