"""Editors put one of Engram's entries into the text of an agent's file, or take it out."""

from engram_core.agents.common.entries import Entry, Member, OwnFile, Section
from engram_core.data_folder import DataFolder
from engram_core.setup.editors.json_file import JsonEditor
from engram_core.setup.editors.protocol import Additions, Editor
from engram_core.setup.editors.text_file import OwnFileEditor, SectionEditor
from engram_core.setup.editors.toml_file import TomlEditor


def editor_for(folder: DataFolder, entry: Entry, additions: Additions | None) -> Editor:
    """Returns the editor for the entry's kind of file.

    Adding writes into `additions`, and removing reads it. Without it, removing also takes out whatever it
    leaves empty.
    """
    if isinstance(entry, OwnFile):
        return OwnFileEditor(entry)
    if isinstance(entry, Section):
        return SectionEditor(entry)
    assert isinstance(entry, Member)
    if entry.path.endswith(".toml"):
        return TomlEditor(folder, entry)
    return JsonEditor(folder, entry, additions)
