#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "background"
# recommended = false
# on = [
#   { event = "PostToolUse", matcher = "Bash|Agent|Task|Monitor|CronCreate|CronDelete|TaskStop|KillShell" },
#   { event = "UserPromptSubmit" },
#   { event = "Stop" },
#   { event = "SubagentStop" },
#   { event = "SessionStart" },
#   { event = "SessionEnd", timeout = 5 },
# ]
# ///
"""Keep each session's live background work in a JSON file, so that other tools can tell idle from waiting."""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.protocol import Event, Reply, run_hook


def brings_news(event: Event) -> bool:
    """Most prompts and commands neither start nor end anything, and are not worth the tracker's imports."""
    if event.name == "UserPromptSubmit":
        return "<task-notification>" in event.text("prompt")
    if event.name == "PostToolUse":
        response = event.payload.get("tool_response")
        return isinstance(response, dict) and (event.tool_name != "Bash" or "backgroundTaskId" in response)
    return event.name in ("Stop", "SubagentStop", "SessionStart", "SessionEnd")


def handle(event: Event) -> Reply | None:
    if event.name != "PostToolUse":
        from utils.away.activity import note_activity

        note_activity(event)
    if event.session_id and brings_news(event):
        from utils.background.tracking import track_event

        track_event(event)
    return None


if __name__ == "__main__":
    run_hook(handle, name="inflight_tracker")
