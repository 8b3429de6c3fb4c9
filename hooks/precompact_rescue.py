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

# For a copy that needs no utils/ beside it: hookrack export precompact_rescue
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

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
    run_hook(handle, silent=True)
