#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "session"
# recommended = false
# on = [{ event = "PreToolUse", matcher = "Read|Edit|Write|MultiEdit" }]
# ///
"""Remind the agent that a generated `CLAUDE.md` is changed through its template."""

import os
import sys

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.paths import config_dir
from utils.protocol import Event, Reply, add_context, run_hook
from utils.session.generated_paths import TEMPLATE_FILE, is_generated_claude_md


def handle(event: Event) -> Reply | None:
    path = os.path.join(event.cwd, os.path.expanduser(event.input_text("file_path")))
    if not is_generated_claude_md(path):
        return None
    template, env_configs = (os.path.join(config_dir(), name) for name in (TEMPLATE_FILE, "env-configs"))
    return add_context(
        f"{path} is generated at each session start. Changes belong in {template}, or in "
        f"{env_configs}/<environment>.md if they are for some machines only. An edit made here "
        "reaches no other machine, and stops this file from being regenerated."
    )


if __name__ == "__main__":
    run_hook(handle, name="claude_md_edit_reminder")
