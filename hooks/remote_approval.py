#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "away"
# recommended = false
# slow = true
# on = [{ event = "PermissionRequest", timeout = 3700 }]
# ///
"""Send permission requests to your phone, with Allow and Deny buttons.

Whoever can read the ntfy topic can approve. With no answer the dialog stays open, or is refused while you
are away.
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.away.approval import PhoneOutcome, PhoneRequest
from utils.away.ntfy import NtfyServer, checked_hotline_topic
from utils.away.settings import APPROVAL_SETTINGS, HOTLINE_TOPIC_VARIABLE, NOTIFY_SETTINGS
from utils.errors import UserError
from utils.journal import log_error
from utils.protocol import NOBODY_TO_ASK, Event, Reply, approve, deny, run_hook, tell_person
from utils.session.once import not_yet_said
from utils.state import StateEdit, session_state_path

NEED_MORE_THAN_A_YES = ("AskUserQuestion", "ExitPlanMode")
RESULTS = {"allow": "Allowed.", "deny": "Denied.", "elsewhere": "This was settled at the computer."}


def note_wait(event: Event, until: float) -> None:
    """So that notify does not announce the same dialog."""
    with StateEdit(session_state_path(event.session_id, "remote_approval.json")) as state:
        state["until"] = until


def ask_phone(event: Event) -> PhoneOutcome:
    shared, own = NOTIFY_SETTINGS.load_strict(event.cwd), APPROVAL_SETTINGS.load_strict(event.cwd)
    server = NtfyServer(shared)
    topic = checked_hotline_topic(os.environ.get(HOTLINE_TOPIC_VARIABLE, ""), server)
    request = PhoneRequest(event, server, topic, own["timeout_seconds"])
    note_wait(event, request.deadline)
    try:
        outcome = request.ask(shared["include_content"], own["reply_token"] or server.token)
    finally:
        note_wait(event, 0)
    too_late = "It can now only be answered at the computer." if event.can_ask else "It was refused."
    request.close(RESULTS.get(outcome, f"No answer came in time. {too_late}"))
    return outcome


def unanswered(event: Event, reason: str, rule: str, notice: str = "") -> Reply | None:
    """The dialog stays open for the person. If they are away, it is refused, as a hook's question is."""
    if event.can_ask:
        return tell_person(notice) if notice else None
    reply = deny(f"{reason}\n{NOBODY_TO_ASK}", rule)
    reply.notice, reply.unasked = notice, True
    return reply


def handle(event: Event) -> Reply | None:
    if event.name != "PermissionRequest":
        return None
    if event.tool_name in NEED_MORE_THAN_A_YES:
        return unanswered(event, "This needs an answer at the computer, and the user is away.", "question")
    try:
        outcome = ask_phone(event)
    except (UserError, OSError) as error:
        problem = f"Your phone could not be asked. {error}"
        log_error("remote_approval", problem, "Correct that, and check with `hookrack doctor`.")
        notice = "".join(not_yet_said(event, [problem]))
        return unanswered(event, "This needs permission, and the user cannot be reached.", "unsent", notice)
    if outcome == "allow":
        return approve("The user allowed this from their phone.", "phone-allow")
    if outcome == "deny":
        return deny("The user denied this from their phone. Do not try it another way.", "phone-deny")
    if outcome == "timeout":
        return unanswered(event, "This needs permission, and the user did not answer in time.", "timeout")
    return None


if __name__ == "__main__":
    run_hook(handle, name="remote_approval")
