"""The demo as a use case. tests/cli covers what the command prints."""

import os

from engram_core.app.core import Core
from engram_core.app.demo import open_demo
from engram_core.data_folder import users_folder


def test_the_demo_leaves_this_process_and_the_users_folder_alone(home):
    variables = dict(os.environ)
    with open_demo(Core.open(users_folder()), live=False) as demo:
        assert list(demo.work_through_session())
        assert demo.end_session()
        assert dict(os.environ) == variables
    assert not os.path.exists(users_folder().path)
