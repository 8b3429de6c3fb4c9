"""The three hooks that rewrite a call to run in the background."""

from datetime import UTC, datetime, timedelta

import pytest

from hooks import force_background_bash, force_background_sleep, force_background_task
from tests.support.events import bash_event, tool_event
from tests.support.transcripts import append_records, assistant, call, notification_text, result, user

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
    "sleep 45; curl localhost:3000/jobs/1",
    "git push && sleep 15 && gh run list",
    "pytest > log & until grep -q passed log; do sleep 2; done",
    "tmux capture-pane -p; sleep 30",
    "until curl -sf https://example.com/health; do sleep 1; done",
    "until curl -sf localhost; do sleep 30; done",
    "while true; do curl localhost; sleep 1; done",
    "for i in $(seq 60); do curl localhost; sleep 1; done",
    "until gh pr checks | grep -q ready; do sleep 5; done",
    "make & while kill -0 $!; do sleep 1; done",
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
    "server & sleep 12; curl localhost",
    "(npm run dev > log 2>&1 &); sleep 20; cat log",
    "docker compose up -d && sleep 15 && curl localhost",
    "until curl -sf localhost:3000; do sleep 1; done",
    "while ! nc -z 127.0.0.1 5432; do sleep 0.5; done",
    "for i in 1 2 3; do npm install && break; sleep 5; done",
    "URL=http://localhost:8080; for i in $(seq 60); do curl -s $URL && break; sleep 2; done",
    "timeout 90 sh -c 'until pg_isready; do sleep 1; done'",
    "until grep -q Listening server.log; do sleep 1; done",
    "docker run -dit image && sleep 15 && docker logs app",
    "tmux new-session -d 'npm run dev'; sleep 15; tmux capture-pane -p",
    "bash -c 'npm run dev & sleep 12; cat log'",
    "./start.sh && sleep 30 && npm test",
    "make restart; sleep 30; cat log",
    "sleep 15 && curl -s http://localhost:3000",
    "./server & until [ -f port ]; do sleep 0.5; done",
    "open -a Docker; until docker info; do sleep 2; done",
    "until docker compose exec db pg_isready; do sleep 2; done",
    "while ! nc -z db 5432; do sleep 1; done",
    'for i in {1..60}; do curl -s "$URL/health" && break; sleep 1; done',
    "until grep -q 'Started Application' app.log; do sleep 1; done",
    "until [ -S app.sock ]; do sleep 0.2; done",
    "until (echo > /dev/tcp/db/80); do sleep 1; done",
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


def past_run(number, seconds, command="make 2>&1 | tail -5", days_ago=0, how="foreground"):
    began = datetime.now(UTC) - timedelta(days=days_ago, hours=1)
    start, end = ({"timestamp": (began + timedelta(seconds=s)).isoformat()} for s in (0, seconds))
    asked = assistant(call("Bash", f"toolu_{number}", command=command)) | start
    if how in ("foreground", "failed"):
        return [asked, result(f"toolu_{number}", is_error=how == "failed") | end]
    moved = result(f"toolu_{number}", response={"backgroundTaskId": f"b{number}"}) | start
    return [asked, moved, *([user(notification_text(f"b{number}")) | end] if how == "background" else [])]


@pytest.mark.parametrize(
    ("runs", "stays"),
    [
        ([], False),
        ([{"seconds": 4}], True),
        ([{"seconds": 4, "command": "make all"}], False),
        ([{"seconds": 4, "days_ago": 8}], False),
        ([{"seconds": 4, "how": "failed"}], False),
        ([{"seconds": 4, "how": "background"}], True),
        ([{"seconds": 90, "how": "background"}], False),
        ([{"seconds": 4}, {"seconds": 0, "how": "still running"}], False),
        ([{"seconds": 90}, {"seconds": 4}], False),
        ([{"seconds": 90}, *[{"seconds": 4}] * 3], True),
    ],
)
def test_a_command_that_was_quick_in_an_earlier_session_can_be_left_alone(box, runs, stays):
    append_records(box.tmp / "earlier.jsonl", *(r for n, run in enumerate(runs) for r in past_run(n, **run)))
    event = tool_event(
        "Bash", {"command": "make", "timeout": 120_000}, transcript_path=str(box.tmp / "now.jsonl")
    )
    assert force_background_bash.handle(event).action == "rewrite"
    box.configure("force_background_bash", skip_recently_quick=True)
    assert (force_background_bash.handle(event) is None) == stays


def test_nobody_is_told_to_wait_for_a_server():
    assert "end your turn" in force_background_bash.handle(bash_event("make", timeout=60_000)).text
    assert "end your turn" not in force_background_bash.handle(bash_event("npm run dev", timeout=60_000)).text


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
