#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "memory"
# recommended = false
# on = [{ event = "PreCompact", timeout = 300 }]
# ///
"""Before a compaction, queue the lessons in all that you typed, even mid-turn or when rejecting a tool call.

It prints nothing: Claude Code would add any output to the summariser's instructions.
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.learning.mining import mine_transcripts
from utils.learning.queue import LessonQueue
from utils.protocol import Event, run_hook

RESCUED_PER_RUN = 20


def handle(event: Event) -> None:
    queue = LessonQueue(event.cwd)
    paths = [event.transcript_path]
    if found := mine_transcripts(paths, queue.known_ids(), RESCUED_PER_RUN, "rescue", event.session_id):
        queue.add(found)


if __name__ == "__main__":
    run_hook(handle, silent=True, name="precompact_rescue")
