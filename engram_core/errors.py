"""The one error that users see."""


class EngramError(Exception):
    """Its message is one line that names the cause and the remedy."""
