"""The data folder: where one store, its settings and its caches live. Hooks import this.

Only an entry point calls `users_folder`. Everything else is given the folder that it works on.
"""

import os

from engram_core import paths


class DataFolder:
    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(os.path.expanduser(path))
        self.is_users_own = os.path.realpath(self.path) == os.path.realpath(_users_path())

    def file(self, *names: str) -> str:
        """Returns the path of a file or folder inside it."""
        return os.path.join(self.path, *names)

    def lock_path(self, name: str) -> str:
        return self.file(paths.RUN, f"{name}.lock")

    def wiki_root(self, wiki_dir: str) -> str:
        """Returns the wiki's folder, given the `wiki_dir` setting.

        Any folder but the user's own keeps its wiki inside itself, so that it never writes to theirs.
        """
        if not self.is_users_own:
            return self.file(paths.WIKI)
        if not wiki_dir:
            return os.path.join(paths.claude_dir(), "patterns")
        # A relative path starts at the home folder, as the worker has no folder of its own.
        return os.path.normpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(wiki_dir)))

    def command(self, expect_launcher: bool = False) -> str:
        """Returns how to spell the engram command in a message: its name, or else the launcher's path.

        `expect_launcher` is for the very first session, whose worker has yet to write the launcher.
        """
        launcher = self.file(paths.LAUNCHER)
        if _is_on_path("engram") or not (expect_launcher or os.path.exists(launcher)):
            return "engram"
        launcher = launcher.replace(os.sep, "/")  # on Windows it is for Git Bash
        return f'"{launcher}"' if " " in launcher else launcher


def users_folder() -> DataFolder:
    """Returns the user's own data folder: `$ENGRAM_HOME`, or else `engram/` in Claude's config folder."""
    return DataFolder(_users_path())


def _users_path() -> str:
    return paths.folder_from("ENGRAM_HOME") or os.path.join(paths.claude_dir(), "engram")


def _is_on_path(program: str) -> bool:
    folders = [folder for folder in os.environ.get("PATH", "").split(os.pathsep) if folder]
    return any(os.access(os.path.join(folder, program), os.X_OK) for folder in folders)
