"""Reads a patch in the `apply_patch` format. Hooks import this, so it does without `re`."""

_BEFORE_A_FILE = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


def patched_files(patch: str) -> list[str]:
    """Returns the files that the patch names, each once."""
    named = [line.partition(":")[2].strip() for line in patch.split("\n") if line.startswith(_BEFORE_A_FILE)]
    return list(dict.fromkeys(filter(None, named)))


def added_files(patch: str) -> dict[str, str]:
    """Returns the text of each file that the patch adds, by the name that it gives."""
    texts = {}
    for section in patch.split("\n*** Add File:")[1:]:
        name, *lines = section.partition("\n*** ")[0].split("\n")
        texts[name.strip()] = "\n".join(line[1:] for line in lines)
    return texts
