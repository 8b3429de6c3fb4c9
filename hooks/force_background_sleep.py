#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "background"
# recommended = true
# on = [{ event = "PreToolUse", matcher = "Bash|Monitor", if = "Bash(*sleep*)" }]
# ///
"""Run a long `sleep`, a watchdog or a polling loop in the background; a short pause stays where it is."""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.config import Setting, Settings
from utils.protocol import Event, Reply, run_hook

SETTINGS = Settings(
    "force_background_sleep",
    max_pause_seconds=Setting(10.0, "The longest that a foreground command may sleep, in all."),
    when_unattended=Setting(False, "Also act under `claude -p`, where the result may come after the answer."),
)


def handle(event: Event) -> Reply | None:
    command = event.input_text("command")
    # Monitor is in the matcher only so that it arrives under its own name, and not as Bash.
    if event.tool_name != "Bash" or "sleep" not in command or event.tool_input.get("run_in_background"):
        return None
    from utils.background.rewrite import send_to_background
    from utils.background.sleeps import OPEN_ENDED_WAIT, foreground_wait_seconds

    settings = SETTINGS.load(event.cwd)
    seconds = foreground_wait_seconds(command)
    if seconds <= settings["max_pause_seconds"]:
        return None
    if seconds == OPEN_ENDED_WAIT:
        why, rule = "it may wait for any length of time", "polling-loop"
    else:
        why, rule = f"it sleeps for up to {seconds:g} s", "long-sleep"
    return send_to_background(event, why, rule, settings["when_unattended"])


if __name__ == "__main__":
    run_hook(handle, name="force_background_sleep")
