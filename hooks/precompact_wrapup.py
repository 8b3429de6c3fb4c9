#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "session"
# recommended = true
# on = [{ event = "PreCompact", timeout = 120 }]
# ///
"""Before a compaction, write down the git state, live work and what you ruled out, word for word.

No model is asked. PreCompact cannot add context, so wrapup_recovery delivers the file afterwards.
Nothing is printed: the client would add it to the summariser's instructions.
"""

import os
import sys

# For a copy that needs no utils/ beside it: hookrack export precompact_wrapup
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from utils.files import write_atomically
from utils.protocol import Event, run_hook
from utils.state import StateEdit, session_state_path
from utils.wrapup.handover import leave_handover
from utils.wrapup.status import update_status
from utils.wrapup.template import render_essentials, render_wrapup


def handle(event: Event) -> None:
    if event.agent_id:  # a subagent is compacting; the session id and the transcript are its parent's
        return
    path = session_state_path(event.session_id, "wrapup.md")
    with StateEdit(session_state_path(event.session_id, "wrapup.json")) as status:
        update_status(status, event)
        write_atomically(path, render_wrapup(status).encode(errors="replace"))
        leave_handover(event.session_id, render_essentials(status, path))


if __name__ == "__main__":
    run_hook(handle, silent=True)
