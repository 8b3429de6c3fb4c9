#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "memory"
# clients = "all"
# slow = true
# on = [
#     { event = "UserPromptSubmit", timeout = 30, slow = false },
#     { event = "SessionStart", timeout = 30 },
#     { event = "PreToolUse", matcher = "Bash|Read|Edit|MultiEdit|Write|NotebookEdit", slow = false },
# ]
# ///
"""Give the model your saved memories at the start, and again at the prompt or tool call that they bear on.

A session begins with the whole store while it fits, and so does the context after a compaction. Past that,
search supplies the rest. A memory that is tied to a path or command comes with the first call to touch it.
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.memory.tie_files import may_touch_a_tie
from utils.protocol import Event, Reply, run_hook

PATH_KEYS = ("file_path", "notebook_path", "path")


def handle(event: Event) -> Reply | None:
    if event.name == "PreToolUse":
        command = event.input_text("command")
        files = [name for key in PATH_KEYS if (name := event.input_text(key))]
        if not may_touch_a_tie(" ".join([event.cwd, command, *files])):
            return None
    elif event.agent_id or event.name not in ("SessionStart", "UserPromptSubmit"):
        return None
    from utils.memory.recall import SessionRecall

    recall = SessionRecall(event)
    if event.name == "PreToolUse":
        reply = recall.for_call(command, files)
    else:
        reply = recall.at_start() if event.name == "SessionStart" else recall.for_prompt()
    return recall.with_warnings(reply)


if __name__ == "__main__":
    run_hook(handle, silent=True, name="memory_recall")
