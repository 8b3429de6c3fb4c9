"""Finding the real programs that tests run. In CI a missing one fails; elsewhere its tests skip."""

import importlib.util
import os
import shutil
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Downloads that are worth keeping between runs.
CACHE = ROOT / ".cache"


def missing(reason):
    if os.environ.get("REQUIRE_REAL_PARTS"):
        pytest.fail(f"a real part is missing: {reason}")
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or missing(f"{name} is not on PATH")


def client_path():
    spec = importlib.util.find_spec("claude_agent_sdk")
    path = spec and Path(spec.origin).parent / "_bundled" / "claude"
    return (
        str(path) if path and path.exists() else missing("claude-agent-sdk with its client is not installed")
    )


def wait_for(condition, timeout=60.0):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {timeout} s")
        time.sleep(0.05)
    return value
