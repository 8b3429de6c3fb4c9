import json
import os
import socket
import sys
import threading
import time

import pytest

from cli.catalog import load_hook
from cli.doctor.checking import find_problems
from tests.support.events import event
from tests.support.ntfy import Ntfy, fresh_topic
from tests.support.parts import ROOT, wait_for
from tests.support.transcripts import append_records, assistant, call, notification_text, typed
from utils.away import delivery, dispatch
from utils.away.activity import set_activity
from utils.clients.translate import ADAPTERS, neutral_payload
from utils.journal import log_error, read_journal
from utils.protocol import CLIENT_VARIABLE, Event
from utils.state import StateEdit, session_state_path

hook = load_hook("notify")
DIALOG = {"notification_type": "permission_prompt", "message": "Claude needs your permission"}
IDLE = {"notification_type": "idle_prompt", "message": "Claude is waiting for your input"}
JOB = {"id": "b1", "type": "shell", "status": "running", "description": "Run the suite"}


@pytest.fixture(scope="module")
def ntfy(tmp_path_factory):
    with Ntfy(tmp_path_factory.mktemp("ntfy")) as server:
        yield server


@pytest.fixture
def sent(box, monkeypatch):
    """The body of each message, delivered in this process."""
    bodies = []
    for module in (hook, dispatch):
        monkeypatch.setattr(
            module, "dispatch_message", lambda _, message, **how: delivery.deliver_message(message)
        )
    monkeypatch.setattr(
        delivery, "send_notification", lambda settings, title, body, **how: bodies.append(body)
    )
    monkeypatch.setattr(delivery, "_RETRY_HOOK_START_SECONDS", 0)
    return bodies


@pytest.fixture
def later(monkeypatch):
    def advance(seconds):
        now = time.time() + seconds
        monkeypatch.setattr(time, "time", lambda: now)

    return advance


def happen(name, **fields):
    assert hook.handle(event(name, **fields)) is None


def test_only_a_long_turn_is_reported_and_only_once(sent, later):
    happen("UserPromptSubmit", prompt="Quick one.")
    happen("Stop", last_assistant_message="Done.")
    happen("UserPromptSubmit", prompt="Long one.")
    later(720)
    happen("Stop", agent_id="a1")
    happen("Stop", last_assistant_message="All 40 pass.")
    happen("Notification", **IDLE)
    assert sent == ["Finished after 12m\nAll 40 pass."]


def test_a_turn_that_waits_on_a_job_is_finished_only_after_it(sent, later):
    happen("UserPromptSubmit", prompt="Go.")
    later(600)
    happen("Stop", background_tasks=[JOB])
    later(600)
    happen("UserPromptSubmit", prompt=notification_text("b1"))
    happen("Stop", background_tasks=[])
    later(600)
    happen("UserPromptSubmit", prompt=notification_text("cron"))
    happen("Stop")
    assert sent == ["Finished after 20m"]


def test_a_dev_server_does_not_keep_a_turn_from_finishing(sent, later):
    happen("UserPromptSubmit", prompt="Go.")
    later(600)
    happen("Stop", last_assistant_message="It is up.", background_tasks=[JOB | {"command": "npm run dev"}])
    happen("Notification", **IDLE)
    assert sent == ["Finished after 10m\nIt is up."]


def test_without_a_prompt_on_record_the_transcript_dates_the_turn(box, sent):
    path = append_records(box.root / "t.jsonl", typed("Go.") | {"timestamp": "2020-01-01T00:00:00Z"})
    happen("Stop")
    happen("Stop", transcript_path=path)
    assert len(sent) == 1


@pytest.mark.slow
def test_a_stop_that_another_hook_overrules_is_not_a_finish(box, sent, monkeypatch):
    box.configure("notify", long_turn_seconds=0)
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    record = box.write(
        box.config / "sessions" / f"{os.getpid()}.json", {"pid": os.getpid(), "status": "busy"}
    )
    happen("UserPromptSubmit", prompt="Go.")
    stops = [
        threading.Thread(target=happen, args=["Stop"], kwargs={"last_assistant_message": words})
        for words in ("Too early.", "Mended.")
    ]
    stops[0].start()
    wait_for(lambda: os.path.exists(session_state_path("session-1", "notify.json")))
    stops[1].start()
    stops[0].join()
    box.write(record, {"pid": os.getpid(), "status": "idle"})
    stops[1].join()
    assert [body.splitlines()[1] for body in sent] == ["Mended."]


def test_a_dialog_names_its_command_redacted_and_repeats_are_folded(box, sent, later):
    path = append_records(box.root / "t.jsonl", assistant(call("Bash", command=f"login ghp_{'aB3d' * 9}")))
    for _ in range(3):
        happen("Notification", transcript_path=path, **DIALOG)
    happen("Notification", session_id="another", **DIALOG)
    happen("Notification", notification_type="auth_success")
    later(601)
    happen("Notification", transcript_path=path, **DIALOG)
    assert [body.splitlines()[1] for body in sent[:2]] == ["Bash: login [REDACTED]", DIALOG["message"]]
    assert len(sent) == 3 and "3 times" in sent[2]


def test_content_can_be_left_out_and_reasons_chosen_but_not_by_a_project(box, sent):
    box.configure("notify", include_content=False, reasons=["waiting"])
    box.configure("notify", project=True, include_content=True, reasons=["idle"])
    happen("Notification", **IDLE)
    happen("Notification", **DIALOG)
    assert sent == ["Waiting for your permission or answer"]


def test_a_typo_in_the_settings_sends_nothing(box, sent):
    box.configure("notify", sever="http://127.0.0.1:1")
    happen("Notification", **DIALOG)
    assert not sent and "sever" in read_journal("errors")[0]["message"]


def test_it_is_silent_about_what_other_hooks_have_in_hand(sent):
    set_activity(event("StopFailure"), "retrying", "server_error, retry 1")
    happen("Notification", **IDLE)
    with StateEdit(session_state_path("session-1", "remote_approval.json")) as state:
        state["until"] = time.time() + 60
    happen("Notification", **DIALOG)
    assert not sent


def test_an_api_error_is_reported_unless_it_is_being_retried(box, sent):
    retried = box.write(session_state_path("retried", "iamok_stop_guard.json"), {"version": 1})
    os.utime(retried, (time.time() + 60,) * 2)
    happen("StopFailure", session_id="retried", error="server_error")
    happen("StopFailure", error="billing_error")
    assert sent == ["Stopped by an API error\nbilling_error"]


def test_logged_failures_are_reported_only_while_the_hook_is_installed(box, sent, monkeypatch):
    monkeypatch.setenv("CLAUDE_NOTIFS_TOPIC", "set-for-something-else")
    log_error("sync_config", "Before.")
    entry = {"type": "command", "command": "run # hookrack --fast: stop_guard notify"}
    box.write(box.config / "settings.json", {"hooks": {"Stop": [{"hooks": [entry]}]}})
    happen("UserPromptSubmit", prompt="Go.")
    for attempt in range(3):
        log_error("backup_conversations", f"Attempt {attempt} failed.", "Look.")
    log_error("memory_recall", "Not for the phone.")
    log_error("iamok_stop_guard", "Gave up.", "Resume.")
    log_error("pg backup", "Rows fell.")
    box.write(box.config / "settings.json", {})
    log_error("sync_config", "After.")
    assert sent == [
        "The backup failed\nAttempt 0 failed.",
        "Gave up after an API error\nGave up.",
        "A warning from pg backup\nRows fell.",
    ]


@pytest.mark.service
def test_the_real_server_gets_messages_from_a_session_a_timer_and_the_test_command(box, ntfy):
    topic = fresh_topic()
    session = {"CLAUDE_NOTIFS_TOPIC": topic, "HOOKRACK_NTFY_SERVER": ntfy.url}
    done = box.run_hook(
        "notify", event("Notification", **DIALOG | {"message": "Café 語 " * 999}), env=session
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    message = ntfy.wait(topic)
    assert message["title"] == f"{socket.gethostname().partition('.')[0]} · project"
    assert "Café 語" in message["message"] and len(message["message"]) < 300
    # A timer has no topic in its environment, and must have sent its message by the time it exits.
    box.configure("notify", server=ntfy.url)
    box.configure("pg_backup", database="memory")  # of which there is no dump
    assert box.hookrack("pg", "check").returncode == 1
    assert ntfy.messages(topic)[1]["message"].startswith("A database backup or check failed\n")
    assert ntfy.url in box.hookrack("notify", "--test").stdout
    assert "test message" in ntfy.messages(topic)[2]["message"]
    box.configure("backup_conversations", to=str(box.write("a-file") / "backups"))
    box.write(box.config / "projects" / "p" / "s.jsonl", "{}\n")
    box.hookrack("backup", "--if-due")
    assert ntfy.wait(topic, 4)["message"].startswith("The backup failed\n")


@pytest.mark.slow
def test_a_dead_server_holds_no_hook_and_shows_in_doctor(box):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        box.configure("notify", server=f"http://127.0.0.1:{mute.getsockname()[1]}")
        box.run_hook("notify", event("Notification", **DIALOG), env={"CLAUDE_NOTIFS_TOPIC": "mine"})
        mute.settimeout(60)
        with mute.accept()[0]:  # the hook has returned while its message is still on the way
            assert not read_journal("errors")
    wait_for(lambda: read_journal("errors"))
    box.write(
        box.config / "settings.json",
        {"hooks": {"Stop": [{"hooks": [{"command": f"{ROOT}/hooks/notify.py"}]}]}},
    )
    away, errors = find_problems(str(box.project), ["away", "errors"])
    assert "could not be reached" in away.message and "not delivered" in errors.message
    failed = box.hookrack("notify", "--test")
    assert failed.returncode == 1 and "could not be reached" in failed.stderr
    assert "notify cannot reach you" in box.hookrack("away").stdout


def test_a_command_gets_the_text_as_arguments_and_a_failed_delivery_is_no_repeat(box):
    message = {"reason": "waiting", "headline": "Waiting", "text": "$(touch x); `y` \x1b[2J", "project": "/p"}
    box.configure("notify", command=["false"])
    delivery.deliver_message(message)
    assert "status 1" in read_journal("errors")[0]["message"]
    save = "import json, sys; json.dump(sys.argv[2:], open(sys.argv[1], 'w'))"
    box.configure("notify", command=[sys.executable, "-c", save, str(box.root / "got")])
    delivery.deliver_message(message)
    assert json.loads((box.root / "got").read_text())[1] == "Waiting\n$(touch x); `y` \\x1b[2J"


@pytest.mark.service
def test_another_agents_dialog_reaches_the_phone_without_a_transcript(box, ntfy):
    box.configure("notify", server=ntfy.url)
    env = {"CLAUDE_NOTIFS_TOPIC": fresh_topic(), CLIENT_VARIABLE: "gemini"}
    box.run_hook(
        "notify", event("Notification", notification_type="ToolPermission", message="Run ls?"), env=env
    )
    assert ntfy.wait(env["CLAUDE_NOTIFS_TOPIC"])["message"].endswith("\nRun ls?")


@pytest.mark.parametrize(
    ("client", "dialog"),
    [
        ("codex", {"hook_event_name": "PermissionRequest", "tool_input": {"command": "git push"}}),
        ("gemini", {"notification_type": "ToolPermission", "details": {"command": "git push"}}),
        ("qwen", {"notification_type": "permission_prompt", "message": "git push"}),
        ("opencode", {"notification_type": "permission_prompt", "message": "git push"}),
    ],
)
def test_another_agents_dialog_and_long_turn_are_reported(box, sent, later, monkeypatch, client, dialog):
    def tell(name, **fields):
        own = {"hook_event_name": ADAPTERS[client].events[name], "session_id": "s", "cwd": str(box.project)}
        for part in Event(neutral_payload(ADAPTERS[client], own | fields)).parts():
            hook.handle(part)

    # It was started from a Claude Code that is still busy.
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))
    record = {"pid": os.getpid(), "sessionId": "outer", "status": "busy"}
    box.write(box.config / "sessions" / f"{os.getpid()}.json", record)
    monkeypatch.setattr(delivery, "_OTHER_STOP_HOOKS_SECONDS", 5)
    tell("UserPromptSubmit", prompt="Go.")
    tell("Notification", **dialog)
    later(720)
    tell("Stop", last_assistant_message="Done.", prompt_response="Done.")
    assert sent == ["Waiting for your permission or answer\ngit push", "Finished after 12m\nDone."]


def test_no_test_can_reach_the_public_server(box):
    done = box.hookrack("notify", env={"CLAUDE_NOTIFS_TOPIC": "mine"})
    assert "http://127.0.0.1:" in done.stdout


def test_a_command_line_given_as_one_item_is_shown_as_the_list_it_should_be(box):
    box.configure("notify", command=["notify-send -u critical"])
    delivery.deliver_message({"reason": "waiting", "headline": "Waiting", "text": "", "project": "/p"})
    assert '["notify-send", "-u", "critical"]' in read_journal("errors")[0]["message"]
