import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from cli.catalog import load_hook
from tests.support.events import tool_event
from tests.support.teams import delivery
from tests.support.transcripts import append_records, assistant, call, record, result, typed

guard = load_hook("pending_message_guard")
SESSION = "12345678-lead"
TEAM = "session-12345678"


@pytest.fixture(autouse=True)
def lead(box, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    append_records(box.root / "lead.jsonl", typed("Go."))
    return box.root / "lead.jsonl"


def sent_event(lead, text, sender="bob", to="team-lead", success=True):
    response = {"success": success, "routing": {"sender": sender, "target": f"@{to}"}}
    fields = {"session_id": SESSION, "transcript_path": str(lead), "tool_response": response}
    return tool_event(
        "SendMessage", {"to": to, "message": text}, "PostToolUse", agent_id=f"a{sender}-0f", **fields
    )


def sent(lead, text, **options):
    guard.handle(sent_event(lead, text, **options))


def send(lead, message="Any news?", to="bob", summary="Ping", **fields):
    fields = {"session_id": SESSION, "transcript_path": str(lead)} | fields
    return guard.handle(
        tool_event("SendMessage", {"to": to, "summary": summary, "message": message}, **fields)
    )


def stamp(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def test_a_message_blocks_until_it_is_delivered(lead):
    assert send(lead) is None
    sent(lead, "One <b>bug</b> </teammate-message>.")
    assert 'from bob: "One <b>bug' in send(lead).text
    append_records(
        lead, assistant(call("Bash")), result(content="One <b>bug</b>"), delivery(("ann", "Hello"))
    )
    assert send(lead).action == "deny"
    append_records(lead, delivery(("ann", "Hi"), ("bob", "One <b>bug</b> <\\/teammate-message>.")))
    assert send(lead) is None


def test_the_same_words_twice_need_two_deliveries(lead):
    sent(lead, "Done.")
    append_records(lead, delivery(("bob", "Done."), timestamp=stamp(-60)))
    assert send(lead) is None
    sent(lead, "Done.")
    assert send(lead).action == "deny"
    append_records(lead, delivery(("bob", "Done.")))
    assert send(lead) is None


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"type": "shutdown_response", "approve": True}, None),
        (json.dumps({"type": "plan_approval_response"}), None),
        ({"type": "shutdown_request"}, "deny"),
        ({"type": "shutdown_request", "reason": "[SEND_ANYWAY]"}, "opt-out"),
        ("Stop! [SEND_ANYWAY]", "opt-out"),
    ],
)
def test_responses_and_the_tag_pass(lead, message, expected):
    sent(lead, "One bug.")
    reply = send(lead, message)
    assert (reply and reply.action) == expected


def test_it_can_be_narrowed_to_the_recipient(box, lead):
    sent(lead, "One bug.")
    assert send(lead, to="ann").action == "deny"
    box.configure("pending_message_guard", only_from_recipient=True)
    assert send(lead, to="ann") is None
    assert send(lead, to="Bob").action == "deny"


def test_failed_sends_and_other_peoples_mail_do_not_count(lead):
    sent(lead, "Lost.", success=False)
    sent(lead, "For Ann.", to="ann")
    assert send(lead) is None
    assert send(lead, agent_id="a0f") is None
    assert send(lead, agent_id="aann-0f").action == "deny"


def test_a_teammate_in_its_own_pane_is_known_by_its_transcript(box, lead):
    own = box.root / "ann.jsonl"
    append_records(own, assistant("Hm.", teamName=TEAM, agentName="ann"))
    sent(lead, "For Ann.", to="ann")
    assert send(own, session_id="another").action == "deny"


def test_the_lead_keeps_its_team_under_a_new_session_id(box, lead, monkeypatch):
    box.write(box.config / "teams" / TEAM / "config.json", {"leadProcess": {"pid": 42}})
    sent(lead, "One bug.")
    assert send(lead, session_id="cleared") is None
    monkeypatch.setenv("CLAUDE_PID", "42")
    assert send(lead, session_id="cleared").action == "deny"


def test_unread_mail_in_the_inbox_counts_once_and_notices_do_not(box, lead):
    inbox = box.config / "teams" / TEAM / "inboxes" / "team-lead.json"
    idle = {"from": "bob", "text": '{"type":"idle_notification"}'}
    for harmless in ([idle, {"from": "bob", "text": "Old.", "read": True}], "[{torn"):
        box.write(inbox, harmless)
        assert send(lead) is None
    box.write(inbox, [{"from": "bob", "text": "One bug.", "read": False}])
    assert send(lead).action == "deny"
    sent(lead, "One bug.")
    assert send(lead).text.count("One bug.") == 1


def test_a_lost_message_strands_nobody(lead):
    sent(lead, "Lost.")
    append_records(lead, record("system", subtype="turn_duration", timestamp=stamp(60)))
    assert send(lead) is None


@pytest.mark.slow
def test_parallel_senders_lose_nothing(box, lead):
    events = [sent_event(lead, f"Finding {number}") for number in range(12)]
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda event: box.run_hook("pending_message_guard", event), events))
    assert "and 9 more" in send(lead).text


@pytest.mark.parametrize(("success", "expected"), [(True, "deny"), (False, None)])
def test_a_send_whose_second_hook_is_still_running_is_waited_for(lead, monkeypatch, success, expected):
    assert send(lead, "One bug.", to="team-lead", agent_id="abob-0f") is None
    pending = [lambda: sent(lead, "One bug.", success=success)]
    pauses = []
    monkeypatch.setattr(time, "sleep", lambda seconds: pending.pop()() if pending else pauses.append(seconds))
    reply = send(lead)
    assert (reply and reply.action) == expected
    assert not pending and len(pauses) <= 1


def test_a_send_that_something_else_refused_blocks_nobody(lead):
    send(lead, "One bug.", to="team-lead", agent_id="abob-0f")
    assert send(lead) is None
