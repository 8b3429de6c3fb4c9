import json
import sys

import pytest

from tests.support.events import bash_event
from tests.support.parts import ROOT
from utils.journal import read_journal

EVENT = json.dumps(bash_event("ls é").payload)


def run(box, answer, stdin=EVENT, silent=False, env=None):
    source = f"from utils.protocol import *\nrun_hook(lambda event: {answer}, silent={silent})"
    script = box.write("demo.py", source)
    return box.run(sys.executable, script, stdin=stdin, env={"PYTHONPATH": str(ROOT), **(env or {})})


def specific(**fields):
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("deny('no')", specific(permissionDecision="deny", permissionDecisionReason="no")),
        ("rewrite({'command': 'a'})", specific(updatedInput={"command": "a"})),
        ("add_context('a', 'b')", specific(additionalContext="a") | {"systemMessage": "b"}),
        ("block('go on')", {"decision": "block", "reason": "go on"}),
        ("opted_out('rule')", None),
    ],
)
def test_answers(box, answer, expected):
    done = run(box, answer)
    assert (done.returncode, json.loads(done.stdout or "null")) == (0, expected)


def test_waking_exits_2_or_with_the_status_that_the_entry_asks_for(box):
    done = run(box, "wake('é')")
    assert (done.returncode, done.stderr) == (2, "é")
    assert run(box, "wake('é')", env={"HOOKRACK_WAKE_STATUS": "77"}).returncode == 77


def test_a_guard_fails_loud_and_a_silent_hook_only_logs(box):
    loud, silent = run(box, "None", stdin="[]"), run(box, "1 / 0", silent=True)
    assert loud.returncode == 1 and "Traceback" in loud.stderr
    assert (silent.returncode, silent.stdout, silent.stderr) == (0, "", "")
    assert [entry["message"].partition(":")[0] for entry in read_journal("errors")] == [
        "TypeError",
        "ZeroDivisionError",
    ]


def test_only_a_decision_is_logged(box):
    run(box, "None")
    assert not box.state.exists()
    run(box, "deny('no', 'rule')")
    [entry] = read_journal("decisions")
    assert (entry["hook"], entry["action"], entry["rule"], entry["subject"]) == (
        "demo",
        "deny",
        "rule",
        "ls é",
    )
