#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "safety"
# recommended = false
# on = [{ event = "PreToolUse", matcher = "mcp__.*" }]
# ///
"""Refuse one MCP tool, by default the download of an arXiv paper, in favour of a skill that you prefer."""

import json
import os
import sys
from collections.abc import Callable
from fnmatch import fnmatch
from hashlib import sha256

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.config import Setting, Settings
from utils.jsontypes import JsonObject
from utils.protocol import Event, Reply, deny, opted_out, run_hook
from utils.state import StateEdit, session_state_path

SETTINGS = Settings(
    "deny_download_arxiv",
    tools=Setting(
        ["mcp__*arxiv*__download*", "mcp__*__download_arxiv*"],
        "The names under which the MCP tool is refused. `*` stands for any text.",
    ),
    skill=Setting("", "The name of the skill to use in its place."),
)


def is_retry(event: Event) -> bool:
    """An MCP call has no room for a tag, so the opt-out is to repeat it. Each refusal allows one repeat."""
    call = json.dumps([event.agent_id, event.tool_name, event.tool_input], sort_keys=True)
    digest = sha256(call.encode()).hexdigest()
    with StateEdit(session_state_path(event.session_id, "deny_download_arxiv.json")) as refused:
        if refused.pop(digest, False):
            return True
        refused[digest] = True
    return False


def judge(event: Event, settings: JsonObject, was_refused: Callable[[Event], bool]) -> Reply | None:
    if not any(fnmatch(event.tool_name.lower(), name.strip().lower()) for name in settings["tools"]):
        return None
    if was_refused(event):
        return opted_out("preferred-skill")
    skill = f"the `{settings['skill']}` skill" if settings["skill"] else "a skill that does the same job"
    return deny(
        f"The user prefers {skill} to {event.tool_name}. Use that instead. "
        "If you have no such skill or it cannot do this, repeat this exact call and it will pass.",
        "preferred-skill",
    )


def handle(event: Event) -> Reply | None:
    return judge(event, SETTINGS.load(event.cwd), is_retry)


if __name__ == "__main__":
    run_hook(handle, name="deny_download_arxiv")
