import json
import random

import pytest

from hooks import advise_when_stuck
from tests.support.events import tool_event
from tests.support.fake_secrets import fake_tokens
from tests.support.ollama import ScriptedOllama, unused_host
from utils.journal import read_journal

TOKEN = fake_tokens(random.Random(1))["github"]


def failed(command, **fields):
    return tool_event(
        "Bash", {"command": command}, name="PostToolUseFailure", **{"error": "Exit code 1"} | fields
    )


def advised_steps(box, steps):
    """Play commands, where a leading + marks one that works, and give the positions that got advice."""
    transcript, advised = box.write(box.tmp / "transcript.jsonl"), []
    for position, step in enumerate(steps):
        call_id, works = f"toolu_{position}", step.startswith("+")
        if not works and advise_when_stuck.handle(
            failed(step, tool_use_id=call_id, transcript_path=str(transcript))
        ):
            advised.append(position)
        call = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": step.lstrip("+")}}
        result = {"type": "tool_result", "tool_use_id": call_id, "is_error": not works}
        with transcript.open("a") as file:
            for kind, block in (("assistant", call), ("user", result)):
                print(json.dumps({"type": kind, "message": {"id": call_id, "content": [block]}}), file=file)
    return advised


@pytest.fixture
def instant_advisor(monkeypatch):
    monkeypatch.setattr(advise_when_stuck, "complete", lambda *_, **__: ("model", "advice"))


@pytest.mark.parametrize(
    ("steps", "advised"),
    [
        (["make"] * 2, []),
        (["make"] * 7, [2]),
        (["make a", "make  a", " make a\n"], [2]),
        (["make a", "make b", "make c"], []),
        (["make", "+ls", "make", "cat x", "make"], [4]),
        (["make", "make", "+make", "make", "make"], []),
        (["+make", "make", "make", "make"], [3]),
        (["make", "make", "make", "+make", "make", "make", "make"], [2, 6]),
    ],
)
def test_advice_comes_once_in_each_streak(box, instant_advisor, steps, advised):
    assert advised_steps(box, steps) == advised


def test_interruptions_and_other_agents_do_not_add_up(instant_advisor):
    others = [{"is_interrupt": True}, {"agent_id": "a1"}, {"session_id": "other"}]
    assert not any(advise_when_stuck.handle(failed("make", **fields)) for fields in [{}, {}, *others])


def test_the_failure_goes_out_redacted_and_the_advice_comes_back_marked(box, monkeypatch):
    event = failed(f"deploy --with {TOKEN}", error=f"first {TOKEN}\n{'noise ' * 9000}\nlast")
    with ScriptedOllama(["Check the key.\nThen retry."]) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        *_, reply = (advise_when_stuck.handle(event) for _ in range(3))
    prompt = server.chats[0]["messages"][-1]["content"]
    assert "first [REDACTED]" in prompt and prompt.endswith("last") and len(prompt) < 9000
    assert "another model (scripted)" in reply.text and reply.text.endswith("> Check the key.\n> Then retry.")
    stored = "".join(path.read_text() for path in box.state.rglob("*.json"))
    assert TOKEN not in prompt + reply.text + stored


def test_with_ollama_down_it_says_nothing(box):
    box.configure("advise_when_stuck", failures=1)
    done = box.run_hook("advise_when_stuck", failed("make"), env={"OLLAMA_HOST": unused_host()})
    assert (done.returncode, done.stdout, done.stderr, read_journal("errors")) == (0, "", "", [])


def test_a_fault_that_needs_putting_right_is_left_for_doctor(box, monkeypatch):
    box.configure("advise_when_stuck", failures=1)
    with ScriptedOllama(models={}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        assert advise_when_stuck.handle(failed("make")) is None
    assert "no local chat model" in read_journal("errors")[0]["message"]
