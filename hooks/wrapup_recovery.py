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

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.protocol import Event, Reply, add_context, run_hook
from utils.wrapup.handover import take_handover


def handle(event: Event) -> Reply | None:
    if event.agent_id or (event.name == "SessionStart" and event.text("source") != "compact"):
        return None
    essentials = take_handover(event.session_id)
    return add_context(essentials) if essentials else None


if __name__ == "__main__":
    run_hook(handle, silent=True, name="wrapup_recovery")
