"""A memory reaches the model in the real client: once, when relevant, and again after a compaction."""

import json

import pytest

from tests.support.client import run_client
from tests.support.model import bash, reply
from tests.support.postgres import database, postgres_server  # noqa: F401

PNPM = "Install packages with pnpm, never npm."


def times_seen(session):
    return [json.dumps(request["messages"]).count(PNPM) for request in session.lane()]


@pytest.mark.parametrize("store", ["file", "postgres"])
def test_once_in_each_context(box, store, request):
    if store == "postgres":
        box.configure("memory", postgres=request.getfixturevalue("database").url(), deadline_seconds=25)
    box.install("memory")
    assert box.hookrack("memory", "add", PNPM).returncode == 0
    prompts = ["make the button blue", "npm install zod", "npm install react", "/compact", "npm install vite"]
    assert times_seen(run_client(box, ["done"] * 4, prompts)) == [0, 1, 1, 1]


def test_the_first_request_after_an_automatic_compaction_has_it(box):
    box.install("memory_recall")
    box.hookrack("memory", "add", PNPM)
    script = ["done", bash("true"), reply(bash("true"), input_tokens=990_000), "done"]
    session = run_client(box, script, ["npm install zod", "carry on"])
    assert session.payloads("PreCompact")[0]["trigger"] == "auto"
    assert "Scripted summary" in json.dumps(session.lane()[-1]["messages"])
    assert times_seen(session) == [1, 1, 1, 1]
