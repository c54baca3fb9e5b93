"""The settings can be repaired with `engram config`, and a file that does not parse is never overwritten."""

import json

import pytest

from engram_core.app import config
from engram_core.app.core import Core
from engram_core.data_folder import DataFolder
from engram_core.errors import Unavailable


def core_with(tmp_path, settings_text):
    (tmp_path / "settings.json").write_text(settings_text)
    return Core.open(DataFolder(str(tmp_path)))


def test_a_wrong_value_can_be_corrected_and_an_unknown_key_removed(tmp_path):
    core = core_with(tmp_path, '{"digest_every": "often", "colour": "red"}')
    with pytest.raises(Unavailable, match="digest_every"):
        config.every(core)

    config.unset(core, "colour")
    config.set_value(core, "digest-every", "10")

    assert config.get(core, "digest_every").value == 10
    assert json.loads((tmp_path / "settings.json").read_text()) == {"digest_every": 10}


def test_a_file_that_does_not_parse_is_left_as_it_is(tmp_path):
    core = core_with(tmp_path, '{"hints": false,}')
    with pytest.raises(Unavailable, match="correct or delete it"):
        config.set_value(core, "hints", "true")
    with pytest.raises(Unavailable, match="correct or delete it"):
        config.unset(core, "hints")
    assert (tmp_path / "settings.json").read_text() == '{"hints": false,}'
