#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
# ///
"""Retired: hand the wrap-up to the model in PreCompact's own answer.

Claude Code rejects `hookSpecificOutput` on PreCompact, so after an automatic compaction the model never
sees this text, and after /compact only as a quotation in an error message. Use hooks/precompact_wrapup.py
with hooks/wrapup_recovery.py, which go through a file.
"""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from utils.jsontypes import JsonObject
from utils.protocol import Event, Reply, add_context, run_hook
from utils.wrapup.status import update_status
from utils.wrapup.template import render_wrapup


def handle(event: Event) -> Reply:
    status: JsonObject = {}
    update_status(status, event)
    return add_context(render_wrapup(status))


if __name__ == "__main__":
    run_hook(handle, silent=True)
