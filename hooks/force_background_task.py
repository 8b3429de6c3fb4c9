#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "background"
# recommended = false
# on = [{ event = "PreToolUse", matcher = "Agent|Task" }]
# ///
"""Start subagents in the background, where Claude Code would have waited for them."""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.background.rewrite import FOREGROUND_TAG, background_allowed
from utils.protocol import Event, Reply, opted_out, rewrite, run_hook

# Clients that still call the tool Task wait unless told not to; Agent waits only when told to.
BACKGROUND_BY_DEFAULT = {"Agent": True, "Task": False}


def handle(event: Event) -> Reply | None:
    if event.tool_name not in BACKGROUND_BY_DEFAULT or not background_allowed(event):
        return None
    if event.tool_input.get("run_in_background", BACKGROUND_BY_DEFAULT[event.tool_name]):
        return None
    if FOREGROUND_TAG in event.input_text("description") + event.input_text("prompt"):
        return opted_out("foreground-agent")
    note = (
        "This agent was started in the background. Carry on with other work or end your turn, and you will "
        f"be notified of its result. To wait for an agent, put {FOREGROUND_TAG} in its description."
    )
    return rewrite(event.tool_input | {"run_in_background": True}, note, "foreground-agent")


if __name__ == "__main__":
    run_hook(handle, name="force_background_task")
