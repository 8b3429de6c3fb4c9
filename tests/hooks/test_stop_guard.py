import json
import time

import pytest

from cli.catalog import load_hook
from tests.support.events import event
from tests.support.transcripts import (
    append_records,
    assistant,
    call,
    notification_text,
    queued,
    record,
    result,
    typed,
    user,
)

guard = load_hook("stop_guard")
STALL = "Writing the script now."
JOB = {"id": "b1", "type": "shell", "status": "running", "command": "make test"}


def stop(message=STALL, **fields):
    return guard.handle(event("Stop", last_assistant_message=message, **fields))


def action(message=STALL, **fields):
    reply = stop(message, **fields)
    return reply and reply.action


def test_a_block_quotes_the_words_and_names_both_ways_out():
    reply = stop(f"A long report.\n\n{STALL}")
    assert reply.rule == "stall:narration"
    assert f'"{STALL}"' in reply.text and "specific question" in reply.text and guard.OPT_OUT in reply.text


@pytest.mark.parametrize("message", [f"{STALL} [STOPPING_HERE]", f"[STOPPING_HERE]\n{STALL}"])
def test_the_tag_opts_out(message):
    assert action(message) == "opt-out"


def test_an_empty_reply_passes():
    assert guard.handle(event("Stop")) is None


@pytest.mark.parametrize(
    ("message", "fields", "expected"),
    [
        ("Running the suite now.", {"background_tasks": []}, "block"),
        ("Running the suite now.", {"background_tasks": [JOB]}, None),
        ("Running the suite now.", {"background_tasks": [JOB | {"status": "completed"}]}, "block"),
        ("I'll check the queue.", {"session_crons": [{"id": "c1"}]}, None),
        ("I'll add the column.", {"permission_mode": "plan"}, None),
        # A dev server that runs all day does not switch the guard off.
        ("Let me check the config:", {"background_tasks": [JOB]}, "block"),
        (STALL, {"background_tasks": [JOB]}, "block"),
    ],
)
def test_live_work_excuses_only_what_may_be_about_it(message, fields, expected):
    assert action(message, **fields) == expected


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([typed("Fix it.")], "block"),
        ([typed("Let's wrap up.")], None),
        ([typed("Fix it."), assistant(call("Bash")), result(), queued("ok, stop here")], None),
        ([typed("Let's wrap up."), user(notification_text("b1"))], None),
        ([typed("Let's wrap up."), assistant("Done."), typed("One more fix.")], "block"),
        ([typed("Fix it."), user("Stop hook feedback:\nwrap up", isMeta=True)], "block"),
        ([typed("Fix it."), assistant(call("Bash")), result(content="time to wrap up")], "block"),
        ([user("<command-name>/wrap-up</command-name>")], None),
    ],
)
def test_only_the_persons_latest_words_can_ask_to_wrap_up(box, records, expected):
    path = append_records(box.root / "t.jsonl", *records, assistant(STALL))
    assert action(transcript_path=path) == expected


def test_a_final_message_that_called_a_tool_passes(box):
    path = append_records(box.root / "t.jsonl", typed("Go."), assistant(STALL, call("Write")), result())
    assert stop(transcript_path=path) is None


def test_the_turn_before_is_not_taken_for_this_one_while_the_file_lags(box, monkeypatch):
    ended = record("system", subtype="turn_duration")
    path = box.root / "t.jsonl"
    append_records(path, typed("Let's wrap up."), assistant(STALL), ended)
    monkeypatch.setattr(time, "sleep", lambda _: append_records(path, typed("One more."), assistant(STALL)))
    assert action(transcript_path=str(path)) == "block"


def test_a_transcript_that_is_not_there_yet_does_not_hide_a_stall(box, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    assert action(transcript_path=str(box.root / "none.jsonl")) == "block"


def test_each_turn_and_each_session_has_its_own_budget(box):
    path = append_records(box.root / "t.jsonl", typed("Go."), assistant(STALL))
    again = {"stop_hook_active": True, "prompt_id": "p1", "transcript_path": path}
    assert [action(**again) for _ in range(5)] == ["block"] * 3 + ["notice"] * 2
    assert action(**again, session_id="other") == "block"
    assert action(prompt_id="p1", transcript_path=path) == "block"


def test_the_budget_holds_in_an_agent_that_never_says_it_was_sent_back():
    other = {"client": "gemini", "stop_hook_active": False, "prompt_id": "", "transcript_path": ""}
    assert [action(**other) for _ in range(5)] == ["block"] * 3 + ["notice"] * 2
    assert [action(**other, turn_id="t2") for _ in range(4)] == ["block"] * 3 + ["notice"]
    assert [action(message, **other, turn_id="t2") for message in ("Done.", STALL)] == [None, "block"]


def test_the_stall_check_can_be_turned_off(box):
    box.configure("stop_guard", stall_check_enabled=False)
    assert stop() is None


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("Two tests fail, but that is a pre-existing issue.", "disowning"),
        ("The failure is unrelated to my changes.", "disowning"),
        ("This session is getting long, so that is all.", "session_length"),
        ("Best to continue this in a fresh session.", "session_length"),
        ("I've left the docs for a follow-up.", "deferring"),
        ("Part one is done. Would you like me to continue with part two?", "asking_leave"),
        ("I also fixed a pre-existing bug.", None),
        ('The guard looks for "a pre-existing issue".', None),
        ("Should I use Postgres or SQLite?", None),
    ],
)
def test_the_prose_check(box, message, rule):
    assert stop(message) is None
    box.configure("stop_guard", prose_check_enabled=True)
    reply = stop(message)
    assert (reply and reply.rule) == (rule and f"prose:{rule}")


def test_the_prose_check_honours_a_wrap_up(box):
    box.configure("stop_guard", prose_check_enabled=True)
    message = "I've left the docs for later."
    path = append_records(box.root / "t.jsonl", typed("That's enough for today."), assistant(message))
    assert stop(message, transcript_path=path) is None


def test_a_pattern_matches_however_its_accents_and_apostrophes_were_typed(box):
    rules = {"mine": {"pattern": "c’est re\u0301gle\u0301", "correction": "Prove it."}}
    box.configure("stop_guard", prose_check_enabled=True, prose_rules=rules)
    assert action("C'est réglé.") == "block"


def test_prose_rules_can_be_added_changed_and_dropped(box):
    rules = {
        "guessing": {"pattern": "Should Work", "correction": "Run it."},
        "deferring": {"correction": "No later."},
        "disowning": False,
    }
    box.configure("stop_guard", prose_check_enabled=True, prose_rules=rules)
    assert "Run it." in stop("It should work.").text
    assert "No later." in stop("I left that for later.").text
    assert stop("That is a pre-existing issue.") is None


@pytest.mark.parametrize(
    "rule", [{"pattern": "(", "correction": "x"}, {"pattern": "x"}, "x", True, {"regex": "x"}]
)
def test_a_faulty_rule_is_reported_and_disables_nothing(box, rule):
    box.configure("stop_guard", prose_check_enabled=True, prose_rules={"mine": rule})
    assert "mine" in guard.SETTINGS.inspect()[1][0]
    assert action("That is a pre-existing issue.") == "block"


def test_as_a_process_it_blocks_by_json_and_fails_loud(box):
    done = box.run_hook("stop_guard", event("Stop", last_assistant_message=STALL))
    assert (done.returncode, json.loads(done.stdout)["decision"]) == (0, "block")
    assert box.run_hook("stop_guard", event("Stop", last_assistant_message=7)).returncode == 1
