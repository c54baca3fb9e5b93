import pytest

from tests.support.isolation import ROOT


@pytest.fixture
def ask(claude, model, shop):
    """Returns the last request of the session itself."""

    def run(prompt, *flags):
        claude("-p", prompt, "--plugin-dir", ROOT, "--permission-mode", "default", *flags, cwd=shop)
        return [request for request in model.requests if not request.is_digest][-1].text

    return run
