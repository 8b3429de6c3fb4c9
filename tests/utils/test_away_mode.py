import time

import pytest

from utils.away.durations import format_duration, parse_duration
from utils.away.mode import begin_absence, end_absence, is_away, latest_absence
from utils.protocol import NOBODY_TO_ASK, Event, ask, settle_reply


def settled(**payload):
    return settle_reply("some_hook", Event({"hook_event_name": "PreToolUse", **payload}), ask("May it?"))


def test_a_question_is_a_refusal_only_while_away():
    assert settled().action == "ask"
    begin_absence(None)
    reply = settled()
    assert (reply.action, reply.text) == ("deny", f"some_hook: May it?\n{NOBODY_TO_ASK}")
    assert settled(can_ask=True).action == "deny"
    assert settled(replayed=True).action == "ask"
    end_absence()
    assert settled().action == "ask"


def test_away_mode_ends_by_itself_and_a_second_call_only_moves_the_end(monkeypatch):
    first = begin_absence(60)
    assert begin_absence(3600).since == first.since
    monkeypatch.setattr(time, "time", lambda: first.since + 3000)
    assert is_away()
    monkeypatch.setattr(time, "time", lambda: first.since + 4000)
    assert not is_away()
    assert latest_absence().since == first.since


@pytest.mark.parametrize(("value", "away"), [("1", True), ("True", True), ("0", False), ("", False)])
def test_the_variable_switches_away_mode_on_and_never_off(monkeypatch, value, away):
    monkeypatch.setenv("HOOKRACK_AWAY", value)
    assert is_away() is away
    begin_absence(None)
    assert is_away()


@pytest.mark.parametrize("content", ["{", '{"version": 99}', '{"version": 1, "since": "x", "until": []}'])
def test_an_unreadable_file_leaves_the_question_standing(box, content):
    box.write(box.state / "away.json", content)
    assert settled().action == "ask"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *[("8h", 28800), ("1h30m", 5400), (" 2 Days ", 172800), ("1.5h", 5400), ("90 min", 5400)],
        *[("8", None), ("-1h", None), ("h", None), ("2 months", None), ("", None)],
    ],
)
def test_durations_as_people_type_them(text, seconds):
    assert parse_duration(text) == seconds


def test_durations_as_people_read_them():
    shown = [format_duration(seconds) for seconds in (-3, 59.7, 3900, 7200, 187200)]
    assert shown == ["0s", "1m", "1h05m", "2h", "2d4h"]
