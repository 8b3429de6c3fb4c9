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
#   { event = "SessionEnd", timeout = 5 },
# ]
# ///
"""Tell your phone or desktop when an agent waits for you, ends a long turn or gives up, or a backup fails.

The hook only decides. A detached copy of it does the sending, so that a dead server delays nobody.
"""

import json
import os
import sys
import time

# For a copy that needs no utils/ beside it: hookrack export notify
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from utils.away.activity import DIALOG_OPEN, note_activity, session_activity, set_activity
from utils.away.dispatch import DELIVER_FLAG, dispatch_message, notify_state_path, settings_that_run_notify
from utils.away.durations import format_duration
from utils.away.settings import NOTIFY_SETTINGS, NOTIFY_TOPIC_VARIABLE, NTFY_SERVER_VARIABLE
from utils.jsontypes import JsonObject
from utils.paths import session_root
from utils.protocol import Event, Reply, record_crash, run_hook
from utils.state import StateEdit, read_state, session_state_path

SCRIPT = os.path.realpath(__file__)
DIALOGS = ("permission_prompt", "worker_permission_prompt", "elicitation_dialog", "agent_needs_input", "")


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


def last_prompt_time(transcript_path: str) -> float:
    from utils.transcript.reader import may_hold_typed_text, read_backward

    entries = read_backward(transcript_path, keep=may_hold_typed_text)
    return next((entry.epoch_seconds for entry in entries if entry.kind in ("prompt", "command")), 0)


def on_stop(event: Event, activity: JsonObject) -> JsonObject | None:
    started, now = activity["turn_started"] or last_prompt_time(event.transcript_path), time.time()
    if not started or now - started < NOTIFY_SETTINGS.load(event.cwd)["long_turn_seconds"]:
        return None
    with StateEdit(session_state_path(event.session_id, "notify.json")) as state:
        state["stopped_at"] = now  # a sender that still waits on an earlier stop gives way
    if activity["state"] == "waiting_on_job":  # the job will wake the agent, and the turn goes on
        return None
    headline, text = f"Finished after {format_duration(now - started)}", event.text("last_assistant_message")
    return {"reason": "finished", "headline": headline, "text": text, "stopped_at": now}


def on_notification(event: Event, activity: JsonObject) -> JsonObject | None:
    from utils.away.excerpts import pending_call

    kind, said = event.text("notification_type"), event.text("message")
    jobs = activity["detail"] if activity["state"] == "waiting_on_job" else ""
    if kind == "idle_prompt" and activity["detail"] == jobs:  # any other detail is an API error's
        return {"reason": "idle", "headline": "Waiting for you", "text": jobs and f"Still running: {jobs}"}
    if kind not in DIALOGS:
        return None
    set_activity(event, "waiting_for_you", DIALOG_OPEN)
    if read_state(session_state_path(event.session_id, "remote_approval.json")).get("until", 0) > time.time():
        return None  # the phone has this request already, with buttons
    text = pending_call(event.transcript_path) or said
    return {"reason": "waiting", "headline": "Waiting for your permission or answer", "text": text}


def on_api_error(event: Event, activity: JsonObject) -> JsonObject:
    text = event.text("last_assistant_message") or event.text("error")
    return {
        "reason": "gave_up",
        "headline": "Stopped by an API error",
        "text": text,
        "failed_at": time.time(),
    }


def handle(event: Event) -> Reply | None:
    note_activity(event)
    remember_set_up(event)
    decide = {"Stop": on_stop, "Notification": on_notification, "StopFailure": on_api_error}.get(event.name)
    if decide is None or (event.agent_id and event.name != "Notification"):
        return None
    activity = session_activity(event.session_id)
    if message := decide(event, activity):
        started = activity["turn_started"]
        turn = started and f"{event.session_id} {started} {activity['state'] == 'waiting_on_job'}"
        message |= {"session_id": event.session_id, "turn": turn, "project": session_root(event.cwd)}
        dispatch_message(SCRIPT, message | {"text": message["text"][:8000]})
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
        run_hook(handle, silent=True)
