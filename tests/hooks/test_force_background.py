"""The three hooks that rewrite a call to run in the background."""

import pytest

from hooks import force_background_bash, force_background_sleep, force_background_task
from tests.support.events import bash_event, tool_event

SLOW = {"command": "sleep 60; make", "timeout": 120_000, "description": "Build"}
both_bash_hooks = pytest.mark.parametrize("hook", [force_background_bash, force_background_sleep])

WAITS = [
    "sleep 60",
    "sleep 2m && curl localhost",
    "/bin/sleep 30s",
    "sleep infinity",
    "sudo --user bob sleep 600",
    "uv run sleep 600",
    "sleep 6; make; sleep 6",
    "sleep $((5 * 60))",
    "T=90; sleep $T",
    'sleep "${WAIT:-45}"',
    "server & pid=$!; sleep 120; kill $pid",
    "(sleep 300; kill $$) & make",
    "sleep 60 & wait",
    "until curl -sf localhost; do sleep 1; done",
    "while ! test -f done; do sleep 0.2; done",
    "while sleep 5; do date; done",
    'while true; do check && break; sleep "$gap"; done',
    "for i in $(seq 1 30); do check && break; sleep 2; done",
    "for i in {1..20}; do sleep 1; done",
    "for ((i=0; i<60; i++)); do sleep 1; done",
    "for i in 1 2 3; do sleep 5; done",
    "for i in $(seq $tries); do sleep 1; done",
    "timeout 300 bash -c 'until check; do sleep 2; done'",
    "pause() { sleep 3; }; until check; do pause; done",
    "if check; then sleep 30; fi",
    "echo KEEP_FOREGROUND; sleep 60",
]
PAUSES = [
    "sleep 2",
    "sleep 0.5 && curl localhost",
    "server & sleep 3; curl localhost",
    "sleep 10",
    "sleep $unknown",
    "sleep 600 &",
    "nohup sh -c 'while true; do sync; sleep 60; done' &",
    "for i in 1 2 3; do check; sleep 1; done",
    "for i in $(seq 5); do sleep 0.2; done",
    "for ((i=0; i<3; i++)); do sleep 1; done",
    "while read url; do curl $url; sleep 0.1; done < urls",
    "timeout 5 sh -c 'until check; do sleep 1; done'",
    "if check; then sleep 8; else sleep 8; fi",
    "pause() { sleep 60; }",
    "echo 'sleep 60'",
    "grep -rn 'sleep 60' . # sleep 60",
    "cat > wait.sh <<'EOF'\nwhile true; do sleep 60; done\nEOF",
    "docker run -d image sleep infinity",
    "python -c 'import time; time.sleep(1)'",
    "sleep ² ; sleep 1e ; sleep",
]


@pytest.mark.parametrize("command", WAITS)
def test_a_wait_goes_to_the_background(command):
    reply = force_background_sleep.handle(bash_event(command))
    assert reply.updated_input == {"command": command, "run_in_background": True}


@pytest.mark.parametrize("command", PAUSES)
def test_a_pause_stays(command):
    assert force_background_sleep.handle(bash_event(command)) is None


@pytest.mark.parametrize(
    ("timeout", "moved"), [(None, False), (30_000, False), (30_001, True), ("60000", True)]
)
def test_the_timeout_decides(timeout, moved):
    assert bool(force_background_bash.handle(bash_event("make", timeout=timeout))) == moved


def test_the_limits_are_settings(box):
    box.configure("force_background_bash", max_timeout_seconds=120)
    box.configure("force_background_sleep", max_pause_seconds=60)
    assert force_background_bash.handle(tool_event("Bash", SLOW)) is None
    assert force_background_sleep.handle(tool_event("Bash", SLOW)) is None


@both_bash_hooks
def test_the_same_rewrite_with_no_timeout_and_no_permission(hook):
    answer = hook.handle(tool_event("Bash", SLOW)).as_json("PreToolUse")["hookSpecificOutput"]
    assert answer["updatedInput"] == {
        "command": "sleep 60; make",
        "description": "Build",
        "run_in_background": True,
    }
    assert "permissionDecision" not in answer
    assert "# KEEP_FOREGROUND" in answer["additionalContext"]


@both_bash_hooks
@pytest.mark.parametrize(
    ("tool", "change", "fields", "expected"),
    [
        ("Bash", {"run_in_background": True}, {}, None),
        ("Bash", {"run_in_background": False}, {}, "rewrite"),
        ("Bash", {}, {"agent_id": "a1"}, None),
        ("Monitor", {}, {}, None),
        ("Bash", {"command": "sleep 60; make | tail"}, {}, None),
        ("Bash", {"command": "sleep 60; make | tail # TRUNCATE_OK"}, {}, "rewrite"),
        ("Bash", {"command": "sleep 60 # KEEP_FOREGROUND"}, {}, "opt-out"),
    ],
)
def test_what_is_left_alone(hook, tool, change, fields, expected):
    reply = hook.handle(tool_event(tool, SLOW | change, **fields))
    assert (reply and reply.action) == expected


@both_bash_hooks
def test_an_unattended_run_is_left_alone_unless_a_setting_says_otherwise(hook, box, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    assert hook.handle(tool_event("Bash", SLOW)) is None
    box.configure(hook.SETTINGS.section, when_unattended=True)
    assert hook.handle(tool_event("Bash", SLOW)).action == "rewrite"
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
    assert hook.handle(tool_event("Bash", SLOW)) is None


@pytest.mark.parametrize(
    ("tool", "change", "fields", "expected"),
    [
        ("Agent", {"run_in_background": False}, {}, "rewrite"),
        ("Agent", {}, {}, None),
        ("Agent", {"run_in_background": True}, {}, None),
        ("Task", {}, {}, "rewrite"),
        ("Task", {"run_in_background": True}, {}, None),
        ("Agent", {"run_in_background": False}, {"agent_id": "a1"}, None),
        ("Agent", {"run_in_background": False, "description": "Count KEEP_FOREGROUND"}, {}, "opt-out"),
    ],
)
def test_agents(tool, change, fields, expected):
    spawn = {"description": "Count", "prompt": "Count the files."} | change
    reply = force_background_task.handle(tool_event(tool, spawn, **fields))
    assert (reply and reply.action) == expected
    if expected == "rewrite":
        assert reply.updated_input == spawn | {"run_in_background": True}
