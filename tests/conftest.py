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
