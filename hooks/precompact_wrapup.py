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
Nothing is printed: Claude Code would add it to the summariser's instructions.
"""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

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
    run_hook(handle, silent=True, name="precompact_wrapup")
