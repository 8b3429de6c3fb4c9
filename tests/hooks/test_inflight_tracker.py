import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hooks.inflight_tracker import handle
from tests.support.events import event, tool_event
from tests.support.transcripts import append_records, assistant, call, notification_text, result, user
from utils.inflight import inflight_path, live_work

LAUNCHES = [
    ("Bash", {"command": "make", "run_in_background": True}, {"backgroundTaskId": "x"}, "shell"),
    ("Bash", {"command": "make"}, {"backgroundTaskId": "x", "timedOutAfterMs": 1000}, "shell"),
    ("Agent", {"description": "make"}, {"status": "async_launched", "agentId": "x"}, "subagent"),
    ("Task", {"description": "make"}, {"status": "async_launched", "agentId": "x"}, "subagent"),
    ("Agent", {"description": "make"}, {"status": "teammate_spawned", "agentId": "x"}, "teammate"),
    ("Monitor", {"command": "make"}, {"taskId": "x", "timeoutMs": 9000}, "monitor"),
    ("CronCreate", {"prompt": "make"}, {"id": "x", "recurring": True}, "cron"),
    ("Agent", {"description": "make"}, {"status": "completed", "agentId": "x"}, None),
    ("Bash", {"command": "make"}, {"stdout": "backgroundTaskId"}, None),
]


def used(tool, tool_input, response, **fields):
    return tool_event(tool, tool_input, name="PostToolUse", tool_response=response, **fields)


def launch(task_id, output="", command="make", **fields):
    response = {"backgroundTaskId": task_id, "backgroundOutputPath": str(output)}
    return used("Bash", {"command": command}, response, **fields)


def owners(**options):
    return {item["id"]: item["owner"] for item in live_work("session-1", **options)}


@pytest.mark.parametrize(("tool", "tool_input", "response", "kind"), LAUNCHES)
def test_launches_are_known_with_the_tracker_and_without(box, tool, tool_input, response, kind):
    expected = [("x", kind, "main", "make")] if kind else []
    path = append_records(
        box.root / "t.jsonl", assistant(call(tool, **tool_input)), result(response=response)
    )
    from_transcript = live_work("session-1", path)
    assert handle(used(tool, tool_input, response)) is None
    for work in (from_transcript, live_work("session-1")):
        assert [(item["id"], item["kind"], item["owner"], item["description"]) for item in work] == expected


def test_without_the_tracker_an_agents_own_transcript_shows_what_has_ended(box):
    own = box.root / "t" / "subagents" / "agent-a1.jsonl"
    for name in "xyz":
        append_records(own, assistant(call("Bash", name)), result(name, response={"backgroundTaskId": name}))
    stop = [assistant(call("TaskStop", task_id="y")), result(response={"task_id": "y"})]
    append_records(own, user(notification_text("x")), *stop)
    assert owners(transcript_path=str(box.root / "t.jsonl"), agent_id="a1") == {"z": "a1"}


@pytest.mark.parametrize(
    ("news", "ends"),
    [
        *(
            (event("UserPromptSubmit", prompt=notification_text("x", s)), True)
            for s in ("completed", "failed", "killed")
        ),
        (event("UserPromptSubmit", prompt=notification_text("x", "", "<event>line</event>")), False),
        (event("UserPromptSubmit", prompt="Explain " + notification_text("x")), False),
        (used("TaskStop", {"task_id": "x"}, {"task_id": "x"}), True),
        (used("CronDelete", {"id": "x"}, {"id": "x"}), True),
        (event("Stop", background_tasks=[]), True),
        (event("Stop"), False),
        (event("SessionStart", source="resume"), True),
        (event("SessionStart", source="compact"), False),
        (event("SessionStart", source="startup", session_id="another"), False),
        (event("SessionEnd"), True),
    ],
)
def test_what_ends_an_item(news, ends):
    handle(launch("x"))
    handle(news)
    assert owners() == ({} if ends else {"x": "main"})


def test_stop_adds_and_drops_but_keeps_owners(box):
    handle(launch("kept", agent_id="a1"))
    handle(launch("lost"))
    handle(launch("racing", box.write("racing.output"), agent_id="a2"))
    handle(used("Agent", {"description": "Review"}, {"status": "teammate_spawned", "agentId": "reviewer"}))
    tasks = [{"id": name, "type": "shell", "status": "running"} for name in ("kept", "unseen")]
    tasks.append({"id": "t48", "type": "teammate", "status": "running", "description": "Review"})
    for _ in range(2):
        handle(event("Stop", background_tasks=tasks, session_crons=[{"id": "cron", "prompt": "check"}]))
        assert owners() == {"kept": "a1", "unseen": "", "reviewer": "main", "cron": "", "racing": "a2"}
    assert owners(agent_id="a1") == {"kept": "a1"}


def test_a_closed_output_file_ends_an_item(box):
    handle(launch("x", output := box.write("x.output", "working\n")))
    assert owners() == {"x": "main"}
    output.write_text("working\n\n[exited with code 0]\n")
    assert owners() == {}


def test_work_dies_with_its_client(monkeypatch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        monkeypatch.setenv("CLAUDE_PID", str(client.pid))
        handle(launch("x"))
        assert owners() == {"x": "main"}
    assert owners() == {}
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    handle(launch("y"))
    assert owners() == {"y": "main"}


def test_work_moves_to_the_session_that_clear_starts(monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    handle(launch("x", session_id="earlier"))
    handle(event("SessionEnd", reason="clear", session_id="earlier"))
    handle(event("SessionStart", source="clear"))
    assert (owners(), live_work("earlier")) == ({"x": "main"}, [])


def test_each_kind_expires_in_its_own_time(monkeypatch):
    now = time.time()
    handle(launch("shell"))
    handle(used("Monitor", {}, {"taskId": "monitor", "timeoutMs": 9000}))
    handle(used("CronCreate", {}, {"id": "once", "recurring": False, "nextFireAt": int(now + 86_400) * 1000}))
    for seconds, left in [(600, ["shell", "once"]), (3 * 3600, ["once"]), (90_000, [])]:
        monkeypatch.setattr(time, "time", lambda seconds=seconds: now + seconds)
        assert list(owners()) == left


def test_a_secret_in_a_command_is_not_stored():
    token = "ghp_" + "aB3x9Qz7K" * 4
    handle(launch("x", command=f"deploy --token {token}"))
    stored = Path(inflight_path("session-1")).read_text()
    assert "deploy" in stored and token not in stored


@pytest.mark.parametrize(
    "content", ["{torn", '{"version": 1, "work": 7}', '{"version": 1, "work": [7, {"id": "y"}]}']
)
def test_a_damaged_file_is_survived(box, content):
    box.write(inflight_path("session-1"), content)
    handle(launch("x"))
    assert owners() == {"x": "main"}


@pytest.mark.slow
def test_fifty_parallel_writers_lose_nothing(box):
    with ThreadPoolExecutor(50) as pool:
        runs = list(pool.map(lambda n: box.run_hook("inflight_tracker", launch(f"b{n}")), range(50)))
    assert {(run.returncode, run.stdout, run.stderr) for run in runs} == {(0, "", "")}
    stored = json.loads(Path(inflight_path("session-1")).read_bytes())
    assert {item["id"] for item in stored["work"]} == {f"b{n}" for n in range(50)}


@pytest.mark.parametrize(("kind", "expected"), [("shell", {}), ("subagent", {"x": ""})])
def test_a_list_made_before_an_item_ended_brings_back_only_an_agent(kind, expected):
    handle(launch("x"))
    handle(used("TaskStop", {"task_id": "x"}, {"task_id": "x"}))
    handle(event("SubagentStop", agent_id="a1", background_tasks=[{"id": "x", "type": kind}]))
    assert owners() == expected
