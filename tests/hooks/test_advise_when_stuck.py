import json
import random

import pytest

from hooks import advise_when_stuck
from tests.support.events import tool_event
from tests.support.fake_secrets import fake_tokens
from tests.support.ollama import ScriptedOllama, unused_host
from utils.journal import read_journal
from utils.stuck.failing_tests import reports_failing_tests

TOKEN = fake_tokens(random.Random(1))["github"]


def failed(command, **fields):
    fields = {"name": "PostToolUseFailure", "error": "Exit code 1", "tool_use_id": ""} | fields
    return tool_event("Bash", {"command": command}, **fields)


def advised_steps(box, steps):
    """Play commands, and give the positions that got advice. A + marks one that works, a 0 failing tests."""
    transcript, advised = box.write(box.tmp / "transcript.jsonl"), []
    for position, step in enumerate(steps):
        call_id, command = f"toolu_{position}", step.lstrip("+0")
        fields = {"tool_use_id": call_id, "transcript_path": str(transcript)}
        output = {"+": "3 passed in 0.1s", "0": "1 failed, 2 passed in 0.1s"}.get(step[0], "")
        if output:
            fields |= {"name": "PostToolUse", "tool_response": {"stdout": output}}
        if advise_when_stuck.handle(failed(command, **fields)):
            advised.append(position)
        call = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": call_id, "is_error": not output, "content": output}
        with transcript.open("a") as file:
            for kind, block in (("assistant", call), ("user", result)):
                print(json.dumps({"type": kind, "message": {"id": call_id, "content": [block]}}), file=file)
    return advised


@pytest.fixture
def instant_advisor(monkeypatch):
    monkeypatch.setattr("utils.advisor_call.complete", lambda *_, **__: ("model", "advice"))


@pytest.mark.parametrize(
    ("steps", "advised"),
    [
        (["make"] * 2, []),
        (["make"] * 7, [2]),
        (["make a", "make  a", " make a\n"], [2]),
        (["make a", "make b", "make c"], []),
        (["make", "+ls", "make", "cat x", "make"], [4]),
        (["make", "make", "+make", "make", "make"], []),
        (["0pytest | tail -5", "pytest", "0pytest 2>&1 | tail -n 30"], [2]),
        (["0pytest | tail", "0pytest | tail", "+pytest | tail", "0pytest | tail"], []),
        (["0tail test.log"] * 3, []),
        (["+make", "make", "make", "make"], [3]),
        (["make", "make", "make", "+make", "make", "make", "make"], [2, 6]),
    ],
)
def test_advice_comes_once_in_each_streak(box, instant_advisor, steps, advised):
    assert advised_steps(box, steps) == advised


@pytest.mark.parametrize(
    "line",
    [
        *("=== 2 failed, 40 passed in 1.20s ===", "FAILED tests/a.py::test_b - assert 1", "1 error in 0.12s"),
        *("FAILED (failures=1)", "--- FAIL: TestSum (0.00s)", "FAIL\texample.com/sum\t0.01s", "FAIL"),
        *("Tests:       1 failed, 3 passed, 4 total", "      Tests  2 failed | 9 passed (11)", " 3 fail"),
        *(
            "  2 failing",
            "test result: FAILED. 3 passed; 1 failed",
            "12 examples, 1 failure",
            "not ok 3 - sums",
        ),
        *(
            "[ERROR] Tests run: 9, Failures: 0, Errors: 2",
            "BUILD FAILED in 3s",
            "[INFO] BUILD FAILURE",
            "# fail 1",
        ),
        *("Failed!  - Failed: 1, Passed: 4", "FAILURES!", "[  FAILED  ] Sum.Adds", "5 tests, 2 failures"),
        *(
            "7 runs, 9 assertions, 1 failures, 0 errors",
            "[test] --- FAIL: TestSum",
            "\x1b[31m1 failed\x1b[0m\r",
        ),
        *("Executed 5 tests, with 1 failure (0 unexpected)", "DONE 12 tests, 1 failure in 0.5s"),
        *("7 runs, 9 assertions, 0 failures, 2 errors", "make: *** [Makefile:3: test] Error 1"),
        *("npm ERR! Test failed.", "  py311: FAIL code 1", "!!! Interrupted: 1 error during collection !!!"),
        *("50% tests passed\nThe following tests FAILED:", "web:test:  FAIL  src/a.test.ts"),
    ],
)
def test_a_runners_failure_line(line):
    assert reports_failing_tests(f"starting\n{line}\n")


@pytest.mark.parametrize(
    "line",
    [
        *("40 passed, 2 xfailed in 1s", " 0 fail", "test result: ok. 3 passed; 0 failed", "# fail 0"),
        *("12 examples, 0 failures", "Tests run: 9, Failures: 0, Errors: 0", "--- PASS: TestFAIL (0.00s)"),
        *("error: connection failed", "✓ retries after 3 failed attempts", "not ok 2 - later # TODO"),
        *('return fmt.Errorf("failed")', "3 failed logins were recorded", "FAILOVER enabled"),
        *("100% tests passed, 0 tests failed out of 2", "Executed 5 tests, with 0 failures (0 unexpected)"),
    ],
)
def test_a_line_of_a_run_that_passed(line):
    assert not reports_failing_tests(f"starting\n{line}\n")


def test_a_call_that_starts_the_hook_twice_counts_once(instant_advisor):
    calls = ["a", "a", "b", "b", "c", "c"]
    advised = [bool(advise_when_stuck.handle(failed("make", tool_use_id=call))) for call in calls]
    assert advised == [False, False, False, False, True, False]


def test_interruptions_and_other_agents_do_not_add_up(instant_advisor):
    others = [{"is_interrupt": True}, {"agent_id": "a1"}, {"session_id": "other"}]
    assert not any(advise_when_stuck.handle(failed("make", **fields)) for fields in [{}, {}, *others])


@pytest.mark.slow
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


@pytest.mark.slow
def test_with_ollama_down_it_says_nothing(box):
    box.configure("advise_when_stuck", failures=1)
    done = box.run_hook("advise_when_stuck", failed("make"), env={"OLLAMA_HOST": unused_host()})
    assert (done.returncode, done.stdout, done.stderr, read_journal("errors")) == (0, "", "", [])


@pytest.mark.slow
def test_a_fault_that_needs_putting_right_is_left_for_doctor(box, monkeypatch):
    box.configure("advise_when_stuck", failures=1)
    with ScriptedOllama(models={}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        assert advise_when_stuck.handle(failed("make")) is None
    assert "no local chat model" in read_journal("errors")[0]["message"]
