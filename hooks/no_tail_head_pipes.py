#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "background"
# recommended = false
# on = [{ event = "PreToolUse", matcher = "Bash", if = ["Bash(*tail*)", "Bash(*head*)"] }]
# ///
"""Refuse `| tail` and `| head` on a background command: the rest of its output would be lost."""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.protocol import Event, Reply, deny, opted_out, run_hook


def handle(event: Event) -> Reply | None:
    if event.tool_name != "Bash" or not event.tool_input.get("run_in_background"):
        return None
    from utils.background.pipes import TRUNCATE_TAG, truncating_program
    from utils.shell.tags import has_tag

    command = event.input_text("command")
    if not (program := truncating_program(command)):
        return None
    if has_tag(command, TRUNCATE_TAG):
        return opted_out("truncated-output")
    return deny(
        f"`| {program}` would throw away the rest of this background command's output, and can hide its exit "
        f"status. Run it without `| {program}`: all of its output goes to a file and none to your context. "
        "When you are notified that it has finished, read the part of the output file that you need. "
        f"If you do want only those lines, add the comment `# {TRUNCATE_TAG}`.",
        "truncated-output",
    )


if __name__ == "__main__":
    run_hook(handle, name="no_tail_head_pipes")
