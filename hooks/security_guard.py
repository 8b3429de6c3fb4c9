#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "safety"
# recommended = true
# on = [{ event = "PreToolUse", matcher = "Bash|Monitor|PowerShell|Read|Grep|Edit|MultiEdit|Write" }]
# ///
"""Refuse commands that would lose work, data or secrets, and ask before a credential file is opened.

It catches a well-meaning agent's accidents. It is not a sandbox.
"""

import os
import sys

# For a copy that needs no utils/ beside it: hookrack export security_guard
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from utils.danger.answer import guard_reply
from utils.danger.verdict import GUARD_SETTINGS, judge_tool_call
from utils.protocol import Event, Reply, run_hook, tell_person


def is_news(event: Event, fault: str) -> bool:
    """The user's own rules may be off, so they hear of a broken config: once a session, not every call."""
    from utils.errors import UserError
    from utils.state import StateEdit, session_state_path

    try:
        with StateEdit(session_state_path(event.session_id, "security_guard.json"), timeout=1) as state:
            told, state["config_fault"] = state.get("config_fault"), fault
    except (OSError, UserError):
        return False
    return told != fault


def handle(event: Event) -> Reply | None:
    settings, faults = GUARD_SETTINGS.inspect(event.cwd)
    reply = guard_reply(event, judge_tool_call(event, settings))
    if faults and is_news(event, faults[0]):
        reply = reply or tell_person("")
        reply.notice = f"security_guard is running without part of its settings. {faults[0]}"
    return reply


if __name__ == "__main__":
    run_hook(handle, name="security_guard")
