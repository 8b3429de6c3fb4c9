"""Memories in the real client: at the start, with a prompt, at a tool call and after a compaction."""

import json

import pytest

from tests.support.client import run_client
from tests.support.model import bash, reply, tool
from tests.support.postgres import database, postgres_server  # noqa: F401

pytestmark = pytest.mark.client

PNPM = "Install packages with pnpm, never npm."


def times_seen(session):
    return [json.dumps(request["messages"]).count(PNPM) for request in session.lane()]


@pytest.mark.parametrize("store", ["file", "postgres"])
def test_once_in_each_context(box, store, request):
    if store == "postgres":
        box.configure("memory", postgres=request.getfixturevalue("database").url(), deadline_seconds=25)
    box.configure("memory_recall", start_characters=0 if store == "file" else 9000)
    box.install("memory")
    assert box.hookrack("memory", "add", PNPM).returncode == 0
    prompts = ["make the button blue", "npm install zod", "npm install react", "/compact", "npm install vite"]
    assert times_seen(run_client(box, ["done"] * 4, prompts)) == [store != "file", 1, 1, 1]


def test_a_full_store_arrives_whole_and_a_tied_memory_at_its_call(box):
    box.install("memory_recall", "--fast")
    rules = [{"text": f"Never restart the service number{n} at night."} for n in range(400)]
    tied = {"text": "Migrations need a downgrade.", "paths": ["migrations/"]}
    box.hookrack("memory", "import", stdin=json.dumps([*rules, tied]))
    read = tool("Read", file_path=str(box.write("migrations/1.sql", "select 1")))
    session = run_client(box, [bash("true"), read, bash("ls migrations"), "done"])
    requests = [json.dumps(request["messages"]) for request in session.lane()]
    assert requests[0].count("Never restart") > 200 and "More are saved" in requests[0]
    assert [request.count(tied["text"]) for request in requests] == [0, 0, 1, 1]


def test_the_first_request_after_an_automatic_compaction_has_it(box):
    box.install("memory_recall")
    box.hookrack("memory", "add", PNPM)
    script = ["done", bash("true"), reply(bash("true"), input_tokens=990_000), "done"]
    session = run_client(box, script, ["npm install zod", "carry on"])
    assert session.payloads("PreCompact")[0]["trigger"] == "auto"
    assert "Scripted summary" in json.dumps(session.lane()[-1]["messages"])
    assert times_seen(session) == [1, 1, 1, 1]
