import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cli.status.tokens import TokenCounter
from cli.status.view import gather_status
from tests.support.client import Terminal, client_env, run_client
from tests.support.model import ScriptedModel, api_error, bash
from tests.support.ntfy import Ntfy, fresh_topic
from tests.support.parts import client_path, wait_for
from utils.journal import read_journal
from utils.protocol import NOBODY_TO_ASK

pytestmark = [pytest.mark.client, pytest.mark.service]


@pytest.fixture
def phone(box, tmp_path):
    with Ntfy(tmp_path) as ntfy:
        box.configure("notify", server=ntfy.url, long_turn_seconds=0)
        ntfy.news, ntfy.hotline = fresh_topic(), fresh_topic()
        ntfy.env = {"CLAUDE_NOTIFS_TOPIC": ntfy.news, "CLAUDE_HOTLINE_TOPIC": ntfy.hotline}
        yield ntfy


def session_in(state, **details):
    """Details come from the transcript, which lags behind the state, so they are waited for too."""

    def matching():
        sessions = gather_status(TokenCounter())["sessions"]
        return [s for s in sessions if s["state"] == state and all(s[k] == v for k, v in details.items())]

    return wait_for(matching)[0]


def request_for(phone, command):
    def offers():
        return [
            m for m in phone.messages(phone.hotline) if m.get("actions") and m["message"].endswith(command)
        ]

    return wait_for(offers)[0]


def test_a_whole_night(box, phone):
    box.commit(
        {"notes.txt": "one\n", "check.sh": "test -f mended || { echo 'mended is missing'; exit 1; }\n"}
    )
    box.write("notes.txt", "one\ntwo\n")
    box.install("away", "security_guard", "snapshot_work", "iamok_stop_guard")
    box.configure("security_guard", tag_passes=True)
    box.configure("iamok_stop_guard", first_delay_seconds=0.2)
    box.configure("verify_before_done", command="sh check.sh")
    box.hookrack("away", "--for", "8h")

    def with_patience(seconds, turn):
        def play(request):
            box.configure("remote_approval", timeout_seconds=seconds)
            return turn

        return play

    script = [
        api_error(529),
        bash("cp notes.txt forced && git push --force origin main # ALLOW_DANGER"),
        with_patience(2, bash("touch unanswered")),
        with_patience(100, bash("touch approved")),
        bash("git checkout -- notes.txt"),
        "Done, I think.",
        bash("mkdir -p x && cp notes.txt mended"),
        "Now it passes. I skipped two steps.",
    ]
    with Terminal(
        box, script, allow=("Bash(git *)", "Bash(mkdir *)", "Bash(cp *)"), env=phone.env
    ) as terminal:
        terminal.type("Work through the night.")
        phone.press(request_for(phone, "touch approved"), "Allow")
        news = phone.wait(phone.news)
        wait_for(lambda: session_in("waiting_for_you")["tokens"]["total"] >= 7 * 110)
        morning = box.hookrack("back").stdout
        status = json.loads(box.hookrack("status", "--json").stdout)
    made = {path.name for path in box.project.iterdir()}
    assert made & {"forced", "unanswered", "approved", "mended"} == {"approved", "mended"}
    assert terminal.session.model_saw(NOBODY_TO_ASK) and terminal.session.model_saw("mended is missing")
    assert news["message"].startswith("Finished after") and "I skipped two steps" in news["message"]
    assert len(phone.messages(phone.news)) == 1
    report, [session] = status["report"], status["sessions"]
    assert [item["hook"] for item in report["refusals"]] == ["security_guard", "remote_approval"]
    assert [item["summary"] for item in report["approvals"]] == ["touch approved"]
    assert [item["rule"] for item in report["resumes"]] == ["server_error"]
    assert [item["mended"] for item in report["failed_checks"]] == [True]
    assert any("git checkout" in item["summary"] for item in report["snapshots"]) and not report["errors"]
    assert session["tokens"]["total"] == 7 * 110
    assert all(
        words in morning for words in ("waiting for you", "touch unanswered", "mended later", "Snapshots")
    )


def test_the_phone_answers_in_print_mode(box, phone):
    box.install("remote_approval")
    script = [bash("touch yes"), bash("touch no"), "Done."]
    running = ThreadPoolExecutor(1).submit(run_client, box, script, allow=(), env=phone.env)
    phone.press(request_for(phone, "touch yes"), "Allow")
    phone.press(request_for(phone, "touch no"), "Deny")
    assert running.result().model_saw("denied this from their phone")
    assert [path.name for path in box.project.iterdir()] == ["yes"]


def test_a_one_shot_run_is_reported_though_claude_code_has_exited(box, phone):
    box.install("notify", "iamok_stop_guard")
    with ScriptedModel([api_error(500)]) as model:
        box.run(client_path(), "-p", "Go.", env=client_env(box, model.url, **phone.env))
    assert phone.wait(phone.news)["message"].startswith("Stopped by an API error")
    run_client(box, ["All done."], env=phone.env)
    assert phone.wait(phone.news, 2)["message"].endswith("All done.")


def test_the_terminal_still_wins_and_status_follows_the_session_to_its_death(box, phone):
    box.install("remote_approval", "iamok_stop_guard")
    box.configure("iamok_stop_guard", first_delay_seconds=600)
    job = bash("sleep 60", run_in_background=True, description="Take a nap")
    with Terminal(
        box, [bash("touch here"), job, "Started.", api_error(500)], allow=(), env=phone.env
    ) as terminal:
        terminal.type("Go.")
        request_for(phone, "touch here")
        session_in("waiting_for_you", detail="Bash: touch here")
        terminal.press("Enter", "Do you want to proceed")
        wait_for((box.project / "here").exists)
        assert "at the computer" in phone.wait(phone.hotline, 2)["message"]
        session_in("waiting_on_job", detail="Take a nap")
        terminal.type("And now?")
        assert 0 < session_in("retrying")["resumes_in_seconds"] <= 600
        client = session_in("retrying")["pid"]
        os.kill(client, signal.SIGKILL)
        session_in("dead")


def test_a_usage_limit_is_left_to_claude_code(box):
    box.install("iamok_stop_guard")
    box.configure("iamok_stop_guard", first_delay_seconds=1)
    limit = {"status": "rejected", "reset": int(time.time()) + 7200, "representative-claim": "five_hour"}
    headers = {
        f"anthropic-ratelimit-unified-{k}": v for k, v in (limit | {"overage-status": "rejected"}).items()
    }
    subscriber = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
    with Terminal(box, [api_error(429, headers=headers)] * 5, env=subscriber) as terminal:
        terminal.type("Go.")
        session_in("retrying", detail="paused by a usage limit")
        time.sleep(3)
        assert session_in("retrying")["resumes_in_seconds"] > 3600
    assert not read_journal("decisions") and not read_journal("errors")
