import subprocess
import time
from types import SimpleNamespace

import pytest

from cli.catalog import load_hook
from tests.support.events import event
from tests.support.transcripts import (
    append_records,
    assistant,
    call,
    notification_text,
    queued,
    result,
    typed,
    user,
)
from utils.away import retries
from utils.away.activity import session_activity
from utils.journal import read_journal

guard = load_hook("iamok_stop_guard")
ERROR = assistant("API Error: 500", isApiErrorMessage=True)


class Outage:
    """A transcript that keeps failing, and a clock that the hook's sleep advances."""

    def __init__(self, path):
        self.path, self.now, self.meanwhile = path, 0.0, []
        append_records(path, typed("Go."))

    def sleep(self, seconds):
        self.now += seconds
        while self.meanwhile:
            self.meanwhile.pop()()

    def fail(self, *before, error="server_error", message="API Error: 500", **fields):
        """The pause before the wake-up, or None if there was none."""
        started, path = self.now, append_records(self.path, *before, ERROR)
        failure = event(
            "StopFailure", error=error, last_assistant_message=message, transcript_path=path, **fields
        )
        self.reply = guard.handle(failure)
        return self.reply and self.now - started


@pytest.fixture
def outage(box, monkeypatch):
    outage = Outage(box.root / "t.jsonl")
    clock = SimpleNamespace(sleep=outage.sleep, monotonic=lambda: outage.now, time=time.time)
    monkeypatch.setattr(retries, "time", clock)
    return outage


def test_it_backs_off_then_gives_up_on_the_record(outage):
    wake_up = user(notification_text(""))
    assert [outage.fail(wake_up) for _ in range(8)] == [5, 15, 45, 135, 405, 600, 600, None]
    [error] = read_journal("errors")
    assert "after 7 retries" in error["message"] and "claude --resume session-1" in error["fix"]


def test_the_wake_up_offers_the_tag(outage):
    outage.fail()
    assert outage.reply.action == "wake" and "[IAMOK]" in outage.reply.text


@pytest.mark.parametrize(
    ("since", "pause"),
    [
        ([assistant(call("Bash")), result()], 5),
        ([assistant("[IAMOK]"), user(notification_text("b1"))], 5),
        ([typed("Again.")], 5),
        ([assistant("A reply that broke o")], 45),
        ([assistant("Too long", stop_reason="max_tokens"), user("Resume.", isMeta=True)], 45),
    ],
)
def test_only_real_progress_resets_the_budget(outage, since, pause):
    outage.fail(assistant(call("Bash")), result())
    outage.fail()
    assert outage.fail(*since) == pause


@pytest.mark.parametrize(
    ("error", "message", "retried"),
    [
        ("rate_limit", "API Error: Request rejected (429)", True),
        ("max_output_tokens", "", True),
        ("unknown", "API Error: Connection error.", True),
        ("unknown", "Request timed out", True),
        ("unknown", "API Error: 400 timeout must be a number", False),
        ("unknown", "Something else", False),
        ("authentication_failed", "API Error: 401", False),
        ("billing_error", "Credit balance is too low", False),
        ("invalid_request", "Prompt is too long", False),
        ("a_kind_from_the_future", "", False),
    ],
)
def test_only_what_may_pass_is_retried(outage, error, message, retried):
    assert bool(outage.fail(error=error, message=message)) == retried
    assert bool(read_journal("errors")) != retried


@pytest.mark.parametrize(
    "line", [typed("Go on."), queued("Go on."), assistant("Working."), user(notification_text("b"))]
)
def test_a_turn_that_began_during_the_pause_calls_it_off(outage, line):
    outage.meanwhile = [lambda: append_records(outage.path, line)]
    assert outage.fail() is None


@pytest.mark.parametrize("name", ["UserPromptSubmit", "SessionEnd"])
def test_so_does_an_event_that_the_transcript_does_not_show(outage, name):
    outage.meanwhile = [lambda: guard.handle(event(name))]
    assert outage.fail() is None


def test_the_failed_turns_own_late_lines_do_not(outage):
    outage.meanwhile = [
        lambda: append_records(outage.path, typed("Go."), assistant(call("Bash")), result(), ERROR)
    ]
    assert [outage.fail(), outage.fail()] == [5, 15]


def test_of_two_sleepers_only_the_later_wakes(outage):
    later = []
    outage.meanwhile = [lambda: later.append(outage.fail())]
    assert (outage.fail(), later) == (None, [15])


def test_a_dead_client_and_a_subagent_are_not_woken(outage, monkeypatch):
    assert outage.fail(agent_id="a1") is None
    with subprocess.Popen(["true"]) as client:
        monkeypatch.setenv("CLAUDE_PID", str(client.pid))
    assert outage.fail() is None


def test_a_prompt_with_no_failure_before_it_only_notes_the_session(box):
    guard.handle(event("UserPromptSubmit", prompt="Hello"))
    assert session_activity("session-1")["state"] == "working"
    assert not (box.state / "sessions").exists()


def test_while_away_the_retries_that_claude_code_allows_span_hours(box, outage, monkeypatch):
    monkeypatch.setenv("HOOKRACK_AWAY", "1")
    monkeypatch.setattr(
        retries.time, "sleep", lambda seconds: outage.sleep(seconds if outage.now < 35 else 60)
    )
    assert [outage.fail() for _ in range(9)] == [5, 30, 180, 1080, 3600, 3600, 3600, 3600, None]
    box.configure("iamok_stop_guard", max_retries=0)
    assert outage.fail(typed("Again.")) is None


def test_its_pause_is_on_record(outage):
    seen = []
    outage.meanwhile = [lambda: seen.append(session_activity("session-1"))]
    outage.fail()
    assert (seen[0]["state"], seen[0]["detail"]) == ("retrying", "server_error, retry 1")
    assert session_activity("session-1")["state"] == "working"


@pytest.mark.parametrize("message", ["", "You've hit your limit"])
@pytest.mark.parametrize("line_is_late", [False, True])
def test_a_usage_limit_is_left_to_claude_code_and_costs_no_retry(outage, line_is_late, message):
    limit = ERROR | {"apiError": "usage_limit_reached", "quotaLimits": {"resetsAt": 2_000_000_000}}
    outage.meanwhile = [lambda: append_records(outage.path, limit)]
    if not line_is_late:
        outage.sleep(0)
    failure = {"error": "rate_limit", "last_assistant_message": message, "transcript_path": str(outage.path)}
    assert guard.handle(event("StopFailure", **failure)) is None
    assert session_activity("session-1")["until"] == 2_000_000_000
    assert not read_journal("errors")
    assert outage.fail(error="rate_limit") == 5


@pytest.mark.parametrize(
    ("message", "woken"),
    [
        ("You’ve hit your weekly limit", False),
        ("5-hour limit reached ∙ resets 3pm", False),
        ("Opus weekly limit reached", False),
        ("You're out of extra usage · resets 3pm", False),
        ("API Error: Rate limit reached", True),
    ],
)
def test_a_usage_limit_is_known_by_its_words_where_the_transcript_has_no_label(outage, message, woken):
    assert (outage.fail(error="rate_limit", message=message) is not None) == woken


@pytest.mark.parametrize(("prompt_id", "woken"), [("p1", True), ("p2", False)])
def test_a_queued_prompt_may_have_started_the_next_turn_before_the_hook_ran(outage, prompt_id, woken):
    path = append_records(outage.path, ERROR, typed("And another thing.") | {"promptId": prompt_id})
    failure = event("StopFailure", error="server_error", transcript_path=path, prompt_id="p1")
    assert bool(guard.handle(failure)) == woken


def test_in_print_mode_a_usage_limit_is_reported_since_nothing_will_resume(outage, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    assert outage.fail(error="rate_limit", message="You've hit your limit · resets 3am") is None
    assert "usage limit" in read_journal("errors")[0]["message"]
