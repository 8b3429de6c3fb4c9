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
from utils.protocol import Event, Reply, run_hook


def handle(event: Event) -> Reply | None:
    settings, faults = GUARD_SETTINGS.inspect(event.cwd)
    reply = guard_reply(event, judge_tool_call(event, settings))
    if reply and faults:
        reply.notice = f"security_guard ignored part of its settings. {faults[0]}"
    return reply


if __name__ == "__main__":
    run_hook(handle)
