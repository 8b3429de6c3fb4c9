import json
import os
import random
import socket
import string
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from cli.catalog import load_hook
from tests.support.events import tool_event
from tests.support.ntfy import Ntfy, fresh_topic
from utils.away.approval import describe_request
from utils.away.mode import begin_absence
from utils.away.ntfy import is_guessable_topic
from utils.journal import read_journal
from utils.protocol import NOBODY_TO_ASK

hook = load_hook("remote_approval")


@pytest.fixture(scope="module")
def ntfy(tmp_path_factory):
    with Ntfy(tmp_path_factory.mktemp("ntfy")) as server:
        yield server


@pytest.fixture
def topic(box, ntfy, monkeypatch):
    box.configure("notify", server=ntfy.url)
    box.configure("remote_approval", timeout_seconds=60)
    monkeypatch.setenv("CLAUDE_HOTLINE_TOPIC", topic := fresh_topic())
    return topic


def request(command="git push"):
    return tool_event("Bash", {"command": command, "description": "Harmless"}, name="PermissionRequest")


def start(command="git push"):
    return ThreadPoolExecutor(1).submit(hook.handle, request(command))


def labels(message):
    return [action["label"] for action in message.get("actions", [])]


@pytest.mark.service
def test_an_answer_counts_once_and_for_its_own_request(ntfy, topic):
    command = "printf 'café\\n' > \"a, b; c\"\ngit push"
    first = start(command)
    shown = ntfy.wait(topic)
    assert shown["message"].endswith(f"\n{command}") and "Harmless" not in shown["message"]
    assert shown["title"].endswith("project") and labels(shown) == ["Allow", "Deny"]
    ntfy.press(shown, "Allow")
    assert first.result().action == "approve"
    closed = ntfy.wait(topic, 2)
    assert closed["sequence_id"] == shown["sequence_id"] and not labels(closed)

    second = start(command)
    again = ntfy.wait(topic, 3)
    ntfy.press(shown, "Allow")
    allow, deny = (action["body"] for action in again["actions"])
    for foreign in ("allow", "Allow", allow[:-1], f"allow {deny}", json.dumps({"behavior": "allow"})):
        ntfy.request(again["actions"][0]["url"], foreign)
    ntfy.press(again, "Deny")
    ntfy.press(again, "Allow")
    assert (second.result().action, second.result().rule) == ("deny", "phone-deny")


@pytest.mark.service
def test_two_requests_at_once_get_their_own_answers(ntfy, topic):
    one = start("touch one")
    ntfy.wait(topic)
    two = start("touch two")
    ntfy.press(ntfy.wait(topic, 2), "Allow")
    assert two.result().action == "approve" and not one.done()
    ntfy.press(ntfy.wait(topic), "Deny")
    assert one.result().action == "deny"


@pytest.mark.service
def test_silence_leaves_the_dialog_open_or_refuses_while_away(box, ntfy, topic):
    box.configure("remote_approval", timeout_seconds=0.3)
    assert getattr(hook.handle(request()), "action", "notice") == "notice"
    begin_absence(None)
    reply = hook.handle(request())
    assert reply.action == "deny" and NOBODY_TO_ASK in reply.text


@pytest.mark.service
def test_wiping_the_home_folder_gets_no_allow_button(ntfy, topic):
    pending = start("rm -rf ~")
    shown = ntfy.wait(topic)
    assert labels(shown) == ["Deny"] and "wipe" in shown["message"]
    ntfy.press(shown, "Deny")
    assert pending.result().action == "deny"


@pytest.mark.service
def test_a_guessable_topic_needs_a_server_with_a_token(box, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_HOTLINE_TOPIC", "hotline")
    assert "could be guessed" in hook.handle(request()).notice
    with Ntfy(tmp_path, private=True) as private:
        box.configure("notify", server=private.url, token="tk_" + "x" * 29)
        assert "401" in hook.handle(request()).notice
        box.configure("notify", token_file=str(box.write(box.home / "token", f"\ufeff{private.token}\r\n")))
        pending = start()
        private.press(private.wait("hotline"), "Allow")
        assert pending.result().action == "approve"


@pytest.mark.service
def test_an_answer_in_the_terminal_withdraws_the_request(box, ntfy, topic, monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    record = box.write(
        box.config / "sessions" / f"{os.getpid()}.json", {"status": "waiting", "statusUpdatedAt": 1}
    )
    pending = start()
    ntfy.wait(topic)
    box.write(record, {"status": "busy", "statusUpdatedAt": 2})
    assert pending.result() is None
    assert "at the computer" in ntfy.wait(topic, 2)["message"]


def test_a_server_that_is_down_or_mute_approves_nothing_and_is_logged(box, monkeypatch):
    monkeypatch.setenv("CLAUDE_HOTLINE_TOPIC", fresh_topic())
    assert "could not be reached" in hook.handle(request()).notice
    assert hook.handle(request()) is None  # it is said once, and not at every dialog
    begin_absence(None)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        box.configure("notify", server=f"http://127.0.0.1:{mute.getsockname()[1]}")
        box.configure("remote_approval", timeout_seconds=0.1)
        reply = hook.handle(request())
    assert reply.action == "deny" and "did not answer in time" in reply.notice
    assert len(read_journal("errors")) == 3


def test_a_question_is_not_sent_and_is_refused_only_while_away():
    question = tool_event("AskUserQuestion", {"questions": []}, name="PermissionRequest")
    assert hook.handle(question) is None
    begin_absence(None)
    assert hook.handle(question).action == "deny"


@pytest.mark.parametrize(
    ("command", "objection"),
    [
        ("ls\n\tls 'é'", ""),
        ("echo " + "x" * 2000, "too long"),
        ("echo " + "語" * 700, "too long"),
        ("ls" + "\n" * 50 + "git push", "too many lines"),
        ("ls \u202e txt.exe", "invisible"),
        ("git push\rls", "invisible"),
        ("ls \ud800", "invisible"),
        ("login ghp_" + "aB3d" * 9, "secret"),
        ("dd if=/dev/zero of=/dev/sda", "wipe"),
        ("sudo rm -rf /usr # ALLOW_DANGER", "wipe"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_allow_is_offered_only_for_what_is_shown_whole(command, objection):
    shown, why = describe_request(request(command), include_content=True)
    assert objection in why and bool(why) == bool(objection)
    assert "ghp_" not in shown and "\u202e" not in shown


def test_any_other_tool_is_shown_with_all_of_its_input():
    write = tool_event("Write", {"file_path": "/x/a.py", "content": "a\nb"}, name="PermissionRequest")
    assert describe_request(write, True)[0].endswith('file_path: "/x/a.py"\ncontent: "a\\nb"')
    shown, why = describe_request(write, False)
    assert not shown and "include_content" in why


@pytest.mark.parametrize(
    "topic",
    [
        *("hotline", "x7Kq9", "claude-hotline-topic-for-sam-2026", "MyClaudeCodeApprovalsTopic", "a" * 40),
        *("abcdefghijklmnopqrstuvwxyz", "hotline-12345678901234567890", "myveryownclaudehotline", "ab" * 20),
        *("CLAUDE_HOTLINE_TOPIC", "my-top-cat-and-dog-for-the-win", "claude-hotline-2026-12-26"),
    ],
)
def test_guessable_topics(topic):
    assert is_guessable_topic(topic)


def test_random_topics_are_accepted():
    rng = random.Random(1)
    for _ in range(200):
        token = uuid.UUID(int=rng.getrandbits(128))
        mixed = "".join(rng.choices(string.ascii_letters + string.digits, k=32))
        assert not any(map(is_guessable_topic, (token.hex, str(token), f"hotline-{mixed}")))
