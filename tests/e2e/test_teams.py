"""The three team hooks in the client's terminal, in both teammate modes.

A refused nameless spawn and an answered nag are in test_long_session.py.
"""

import pytest

from tests.support.client import run_client
from tests.support.model import bash, tool
from tests.support.parts import wait_for
from tests.support.teams import (
    LOAD_SEND_MESSAGE,
    SPAWN_REVIEWER,
    TEAMMATE_MODES,
    TEAMS_ON,
    send,
    team_terminal,
)
from utils.journal import read_journal

NAMELESS = tool("Agent", description="Review", prompt="HELPER: look at the code.")
in_both_modes = pytest.mark.parametrize("mode", TEAMMATE_MODES)


def decisions():
    return [(entry["hook"], entry["action"]) for entry in read_journal("decisions")]


def sent(terminal):
    calls = terminal.session.payloads("PostToolUse")
    return [call["tool_input"]["message"] for call in calls if call["tool_name"] == "SendMessage"]


def until(name):
    return bash(f"timeout 60 sh -c 'until [ -e {name} ]; do sleep 0.1; done'")


@in_both_modes
def test_the_nag_has_a_budget_and_a_tag(box, mode):
    box.install("teammate_idle_nag")
    box.configure("teammate_idle_nag", max_nags=1)
    script = {
        "main": [SPAWN_REVIEWER, "Started.", LOAD_SEND_MESSAGE, send("reviewer", "Thanks."), "Sent."],
        "REVIEWER": ["Silent.", "Still silent.", "Nothing to add. [NO_REPLY_NEEDED]"],
    }
    with team_terminal(box, mode, script) as terminal:
        terminal.type("Go.")
        wait_for(lambda: ("teammate_idle_nag", "opt-out") in decisions())
        assert len(terminal.session.lane("REVIEWER")) == 3
    assert decisions() == [("teammate_idle_nag", "wake"), ("teammate_idle_nag", "opt-out")]


@in_both_modes
def test_a_teammate_with_a_job_in_flight_is_left_alone(box, mode):
    box.install("teammate_idle_nag")
    job = until("release")
    job["input"]["run_in_background"] = True
    with team_terminal(
        box, mode, {"main": [SPAWN_REVIEWER, "Started."], "REVIEWER": [job, "Waiting."]}
    ) as terminal:
        terminal.type("Go.")
        wait_for(lambda: terminal.session.model_saw('"result":"Waiting."'))
        assert decisions() == []
        box.write("release")


@in_both_modes
def test_messages_do_not_cross_in_either_direction(box, mode):
    box.install("pending_message_guard")
    shutdown = tool("SendMessage", to="reviewer", message={"type": "shutdown_request", "reason": "done"})

    def once_the_inbox_is_emptied(request):
        """Or the lead is woken with only part of its mail, and rightly refused again."""
        inbox = next(box.config.glob("teams/*/inboxes/team-lead.json"))
        wait_for(lambda: "Got it." not in inbox.read_text())
        return "Waiting."

    script = {
        "main": [
            *(SPAWN_REVIEWER, LOAD_SEND_MESSAGE, until("reported")),
            *(send("reviewer", "Any news?"), shutdown, send("reviewer", "Urgent.", "[SEND_ANYWAY]")),
            *(bash("touch interrupted"), until("refused"), once_the_inbox_is_emptied),
            *(send("reviewer", "Thanks."), "Done."),
        ],
        "REVIEWER": [
            *(LOAD_SEND_MESSAGE, send("team-lead", "One bug."), bash("touch reported"), until("interrupted")),
            *(send("team-lead", "Another bug."), "Yielding."),
            *(send("team-lead", "Got it."), bash("touch refused")),
        ],
    }
    with team_terminal(box, mode, script) as terminal:
        terminal.type("Go.")
        wait_for(lambda: "Thanks." in sent(terminal))
        assert sent(terminal) == ["One bug.", "Urgent.", "Got it.", "Thanks."]
        assert terminal.session.model_saw('from reviewer: "One bug."')
        assert terminal.session.model_saw('from team-lead: "Urgent."')
    assert [action for _, action in decisions()] == ["deny", "deny", "opt-out", "deny"]


@pytest.mark.parametrize("env", [{}, TEAMS_ON], ids=["switched-off", "print-mode"])
def test_they_are_silent_where_there_are_no_teams(box, env):
    box.install("teammate_guard", "teammate_idle_nag", "pending_message_guard")
    spawn = tool("Agent", **NAMELESS["input"], run_in_background=False)
    session = run_client(box, {"main": [spawn, "Done."], "HELPER": ["Looked."]}, "Spawn a teammate.", env=env)
    assert session.lane("HELPER")
    assert decisions() == []
