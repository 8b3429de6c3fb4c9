import pytest

from tests.support.wine import WindowsBox, Wine


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    started = Wine(tmp_path_factory.mktemp("wine"))
    try:
        started.start()
        yield started
    finally:
        started.stop()


@pytest.fixture
def windows(wine, request):
    """A home of its own on drive C:, with a space and an accent in its name."""
    return WindowsBox(wine, f"Zoë {request.node.name[-20:].strip('_')}")
