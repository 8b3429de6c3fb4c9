#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "teams"
# on = [{ event = "TeammateIdle" }]
# ///
"""Send a teammate back when it goes idle with the lead's message unanswered and no work in flight."""

import os
import sys
import time

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.config import Setting, Settings
from utils.inflight import live_work
from utils.protocol import Event, Reply, opted_out, run_hook, wake
from utils.state import safe_file_name, session_state_path
from utils.stops.budget import spend_continuation
from utils.teams.members import TEAM_LEAD, TeamMember
from utils.teams.messages import delivered_messages, member_name, protocol_type, undelivered_messages
from utils.text import shorten
from utils.transcript.catch_up import once_caught_up
from utils.transcript.entries import ToolCall, text_at
from utils.transcript.reader import agent_transcript_path, read_backward

RULE = "unanswered-lead"
OPT_OUT = "[NO_REPLY_NEEDED]"
USUAL_LAG_SECONDS = 0.25
SETTINGS = Settings(
    "teammate_idle_nag",
    max_nags=Setting(2, "How many times a teammate is sent back over one message."),
    final_text_is_an_answer=Setting(
        False,
        "Accept a turn's closing text, which Claude Code passes on to the lead, in place of a SendMessage.",
    ),
)


class Unanswered:
    """The lead's latest message, and the teammate's closing words since."""

    def __init__(self, body: str, offset: int, said: list[str]) -> None:
        self.body = body
        self.offset = offset
        self.said = said  # the latest first


def writes_to_lead(call: ToolCall) -> bool:
    to = text_at(call.input, "to") or text_at(call.input, "recipient")
    return call.name == "SendMessage" and member_name(to) in (TEAM_LEAD, "*")


def may_bear_on_the_answer(line: bytes) -> bool:
    """Other tools' calls and results are nearly all of a long turn, and need no parsing."""
    if b'"tool_use_id"' in line:
        return b'"is_error":true' in line or b'"success"' in line
    return b'"SendMessage"' in line or b'"type":"tool_use"' not in line


def unanswered_message(transcript: str) -> Unanswered | None:
    failed: set[str] = set()
    said = []
    for entry in read_backward(transcript, keep=may_bear_on_the_answer):
        failed.update(r.call_id for r in entry.results if r.is_error or r.response.get("success") is False)
        if any(writes_to_lead(call) and call.id not in failed for call in entry.calls):
            return None
        if entry.kind in ("prompt", "interrupt", "api_error"):  # the person took over, or it cannot answer
            return None
        if entry.kind == "reply":
            said.append(entry.text)
        elif entry.kind == "teammate":
            for sender, body in reversed(delivered_messages(entry.text)):
                if protocol_type(body) == "shutdown_request":
                    return None
                if sender == TEAM_LEAD and not protocol_type(body):
                    return Unanswered(body, entry.offset, said)
    return None


def turn_is_written(transcript: str) -> bool:
    latest = next((entry for entry in read_backward(transcript) if entry.kind != "turn_end"), None)
    return latest is not None and latest.kind in ("reply", "api_error", "interrupt") and not latest.calls


def handle(event: Event) -> Reply | None:
    name, team = event.text("teammate_name"), event.text("team_name")
    if not (name and team):
        return None
    transcript = agent_transcript_path(event.transcript_path, event.agent_id)
    time.sleep(USUAL_LAG_SECONDS)  # or the file may still end where the turn before did
    once_caught_up(lambda: turn_is_written(transcript))
    message = unanswered_message(transcript)
    if message is None or live_work(event.session_id, event.transcript_path, event.agent_id):
        return None
    if undelivered_messages(TeamMember(team, name, transcript)):  # going idle is how it gets them
        return None
    settings = SETTINGS.load(event.cwd)
    if any(OPT_OUT in text for text in message.said):
        return opted_out(RULE)
    if settings["final_text_is_an_answer"] and message.said and message.said[0].strip():
        return None
    path = session_state_path(event.session_id, f"teammate_idle_nag-{safe_file_name(name)}.json")
    if not spend_continuation(path, f"{event.agent_id}:{message.offset}", settings["max_nags"]):
        return None
    return wake(
        f'You are going idle without having answered {TEAM_LEAD}, who wrote: "{shorten(message.body, 200)}"\n'
        f'Finish the work and report with SendMessage(to: "{TEAM_LEAD}"), or send what is holding you up. '
        f"If no answer is called for, say {OPT_OUT}.",
        RULE,
    )


if __name__ == "__main__":
    run_hook(handle, name="teammate_idle_nag")
