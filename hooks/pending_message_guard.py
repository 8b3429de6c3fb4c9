#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "teams"
# on = [
#   { event = "PreToolUse", matcher = "SendMessage" },
#   { event = "PostToolUse", matcher = "SendMessage" },
# ]
# ///
"""Refuse a SendMessage while a teammate's message to the sender is still on its way, so that none cross.

A busy agent sees no message until its turn ends. Each one sent goes into a ledger, which is compared with the
recipient's transcript.
"""

import os
import sys
import time

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.config import Setting, Settings
from utils.jsontypes import JsonObject
from utils.protocol import Event, Reply, deny, opted_out, run_hook
from utils.teams.members import TEAM_LEAD, TeamMember, calling_member
from utils.teams.messages import (
    await_sends_to,
    member_name,
    note_sending,
    protocol_type,
    record_sent_message,
    undelivered_messages,
)
from utils.transcript.catch_up import TRANSCRIPT_LAG_SECONDS, once_caught_up
from utils.transcript.entries import object_at, text_at

RULE = "undelivered-message"
OPT_OUT = "[SEND_ANYWAY]"
PREVIEWS = 3
SETTINGS = Settings(
    "pending_message_guard",
    only_from_recipient=Setting(
        False, "Refuse only when the waiting message is from the one being written to."
    ),
)


def recipient_of(event: Event) -> str:
    return member_name(event.input_text("to") or event.input_text("recipient"))


def record(event: Event) -> None:
    response = object_at(event.payload, "tool_response")
    routing = object_at(response, "routing")  # absent unless it went to a team's inbox
    sender, body = text_at(routing, "sender"), event.tool_input.get("message")
    if sender not in ("", TEAM_LEAD) and not event.agent_id:  # only its transcript names the team
        once_caught_up(lambda: (found := calling_member(event)) and found.name != TEAM_LEAD)
    if not (member := calling_member(event)):
        return
    if response.get("success") and sender and isinstance(body, str) and not protocol_type(body):
        record_sent_message(member.team, sender, text_at(routing, "target"), body)
    note_sending(member.team, member.name, recipient_of(event), under_way=False)


def refusal(waiting: list[JsonObject], is_shutdown: bool) -> str:
    lines = [f'- from {item["from"]}: "{item["preview"]}"' for item in waiting[:PREVIEWS]]
    if len(waiting) > PREVIEWS:
        lines.append(f"- and {len(waiting) - PREVIEWS} more")
    return (
        "Not sent: you have mail that you have not seen, which may change what you want to say.\n"
        + "\n".join(lines)
        + "\nEnd your turn to receive it in full, then send yours if it is still needed. If it cannot wait, "
        f"put {OPT_OUT} in its {'reason' if is_shutdown else 'summary'}."
    )


def judge(event: Event, member: TeamMember, kind: str) -> Reply | None:
    only_from = recipient_of(event) if SETTINGS.load(event.cwd)["only_from_recipient"] else ""

    def waiting() -> list[JsonObject]:
        return [item for item in undelivered_messages(member) if only_from in ("", item["from"])]

    if OPT_OUT in f"{event.input_text('summary')} {event.tool_input.get('message')}":
        return opted_out(RULE) if waiting() else None
    await_sends_to(member)
    if not waiting():
        return None
    time.sleep(TRANSCRIPT_LAG_SECONDS)  # a message that opened this very turn may not be in the file yet
    mail = waiting()
    return deny(refusal(mail, kind == "shutdown_request"), RULE) if mail else None


def handle(event: Event) -> Reply | None:
    if event.tool_name != "SendMessage":
        return None
    if event.name == "PostToolUse":
        record(event)
        return None
    kind = protocol_type(event.tool_input.get("message")) or protocol_type(event.tool_input)
    member = calling_member(event)
    if member is None or kind.endswith("_response"):  # someone is blocked on a response
        return None
    reply = judge(event, member, kind)
    if not (kind or (reply and reply.action == "deny")):
        note_sending(member.team, member.name, recipient_of(event), under_way=True)
    return reply


if __name__ == "__main__":
    run_hook(handle, name="pending_message_guard")
