"""The background hooks in the real client."""

import json
import os
import signal
import time

from tests.support.client import Terminal, run_client
from tests.support.jobs import after, finish, finished_jobs, job_command, output_file, release
from tests.support.model import bash, tool
from tests.support.parts import wait_for
from utils.inflight import inflight_path, live_work
from utils.journal import read_journal
from utils.state import read_state


def decisions():
    return [(entry["hook"], entry["action"]) for entry in read_journal("decisions")]


def went_to_background(session):
    posts = [post for post in session.payloads("PostToolUse") if post["tool_name"] == "Bash"]
    return ["backgroundTaskId" in post["tool_response"] for post in posts]


def test_a_truncating_pipe_is_refused_only_in_the_background(box):
    box.install("no_tail_head_pipes")
    script = [
        bash("touch by-tail | tail -1", run_in_background=True),
        bash("touch by-head | head", run_in_background=True),
        bash("touch by-foreground | tail -1"),
        "Done.",
    ]
    session = run_client(box, script)
    assert [path.name for path in box.project.glob("by-*")] == ["by-foreground"]
    assert session.model_saw("read the part of the output file")


def test_a_harmless_call_starts_no_hook_that_has_an_if(box):
    box.install("no_tail_head_pipes", "force_background_sleep", "no_poll_background")
    session = run_client(
        box, [bash("git status"), tool("Read", file_path=str(box.write("a.txt", "a"))), "Done."]
    )
    runs = [run for run in session.hook_runs if run["hook_event"] == "PreToolUse"]
    assert len(runs) == len(session.payloads("PreToolUse")) == 2  # the recorder alone


def test_a_long_timeout_goes_to_the_background_and_is_no_kill_deadline(box):
    box.install("force_background_bash")
    box.configure("force_background_bash", max_timeout_seconds=0.1, when_unattended=True)
    outlive_the_timeout = after(lambda: time.sleep(1), "Waiting.")
    script = [bash(job_command(box, "build"), timeout=300), outlive_the_timeout, "Built."]
    on_stop = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch build.go"}]}]}}
    session = run_client(box, script, results=2, settings=on_stop)
    assert "timedOutAfterMs" not in session.payloads("PostToolUse")[0]["tool_response"]
    assert session.model_saw("started in the background because")
    assert session.model_saw("<status>completed</status>")
    assert finished_jobs(box) == ["build"]


def test_a_command_that_was_quick_in_the_last_session_stays_in_the_foreground(box):
    box.install("force_background_bash")
    box.configure("force_background_bash", skip_recently_quick=True, when_unattended=True)
    run_client(box, [bash("echo quick"), "Done."])
    script = [bash("echo quick", timeout=60_000), bash("echo unknown", timeout=60_000), "Done."]
    assert went_to_background(run_client(box, script)) == [False, True]


def test_a_rewrite_skips_no_permission_and_print_mode_is_left_alone(box):
    box.install("force_background_bash")
    assert went_to_background(run_client(box, [bash("true", timeout=60_000), "Done."])) == [False]
    box.configure("force_background_bash", when_unattended=True)
    session = run_client(box, [bash("touch marker", timeout=60_000), "Done."], allow=())
    assert decisions() == [("force_background_bash", "rewrite")]
    assert session.tool_results[0]["is_error"] and not (box.project / "marker").exists()


def test_in_the_terminal_a_polling_loop_moves_and_wakes_the_agent(box):
    box.install("force_background_sleep")
    loop = "until test -e go; do sleep 0.2; done"
    script = [
        bash("sleep 0.2"),
        tool("ToolSearch", query="select:Monitor"),
        tool("Monitor", command=loop, description="Watch", timeout_ms=100_000),
        bash(f"timeout 100 sh -c '{loop}'"),
        "Waiting.",
    ]
    with Terminal(box, script, allow=("Bash", "Monitor")) as terminal:
        terminal.type("Wait for the file.")
        assert {task["type"] for task in terminal.wait("Stop")["background_tasks"]} == {"shell", "monitor"}
        box.write("go")
        wait_for(lambda: terminal.session.model_saw("completed (exit code 0)"))
        assert went_to_background(terminal.session) == [False, True]
    assert decisions() == [("force_background_sleep", "rewrite")]


def test_an_agent_goes_to_the_background_unless_tagged_or_there_already(box):
    box.install("force_background_task")
    spawns = [
        tool("Agent", description="Count", prompt="SUBAGENT", run_in_background=False),
        tool("Agent", description="Count", prompt="SUBAGENT"),
        tool("Agent", description="Count KEEP_FOREGROUND", prompt="SUBAGENT", run_in_background=False),
    ]
    session = run_client(box, {"main": [*spawns, "Done."], "SUBAGENT": []})
    statuses = [post["tool_response"]["status"] for post in session.payloads("PostToolUse")]
    assert statuses == ["async_launched", "async_launched", "completed"]
    assert [action for _, action in decisions()] == ["rewrite", "opt-out"]


def test_polling_is_refused_until_the_turn_or_the_task_ends(box):
    box.install("no_poll_background")

    def read(request):
        return tool("Read", file_path=output_file(request))

    def tail(request):
        return bash(f"sleep 0.2; tail {output_file(request)}")

    script = [
        bash(job_command(box, "build"), run_in_background=True),
        *(read, read, tail, "Waiting."),
        *(tail, tail, bash("touch other-work"), after(lambda: time.sleep(0.5), tail)),
        *(after(lambda: finish(box, "build"), bash("sleep 1")), read, tail, "Built."),
    ]
    session = run_client(box, script, ["Build it.", "How far is it?"], allow=("Bash", "Read"))
    refused = [index for index, result in enumerate(session.tool_results) if result.get("is_error")]
    assert refused == [2, 3, 5]
    assert session.model_saw("is still running, and you have only just read its output")


def test_the_tracker_follows_every_kind_of_work_from_start_to_end(box):
    box.install("inflight_tracker")
    snapshots = []

    def tracked():
        return live_work(next((box.state / "sessions").iterdir()).name)

    def snapshot():
        wait_for(lambda: any(item["description"] == "inner" for item in tracked()))
        snapshots.append({item["description"]: item for item in tracked()})

    def end(tool_name, key, name):
        return lambda request: tool(tool_name, **{key: snapshots[0][name]["id"]})

    def release_all():
        snapshots.append({item["description"] for item in tracked()})
        for name in ("build", "slow", "watch", "inner"):
            release(box, name)

    def job(name, **more):
        return bash(job_command(box, name), description=name, **more)

    main = [
        tool("ToolSearch", query="select:Monitor,CronCreate,CronDelete,TaskStop"),
        job("build", run_in_background=True),
        job("doomed", run_in_background=True),
        job("slow", timeout=300),
        tool("Monitor", command=job_command(box, "watch"), description="watch", timeout_ms=100_000),
        tool("CronCreate", cron="7 3 1 6 *", prompt="cron"),
        tool("Agent", description="agent", prompt="SUBAGENT"),
        after(snapshot, end("TaskStop", "task_id", "doomed")),
        end("CronDelete", "id", "cron"),
        after(release_all, "Waiting."),
    ]
    script = {"main": main, "SUBAGENT": [job("inner", run_in_background=True), "Waiting.", "Done."]}
    with Terminal(box, script, allow=("Bash", "Monitor", "CronCreate", "CronDelete")) as terminal:
        terminal.type("Start everything.")
        path = box.state / "sessions" / terminal.wait("Stop", timeout=120)["session_id"] / "inflight.json"
        wait_for(lambda: json.loads(path.read_bytes())["work"] == [])
    started, left = snapshots
    assert {name: (item["kind"], item["owner"]) for name, item in started.items()} == {
        **dict.fromkeys(("build", "doomed", "slow"), ("shell", "main")),
        "watch": ("monitor", "main"),
        "cron": ("cron", "main"),
        "agent": ("subagent", "main"),
        "inner": ("shell", started["agent"]["id"]),
    }
    assert left == set(started) - {"doomed", "cron"}
    assert read_journal("errors") == []


def test_a_job_is_still_tracked_after_clear_and_not_after_its_client_is_killed(box):
    box.install("inflight_tracker")
    with Terminal(box, [bash(job_command(box, "build"), run_in_background=True), "Waiting."]) as terminal:
        terminal.type("Build it.")
        before = terminal.wait("Stop")["session_id"]
        terminal.type("/clear")
        current = terminal.wait("SessionStart", 2)["session_id"]
        assert [item["owner"] for item in wait_for(lambda: live_work(current))] == ["main"]
        wait_for(lambda: live_work(before) == [])
        client_pid = read_state(inflight_path(current))["client_pid"]
        assert client_pid == int(terminal.tmux("display-message", "-p", "#{pane_pid}"))
        os.kill(client_pid, signal.SIGKILL)
        wait_for(lambda: live_work(current) == [])
    release(box, "build")
