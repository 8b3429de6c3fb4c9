#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "background"
# recommended = false
# on = [{ event = "PreToolUse", matcher = "Bash" }]
# ///
"""Run a command in the background when it asks for a timeout over 30 seconds."""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.config import Setting, Settings
from utils.jsontypes import JsonObject
from utils.protocol import Event, Reply, run_hook

SETTINGS = Settings(
    "force_background_bash",
    max_timeout_seconds=Setting(30.0, "The longest timeout that a foreground command may ask for."),
    skip_recently_quick=Setting(
        False, "Leave alone a command whose latest runs in this project took no longer than that."
    ),
    when_unattended=Setting(False, "Also act under `claude -p`, where the result may come after the answer."),
)


def foreground_timeout(event: Event) -> float:
    """In seconds. It is 0 if the call asks for none, or is no foreground command."""
    if event.tool_name != "Bash" or event.tool_input.get("run_in_background"):
        return 0
    return float(event.tool_input.get("timeout") or 0) / 1000


def judge(event: Event, seconds: float, settings: JsonObject) -> Reply | None:
    if seconds <= settings["max_timeout_seconds"]:
        return None
    from utils.background.rewrite import send_to_background

    if settings["skip_recently_quick"] and event.transcript_path and not event.payload.get("replayed"):
        from utils.background.past_runs import lately_ran_within

        command = event.input_text("command")
        if lately_ran_within(settings["max_timeout_seconds"], command, event.transcript_path):
            return None
    why = f"it asked for a timeout of {seconds:g} s"
    return send_to_background(event, why, "long-timeout", settings["when_unattended"])


def handle(event: Event) -> Reply | None:
    seconds = foreground_timeout(event)
    return judge(event, seconds, SETTINGS.load(event.cwd)) if seconds else None


if __name__ == "__main__":
    run_hook(handle, name="force_background_bash")
