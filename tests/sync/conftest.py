"""Two machines, and the two kinds of target."""

import pytest

from tests.support.machines import Machine
from tests.support.world import git


@pytest.fixture
def laptop(home):
    return Machine(home, "laptop")


@pytest.fixture
def desktop(home):
    return Machine(home, "desktop")


@pytest.fixture
def folder(home):
    return home / "Dropbox"


@pytest.fixture
def bare(home):
    git(home, "init", "--bare", "memory.git")
    return home / "memory.git"


@pytest.fixture(params=["folder", "bare"])
def target(request):
    return request.getfixturevalue(request.param)
