"""Lists the folders in which a tool call can bring up a cue. Elsewhere `scripts/cued.sh` starts no Python."""

import os

from engram_core import paths
from engram_core.app.core import Core
from engram_core.store import parts, projects, triggers
from engram_core.store.database import transaction

_EVERY_FOLDER = "/"


def publish_cued_folders(core: Core) -> None:
    path = core.folder.file(paths.CUED_FOLDERS)
    with transaction(core.db):  # so that a slower writer cannot put back an older list
        cued_projects = triggers.projects_with_tool_cues(core.db, core.unchecked_settings.model_cues)
        folders = [_EVERY_FOLDER] if "" in cued_projects else projects.checkouts(core.db, cued_projects)
        folders += parts.folders_at_work_in(core.db, folders)
        text = "\n".join(os.path.join(folder, "") for folder in folders)
        if not text:
            paths.remove(path)
        elif text != paths.read_text(path):
            paths.write_whole(path, text + "\n")
