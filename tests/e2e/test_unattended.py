import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cli.status.tokens import TokenCounter
from cli.status.view import gather_status
from tests.support.client import Terminal, run_client
from tests.support.model import api_error, bash
from tests.support.ntfy import Ntfy, fresh_topic
from tests.support.parts import wait_for
from utils.journal import read_journal

pytestmark = [pytest.mark.client, pytest.mark.service]


@pytest.fixture
def phone(box, tmp_path):
    with Ntfy(tmp_path) as ntfy:
        box.configure("notify", server=ntfy.url, long_turn_seconds=0)
        ntfy.news, ntfy.hotline = fresh_topic(), fresh_topic()
        ntfy.env = {"CLAUDE_NOTIFS_TOPIC": ntfy.news, "CLAUDE_HOTLINE_TOPIC": ntfy.hotline}
        yield ntfy


def session_in(state):
    return wait_for(lambda: [s for s in gather_status(TokenCounter())["sessions"] if s["state"] == state])[0]


def request_for(phone, command):
    def offers():
        return [
            m for m in phone.messages(phone.hotline) if m.get("actions") and m["message"].endswith(command)
        ]

    return wait_for(offers)[0]


def test_the_phone_answers_in_print_mode(box, phone):
    box.install("remote_approval")
    script = [bash("touch yes"), bash("touch no"), "Done."]
    running = ThreadPoolExecutor(1).submit(run_client, box, script, allow=(), env=phone.env)
    phone.press(request_for(phone, "touch yes"), "Allow")
    phone.press(request_for(phone, "touch no"), "Deny")
    assert running.result().model_saw("denied this from their phone")
    assert [path.name for path in box.project.iterdir()] == ["yes"]


def test_the_terminal_still_wins_and_status_follows_the_session_to_its_death(box, phone):
    box.install("remote_approval", "iamok_stop_guard")
    box.configure("iamok_stop_guard", first_delay_seconds=600)
    job = bash("sleep 60", run_in_background=True, description="Take a nap")
    with Terminal(
        box, [bash("touch here"), job, "Started.", api_error(500)], allow=(), env=phone.env
    ) as terminal:
        terminal.type("Go.")
        request_for(phone, "touch here")
        wait_for(lambda: session_in("waiting_for_you")["detail"] == "Bash: touch here")
        wait_for(lambda: terminal.tmux("send-keys", "Enter") or (box.project / "here").exists())
        assert "at the computer" in phone.wait(phone.hotline, 2)["message"]
        assert session_in("waiting_on_job")["detail"] == "Take a nap"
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
        wait_for(lambda: session_in("retrying")["detail"] == "paused by a usage limit")
        time.sleep(3)
        assert session_in("retrying")["resumes_in_seconds"] > 3600
    assert not read_journal("decisions") and not read_journal("errors")
