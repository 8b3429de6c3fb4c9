"""Every test gets a scratch home, and none of the developer's own Claude Code settings."""

import os

import pytest

from tests.support.sandbox import Sandbox


@pytest.fixture(autouse=True)
def box(tmp_path_factory, monkeypatch):
    """The sandbox, which is also this process's HOME, config folder, project and working directory."""
    sandbox = Sandbox(tmp_path_factory.mktemp("box"))
    personal = ("CLAUDE", "ANTHROPIC", "OLLAMA", "HOOKRACK", "GIT_", "XDG_", "PG", "HF_TOKEN", "I_LOVE_")
    for name in [name for name in os.environ if name.startswith(personal)]:
        monkeypatch.delenv(name)
    for name, value in sandbox.env().items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(sandbox.project)
    return sandbox


SERVICE_FIXTURES = {"real_ollama", "postgres_server", "windows"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that needs a real part is marked so by its folder or its fixtures, and cannot forget to be."""
    for item in items:
        if SERVICE_FIXTURES.intersection(item.fixturenames):
            item.add_marker("service")
        elif item.path.parent.name == "e2e" and not any(map(item.get_closest_marker, ("service", "slow"))):
            item.add_marker("client")
