import json
import os
import subprocess
import time

import pytest

from cli.status.line import status_line
from cli.status.report import report_lines
from cli.status.tokens import TokenCounter
from cli.status.view import gather_status
from tests.support.events import bash_event, event
from tests.support.transcripts import append_records, assistant, call, record, result, typed
from utils.away.activity import note_activity, set_activity
from utils.away.client_record import process_start_mark
from utils.away.mode import begin_absence, end_absence
from utils.journal import log_error
from utils.protocol import Reply, approve, ask, block, deny, record_decision, settle_reply, wake

JOB = {"id": "b1", "type": "shell", "status": "running", "description": "Run the suite"}


def client_says(box, status, pid=None, **more):
    pid = pid or os.getpid()
    fields = {"pid": pid, "sessionId": "session-1", "cwd": str(box.project), "status": status}
    box.write(
        box.config / "sessions" / f"{pid}.json", fields | {"statusUpdatedAt": int(time.time() * 1000)} | more
    )


def write_transcript(box, *records):
    return append_records(box.config / "projects" / "-project" / "session-1.jsonl", *records)


def states():
    return [(session["state"], session["detail"]) for session in gather_status(TokenCounter())["sessions"]]


def decide(hook, reply, seen=None):
    seen = seen or bash_event("terraform destroy")
    record_decision(hook, seen, settle_reply(hook, seen, reply))


def test_with_no_hook_at_all_claude_codes_record_and_the_transcript_tell_the_state(box):
    write_transcript(box, typed("Go."), assistant(call("Bash", command="make", description="Build")))
    client_says(box, "busy")
    assert states() == [("working", "")]
    client_says(box, "waiting")
    assert states() == [("waiting_for_you", "Bash: make")]
    write_transcript(box, result(response={"backgroundTaskId": "b1"}), assistant("Started."))
    write_transcript(box, record("system", subtype="turn_duration"))
    for status in ("shell", "busy"):
        client_says(box, status)
        assert states() == [("waiting_on_job", "Build")]


def test_without_that_record_the_hooks_tell_it(box):
    note_activity(event("UserPromptSubmit", prompt="Go."))
    assert states() == [("working", "")]
    write_transcript(box, assistant("Done."))
    assert states() == [("waiting_for_you", "")]
    note_activity(event("Stop", background_tasks=[JOB]))
    assert states() == [("waiting_on_job", "Run the suite")]
    set_activity(event("StopFailure"), "retrying", "server_error, retry 2", time.time() + 3630)
    assert states() == [("retrying", "server_error, retry 2")]
    assert status_line() == "project retrying in 1h"
    note_activity(event("SessionEnd"))
    assert states() == []


def test_a_session_whose_process_is_gone_or_replaced_is_dead(box, monkeypatch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        monkeypatch.setenv("CLAUDE_PID", str(client.pid))
        note_activity(event("UserPromptSubmit", prompt="Go."))
    assert states() == [("dead", "")]
    if process_start_mark(os.getpid()):
        client_says(box, "busy", procStart="1")
        assert states() == [("dead", "")]
    client_says(box, "busy", client.pid)
    client_says(box, "idle")  # resumed in a new process
    assert states() == [("waiting_for_you", "")]


@pytest.mark.parametrize(
    "junk", ["", "{", "[1]", '{"pid": "x", "sessionId": 3}', '{"version": 1, "sessions": 1}']
)
def test_damaged_files_are_passed_over(box, junk):
    box.write(box.config / "sessions" / "1.json", junk)
    box.write(box.state / "activity.json", junk)
    assert (states(), status_line()) == ([], "no live session")


def test_tokens_count_each_reply_once_and_include_subagents(box):
    def used(message_id, output):
        line = assistant("x", message_id=message_id)
        line["message"]["usage"] = {
            "input_tokens": 10,
            "cache_read_input_tokens": 100,
            "output_tokens": output,
        }
        return line

    counter, path = TokenCounter(), write_transcript(box, used("m1", 1), b'{"usage" torn\n')
    assert counter.count(path)["total"] == 111
    write_transcript(box, used("m1", 5), used("m2", 5))
    append_records(box.config / "projects/-project/session-1/subagents/agent-a.jsonl", used("m3", 5))
    assert counter.count(path) == {
        "input": 30,
        "output": 15,
        "cache_write": 0,
        "cache_read": 300,
        "total": 345,
    }


def test_the_report_covers_the_absence_and_leaves_out_mere_steering():
    decide("security_guard", deny("Before."))
    time.sleep(0.002)
    begin_absence(None)
    time.sleep(0.002)
    for _ in range(2):
        decide("any_hook", ask("May it?", "doubt"))
    decide("no_poll_background", deny("Wait instead."))
    decide("remote_approval", approve("Yes."))
    decide("iamok_stop_guard", wake("Carry on.", "server_error"), event("StopFailure"))
    decide("verify_before_done", block("1 failed", "check-failed"), event("Stop"))
    decide("verify_before_done", Reply("notice", rule="check-mended"), event("Stop"))
    log_error("backup_conversations", "The disk is full.")
    end_absence()
    report = gather_status(TokenCounter())["report"]
    counts = {name: len(items) for name, items in report.items() if isinstance(items, list)}
    assert counts == {
        "refusals": 2,
        "approvals": 1,
        "resumes": 1,
        "failed_checks": 1,
        "snapshots": 0,
        "errors": 1,
    }
    text = "\n".join(line for line, _ in report_lines(report))
    assert "terraform destroy  [any_hook: doubt]  (2 times)" in text and "mended later" in text


def test_a_single_run_in_away_mode_is_reported_until_the_person_is_back(monkeypatch):
    then = time.time() - 3 * 86400
    with monkeypatch.context() as friday:
        friday.setenv("HOOKRACK_AWAY", "1")
        friday.setattr(time, "time", lambda: then)
        decide("security_guard", ask("May it?"))
    assert gather_status(TokenCounter(), end_absence())["report"]["refusals"]
    assert not gather_status(TokenCounter())["report"]["refusals"]


@pytest.mark.slow
def test_the_commands_as_people_type_them(box):
    client_says(box, "idle", cwd="/work/[red]caf\u00e9\x1b")
    assert "8h, 90m" in box.hookrack("away", "--for", "soon").stderr
    assert "install remote_approval" in box.hookrack("away", "--for", "8h").stdout
    command = json.loads(box.hookrack("status", "--line-setting").stdout)["statusLine"]["command"]
    line = box.run("sh", "-c", command).stdout
    assert line.startswith("away until ") and " · [red]café\\x1b waiting for you " in line
    assert json.loads(box.hookrack("status", "--json").stdout)["away"] is True
    morning = box.hookrack("back").stdout
    assert "Away mode is off." in morning and "[red]café\\x1b" in morning
