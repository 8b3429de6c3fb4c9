#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "away"
# recommended = false
# clients = "all"
# on = [
#   { event = "UserPromptSubmit" },
#   { event = "Notification" },
#   { event = "Stop" },
#   { event = "StopFailure" },
#   { event = "SessionEnd", timeout = 3 },
# ]
# ///
"""Tell your phone or desktop when an agent waits for you, ends a long turn or gives up, or a backup fails.

The hook only decides. A detached copy of it does the sending, so that a dead server delays nobody.
"""

import json
import os
import sys
import time

# utils/ is beside hooks/. For a plain copy of this file, `hookrack install` leaves a pointer to it.
_config = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
_folders = (os.path.realpath(f"{__file__}/../.."), f"{_config}/state/hookrack/helpers")
_found = [folder for folder in _folders if os.path.isfile(f"{folder}/utils/hookrack_version.py")]
sys.path.insert(0, _found[0] if _found else sys.exit("This copy lacks its helpers. Use `hookrack export`."))

from utils.away.activity import note_activity
from utils.away.dispatch import DELIVER_FLAG, dispatch_message, notify_state_path, settings_that_run_notify
from utils.away.settings import NOTIFY_TOPIC_VARIABLE, NTFY_SERVER_VARIABLE
from utils.paths import session_root
from utils.protocol import Event, Reply, record_crash, run_hook
from utils.state import StateEdit, read_state

SCRIPT = os.path.realpath(__file__)


def remember_set_up(event: Event) -> None:
    """A timer or a detached job has none of the session's environment, and must find the topic too."""
    seen = {
        "script": SCRIPT,
        "topic": os.environ.get(NOTIFY_TOPIC_VARIABLE, ""),
        "server": os.environ.get(NTFY_SERVER_VARIABLE, ""),
    }
    last_run = read_state(notify_state_path()).get("last_run", {})
    if not seen.items() <= last_run.items() or time.time() - last_run["at"] > 3600:
        project = session_root(event.cwd)
        with StateEdit(notify_state_path()) as state:
            entry = settings_that_run_notify(project)
            state["last_run"] = seen | {"at": time.time(), "project": project, "entry": entry}


def handle(event: Event) -> Reply | None:
    note_activity(event)
    remember_set_up(event)
    if event.name != "UserPromptSubmit":
        from utils.away.messages import message_about

        if message := message_about(event):
            dispatch_message(SCRIPT, message)
    return None


def deliver() -> None:
    from utils.away.delivery import deliver_message

    try:
        deliver_message(json.loads(sys.stdin.buffer.read()))
    except Exception as error:
        record_crash("notify", error)


if __name__ == "__main__":
    if sys.argv[1:] == [DELIVER_FLAG]:
        deliver()
    else:
        run_hook(handle, silent=True, name="notify")
