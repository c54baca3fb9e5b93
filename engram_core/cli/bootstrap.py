"""What the shell launchers run, on the standard library, before any environment exists."""

import os
import sys

from engram_core import paths
from engram_core.app.core import Core
from engram_core.cli import quick
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.system import processes


def main() -> None:
    mode, *arguments = sys.argv[1:]
    try:
        if mode == "run":
            _run(arguments)
        else:
            _change_install(mode, arguments)
    except (EngramError, OSError) as error:
        sys.exit(f"engram: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: list[str]) -> None:
    if quick.answer(Core.open(users_folder()), arguments):
        return
    from engram_core.setup import environment

    if not environment.ready_python():
        print("engram: setting up its Python environment, once…", file=sys.stderr)
    python = environment.ensure()
    processes.replace_with([*paths.python_command(python, "engram_core.cli.main"), *arguments])


def _change_install(mode: str, arguments: list[str]) -> None:
    from engram_core.agents.claude_code import config
    from engram_core.setup.install import install
    from engram_core.setup.uninstall import uninstall

    usage = "usage: ./install.sh" if mode == "install" else "usage: ./uninstall.sh [--purge]"
    if arguments in (["-h"], ["--help"]):
        print(usage)
        return
    if arguments and (mode, arguments) != ("uninstall", ["--purge"]):
        raise EngramError(f"unknown argument {arguments[0]}; {usage}")
    if mode == "uninstall" and os.path.exists(
        users_folder().file(paths.WIRING)
    ):  # an agent's TOML needs a package
        if os.path.isdir(config.plugin_data_dir()):
            os.environ["CLAUDE_PLUGIN_DATA"] = config.plugin_data_dir()
        _run([mode, *arguments])
    for step in install() if mode == "install" else uninstall(purge=bool(arguments)):
        print(step, flush=True)
