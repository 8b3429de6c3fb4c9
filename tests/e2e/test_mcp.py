"""`hookrack mcp`, registered by its own command and called by the real client."""

import json
import os

import pytest

from tests.support.client import client_env, run_client
from tests.support.model import ScriptedModel, tool
from tests.support.parts import client_path
from tests.support.postgres import database, postgres_server  # noqa: F401
from utils.memory.store import MemoryStore

pytestmark = pytest.mark.client


def mcp(box, action):
    (box.tmp / "claude").unlink(missing_ok=True)
    (box.tmp / "claude").symlink_to(client_path())
    with ScriptedModel([]) as model:
        env = client_env(box, model.url, PATH=f"{box.tmp}{os.pathsep}{box.env()['PATH']}")
        done = box.hookrack(
            "mcp", action, env={key: env[key] for key in env.keys() - {"HTTPS_PROXY", "NO_PROXY"}}
        )
    assert done.returncode == 0, done.stderr
    return json.loads((box.config / ".claude.json").read_bytes()).get("mcpServers", {})


@pytest.mark.parametrize("store", ["file", pytest.param("postgres", marks=pytest.mark.service)])
def test_the_model_adds_searches_lists_and_forgets(box, store, request):
    if store == "postgres":
        box.configure("memory", postgres=request.getfixturevalue("database").url())
    old, _ = MemoryStore().add("Prices are in cents.")
    assert list(mcp(box, "install")) == ["hookrack"]
    calls = [
        ("add", {"text": "Use pnpm.", "triggers": ["lodash"]}),
        ("add", {"text": "Push with ghp_" + "a1B2" * 9}),
        ("search", {"query": "which lodash version?"}),
        ("search", {"query": "zebra"}),
        ("forget", {"id": old.id}),
        ("list", {}),
    ]
    script = [*(tool(f"mcp__hookrack__{name}", **arguments) for name, arguments in calls), "done"]
    session = run_client(box, script, allow=("mcp__hookrack",), env={"UV_OFFLINE": "1"})
    _, refused, found, unsure, _, listed = (json.dumps(result["content"]) for result in session.tool_results)
    assert "holds a secret" in refused
    assert "Use pnpm." in found and "cents" not in found and "lodash" not in found
    assert "No memory matches" in unsure and "cents" in unsure
    assert "Use pnpm." in listed and "cents" not in listed
    assert [(memory.text, memory.source) for memory in MemoryStore().memories()] == [("Use pnpm.", "mcp")]
    assert mcp(box, "uninstall") == {}
