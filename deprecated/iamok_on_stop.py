#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "stops"
# on = [{ event = "Stop" }]
# ///
"""Retired: on Stop, continue a turn that ended on an API error. See CLAUDE.md beside this file."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from utils.protocol import Event, Reply, block, run_hook
from utils.transcript.reader import read_backward


def ended_on_api_error(transcript: str) -> bool:
    latest = next((entry for entry in read_backward(transcript) if entry.kind != "turn_end"), None)
    return latest is not None and latest.kind == "api_error"


def handle(event: Event) -> Reply | None:
    # One retry for each turn is its whole budget.
    if event.payload.get("stop_hook_active") or not ended_on_api_error(event.transcript_path):
        return None
    return block(
        "Your last turn was cut off by an API error. Carry on, or reply [IAMOK] if you had finished.",
        rule="api-error",
    )


if __name__ == "__main__":
    run_hook(handle)
