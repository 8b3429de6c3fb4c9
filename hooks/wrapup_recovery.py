#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "session"
# recommended = true
# on = [{ event = "SessionStart", matcher = "compact" }, { event = "UserPromptSubmit" }]
# ///
"""After a compaction, give the model the essentials of precompact_wrapup's wrap-up, once.

They go to the session that was compacted, as it starts again or else with its next prompt.
"""

import os
import sys

# For a copy that needs no utils/ beside it: hookrack export wrapup_recovery
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from utils.protocol import Event, Reply, add_context, run_hook
from utils.wrapup.handover import take_handover


def handle(event: Event) -> Reply | None:
    if event.agent_id or (event.name == "SessionStart" and event.text("source") != "compact"):
        return None
    essentials = take_handover(event.session_id)
    return add_context(essentials) if essentials else None


if __name__ == "__main__":
    run_hook(handle, silent=True)
