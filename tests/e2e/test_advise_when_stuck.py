"""Failing tests that exit 0, in the real client."""

import json

import pytest

from tests.support.client import run_client
from tests.support.model import bash
from tests.support.ollama import ScriptedOllama

pytestmark = pytest.mark.client


def test_failures_behind_tail_are_seen_and_ordinary_calls_start_no_hook(box):
    box.install("advise_when_stuck")
    box.write("check.sh", "echo '1 failed, 2 passed in 0.1s'; exit 1")

    def wait_for_advice(request):
        return "done" if "Mend the fixture" in json.dumps(request["messages"]) else bash("sleep 0.3")

    with ScriptedOllama(["Mend the fixture."]) as server:
        runs = [bash("sh check.sh 2>&1 | tail -5"), bash("sleep 0.5")] * 3
        session = run_client(box, runs + [wait_for_advice] * 200, env={"OLLAMA_HOST": server.url})
    assert session.model_saw("has failed 3 times running") and not session.payloads("PostToolUseFailure")
    (request,) = server.chats
    assert "1 failed, 2 passed" in request["messages"][-1]["content"]
    started = [
        m for m in session.stream if m.get("subtype") == "hook_started" and m["hook_event"] == "PostToolUse"
    ]
    assert len(started) - len(session.payloads("PostToolUse")) == 3  # less the recorder's
