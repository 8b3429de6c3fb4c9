import time

import pytest

from cli.catalog import load_hook
from tests.support.events import event
from tests.support.teams import delivery
from tests.support.transcripts import append_records, assistant, call, notification_text, result, typed, user

nag = load_hook("teammate_idle_nag")
TASK = delivery(("team-lead", "Review the code."))
JOB = [assistant(call("Bash", command="make")), result(response={"backgroundTaskId": "b1"})]


def wrote(to, success=True):
    return [assistant(call("SendMessage", to=to, message="One bug.")), result(response={"success": success})]


@pytest.fixture(params=["in-process", "tmux"])
def idle(request, box, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    main = own = box.root / "session.jsonl"
    fields = {"teammate_name": "bob", "team_name": "crew", "transcript_path": str(main)}
    if request.param == "in-process":
        fields["agent_id"], own = "abob-0f", box.root / "session" / "subagents" / "agent-abob-0f.jsonl"

    def go_idle(*records, saying="I looked."):
        append_records(own, *records, assistant(saying))
        reply = nag.handle(event("TeammateIdle", **fields))
        return reply and reply.action

    return go_idle


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([TASK], "wake"),
        ([TASK, *wrote("team-lead")], None),
        ([TASK, *wrote("team-lead", success=False)], "wake"),
        ([TASK, *wrote("ann")], "wake"),
        ([TASK, *wrote("team-lead"), TASK], "wake"),
        ([TASK, *wrote("team-lead"), delivery(("ann", "Hello."))], None),
        ([TASK, delivery(("ann", "Hello."))], "wake"),
        ([TASK, delivery(("team-lead", {"type": "shutdown_request"}))], None),
        ([TASK, typed("Leave that to me.")], None),
        ([TASK, *JOB], None),
        ([TASK, *JOB, user(notification_text("b1"))], "wake"),
        ([], None),
    ],
)
def test_only_an_unanswered_lead_with_nothing_in_flight_is_nagged(idle, records, expected):
    assert idle(*records) == expected


def test_each_message_has_a_budget(idle):
    assert [idle(TASK), idle(assistant(call("Bash")), result()), idle(), idle(TASK)] == [
        "wake",
        "wake",
        None,
        "wake",
    ]


def test_the_tag_covers_one_message(idle):
    assert [idle(TASK, saying="[NO_REPLY_NEEDED]"), idle(), idle(TASK)] == ["opt-out", "opt-out", "wake"]


def test_closing_text_can_count_as_an_answer(box, idle):
    box.configure("teammate_idle_nag", final_text_is_an_answer=True)
    assert [idle(TASK), idle(TASK, saying="")] == [None, "wake"]


def test_it_does_not_hold_a_teammate_back_from_its_mail(box, idle):
    box.write(box.config / "teams/crew/inboxes/bob.json", [{"from": "team-lead", "text": "Stop."}])
    assert idle(TASK) is None
