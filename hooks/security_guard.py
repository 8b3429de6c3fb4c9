#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "safety"
# recommended = true
# clients = "all"
# on = [
#   { event = "PreToolUse", matcher = "Bash|Monitor|PowerShell|Read|Grep|Edit|MultiEdit|Write|NotebookEdit" },
# ]
# ///
"""Save work before a command discards it, and refuse what would lose data or secrets for good.

It catches a well-meaning agent's accidents. It is not a sandbox.
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.danger.settings import GUARD_SETTINGS, is_everyday_command
from utils.protocol import Event, Reply, run_hook, tell_person


def handle(event: Event) -> Reply | None:
    settings, problems = GUARD_SETTINGS.inspect(event.cwd)
    reply = None
    if event.tool_name != "Bash" or not is_everyday_command(event.input_text("command"), settings):
        from utils.danger.answer import guard_reply
        from utils.danger.verdict import judge_tool_call

        reply = guard_reply(event, judge_tool_call(event, settings))
    if problems:  # the user's own rules may be off
        from utils.session.once import not_yet_said

        for problem in not_yet_said(event, [" ".join(problems[:3])]):
            reply = reply or tell_person("")
            reply.notice = f"security_guard is running without part of its settings. {problem}"
    return reply


if __name__ == "__main__":
    if sys.argv[1:2] == ["undo"]:  # an exported copy has no `hookrack undo` beside it
        from utils.snapshots.restore_prompt import restore_main

        sys.exit(restore_main())
    run_hook(handle, name="security_guard")
