import os
import subprocess
import sys
import time
import uuid

import pytest

from hooks.no_poll_background import handle
from tests.support.events import tool_event
from tests.support.transcripts import (
    append_records,
    assistant,
    call,
    notification_text,
    queued,
    record,
    result,
    typed,
)


class Task:
    """A running task's output file, and an agent that looks at it."""

    def __init__(self, box, session="session-1"):
        self.output = box.write(box.tmp / "my project" / session / "tasks" / "b1.output", "building\n")
        self.transcript = box.root / "session-1.jsonl"
        append_records(self.transcript, typed("Build it."), assistant(call("Bash", command="make")))

    def ask(self, tool, tool_input, **fields):
        fields = {"transcript_path": str(self.transcript), "prompt_id": "p1"} | fields
        self.reply = handle(tool_event(tool, tool_input, **fields))
        return self.reply and self.reply.action

    def read(self, page=None, **fields):
        return self.ask("Read", {"file_path": str(self.output), **(page or {})}, **fields)

    def run(self, command):
        return self.ask("Bash", {"command": command.replace("FILE", f"'{self.output}'")})


@pytest.fixture
def task(box):
    """One that has had its first look."""
    task = Task(box)
    assert task.read() is None
    return task


def test_a_second_read_is_refused_and_an_identical_retry_passes(task):
    assert task.read() == "deny"
    assert "end your turn" in task.reply.text and "repeat this exact call" in task.reply.text
    assert [task.read(), task.read()] == ["opt-out", "deny"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat FILE", "deny"),
        ("sleep 5; tail -n 20 FILE 2>/dev/null", "deny"),
        ("wc -l < FILE", "deny"),
        ("cat FILE | grep -c ok || echo none", "deny"),
        ('f=FILE; tail "$f"', "deny"),
        ("cat FILE # POLL_OK", "opt-out"),
        ("echo FILE", None),
        ("cp FILE saved.log", None),
        ("curl localhost:3000; tail FILE", None),
        ("tail -f FILE", None),
        ("until grep -q ready FILE; do sleep 1; done", None),
        ("cat build.output", None),
    ],
)
def test_a_second_look_through_bash(task, command, expected):
    assert task.run(command) == expected


@pytest.mark.parametrize(
    ("make_record", "expected"),
    [
        (lambda: assistant("Waiting.", stop_reason="end_turn"), None),
        (lambda: record("system", subtype="turn_duration"), None),
        (lambda: queued("How far is it?"), None),
        (lambda: assistant(call("Edit", file_path="app.py")), None),
        (lambda: assistant(call("Bash", command="curl localhost:3000")), None),
        (lambda: assistant(call("Bash", command="echo x > app.py")), None),
        (lambda: assistant(call("Bash", command="grep -rn port src | head")), None),
        (lambda: assistant(call("Bash", command="ps aux | grep make")), "deny"),
        (lambda: queued(notification_text("b1", "failed"), "task-notification"), None),
        (lambda: queued(notification_text("b2"), "task-notification"), "deny"),
        (lambda: assistant("Still going.", call("Bash", command="sleep 5; date")), "deny"),
        (lambda: assistant(call("Edit"), timestamp="2020-01-01T00:00:00.000Z"), "deny"),
    ],
)
def test_what_happened_in_between(task, make_record, expected):
    append_records(task.transcript, make_record())
    assert task.read() == expected


@pytest.mark.parametrize("fields", [{"prompt_id": "p2"}, {"agent_id": "a1"}, {"session_id": "session-2"}])
def test_another_turn_or_reader_gets_a_first_look(task, fields):
    assert [task.read(**fields), task.read(**fields)] == [None, "deny"]


@pytest.mark.parametrize(
    ("ending", "expected"),
    [("\n[exited with code 2]\n", None), ("\n[killed]\n", None), ("[exited with code 0]\nmore\n", "deny")],
)
def test_the_file_tells_of_an_end_that_no_notification_did(task, ending, expected):
    task.output.write_text("building\n" + ending)
    assert task.read() == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        *((command, None) for command in ("cd web && npm run dev", "bun run dev:api 2>&1", "npx vite")),
        *(
            (command, None)
            for command in ("python3 -m http.server", "uv run uvicorn app:app", "node server.js")
        ),
        *((command, None) for command in ("ngrok http 3000", "ssh -N -L 80:db:80 box", "docker compose up")),
        *((command, None) for command in ("kubectl port-forward svc/db 5432", "tail -f log", "jest --watch")),
        *((command, "deny") for command in ("make", "npx vite build", "cd server && go test ./server")),
        *((command, "deny") for command in ("gh pr checks --watch", "docker compose up -d", "npm ci | tail")),
    ],
)
def test_a_task_that_never_ends_may_always_be_read(box, command, expected):
    task = Task(box)
    launch = assistant(call("Bash", "toolu_b", command=command, run_in_background=True))
    append_records(task.transcript, launch, result("toolu_b", response={"backgroundTaskId": "b1"}))
    assert [task.read(), task.read()] == [None, expected]


def test_an_unknown_server_shows_itself_by_its_output(task):
    task.output.write_text("compiled\nListening on :8080\n")
    assert task.read() is None


def test_an_agents_output_ends_with_its_final_reply(task):
    append_records(task.output, assistant(call("Bash", command="ls")))
    assert task.read() == "deny"
    append_records(task.output, assistant("Three files."))
    assert task.run("tail FILE") is None


def test_a_task_that_is_long_silent_or_gone_may_be_read(task):
    os.utime(task.output, (0, time.time() - 3600))
    assert task.read() is None
    task.output.unlink()
    assert task.read() is None


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_task_of_an_earlier_client_may_be_read(task, monkeypatch):
    os.utime(task.output, (0, time.time() - 5))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        monkeypatch.setenv("CLAUDE_PID", str(client.pid))
        assert task.read() is None


def test_a_task_of_another_session_may_be_read(box):
    task = Task(box, str(uuid.uuid4()))
    assert [task.read(), task.read()] == [None, None]


def test_looks_far_apart_are_no_loop(task, monkeypatch):
    later = time.time() + 400
    monkeypatch.setattr(time, "time", lambda: later)
    assert task.read() is None


def test_refusals_run_out(task):
    assert [task.run("cat FILE") for _ in range(5)] == ["deny", "deny", "deny", None, "deny"]


def test_paging_through_a_long_output_passes(task):
    task.output.write_text("line\n" * 10_000)
    assert [task.read({"offset": n}) for n in (2000, 4000, 4000)] == [None, None, "deny"]


def test_a_caller_that_may_never_be_woken_is_given_a_wait_that_works(task, box):
    assert [task.read(agent_id="a1"), task.read(agent_id="a1")] == [None, "deny"]
    assert "end your turn" not in task.reply.text
    wait = task.reply.text.split("`")[1]
    assert task.ask("Bash", {"command": wait}, agent_id="a1") is None
    task.output.write_text("\n[exited with code 0]\n")
    assert box.run("sh", "-c", wait, timeout=30).returncode == 0
