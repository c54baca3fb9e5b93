"""What `engram --help` and `engram help` list."""

import re

from engram_core.cli import root
from tests.support.isolation import ROOT


def listed_in(text):
    return re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)


def test_help_leads_with_a_dozen_commands_and_says_how_to_see_the_rest(world):
    front_page = world.engram("--help")
    assert len(listed_in(front_page)) == 12
    assert "`engram help` lists all" in front_page
    assert sorted(listed_in(world.engram("help"))) == root.COMMANDS
    assert world.engram("help", "pin") == world.engram("pin", "--help")


def test_each_command_is_in_the_file_of_its_name():
    files = [path.stem for path in (ROOT / "engram_core/cli/commands").glob("[a-z]*.py")]
    assert sorted(files) == root.COMMANDS
    assert [root.load_command(name).name for name in root.COMMANDS] == root.COMMANDS
