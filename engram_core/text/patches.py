"""Reads a patch in the `apply_patch` format. Hooks import this, so it does without `re`."""

_BEFORE_A_FILE = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


def patched_files(patch: str) -> list[str]:
    """Returns the files that the patch names, each once."""
    named = [line.partition(":")[2].strip() for line in patch.split("\n") if line.startswith(_BEFORE_A_FILE)]
    return list(dict.fromkeys(filter(None, named)))
