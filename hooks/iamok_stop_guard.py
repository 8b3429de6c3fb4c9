#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "stops"
# recommended = true
# on = [
#   { event = "StopFailure", asyncRewake = true, timeout = 3700 },
#   { event = "UserPromptSubmit" },
#   { event = "SessionEnd", timeout = 5 },
# ]
# ///
"""Resume a turn that died on a passing API error, after a pause that grows with each failure.

The hook sleeps in the background, then wakes the agent. A prompt or the session's end calls that off: those
two events are watched because the transcript shows the first late and `/clear` not at all.
A usage limit is left to Claude Code, which resumes by itself when it resets.
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.away.activity import note_activity
from utils.config import Setting, Settings
from utils.protocol import Event, Reply, run_hook
from utils.state import StateEdit, read_state, session_state_path

HOOK = "iamok_stop_guard"
LONGEST_PAUSE = 3600  # within the entry's timeout
SETTINGS = Settings(
    HOOK,
    max_retries=Setting(
        7,
        "Wake-ups in a row with no progress between them. Claude Code allows 8, and away mode uses them all.",
    ),
    first_delay_seconds=Setting(
        5.0, "The pause before the first wake-up. Each later one is 3 times as long, or 6 while away."
    ),
    max_delay_seconds=Setting(
        600.0,
        "The longest pause. While away it is 6 times this, up to an hour.",
        check=lambda seconds: f"must be at most {LONGEST_PAUSE}" if seconds > LONGEST_PAUSE else None,
    ),
)


def handle(event: Event) -> Reply | None:
    if event.agent_id:  # a wake-up would go to the main agent, which Claude Code tells anyway
        return None
    path = session_state_path(event.session_id, f"{HOOK}.json")
    if event.name == "StopFailure":
        from utils.away.retries import resume_after_error

        return resume_after_error(event, path, SETTINGS.load(event.cwd), LONGEST_PAUSE)
    note_activity(event)
    if read_state(path).get("ticket"):
        with StateEdit(path) as state:
            state["ticket"] = ""
    return None


if __name__ == "__main__":
    run_hook(handle, name="iamok_stop_guard")
