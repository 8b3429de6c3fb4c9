"""Which events are worth a message from `notify`, and what it says."""

import os
import time

from utils.away.activity import DIALOG_OPEN, session_activity, set_activity
from utils.away.durations import format_duration
from utils.away.settings import NOTIFY_SETTINGS
from utils.jsontypes import JsonObject
from utils.paths import session_root
from utils.protocol import Event
from utils.state import StateEdit, read_state, session_state_path
from utils.verify.turn import waits_on_background_work

# Old versions of Claude Code name no kind.
_DIALOG_KINDS = (
    "permission_prompt",
    "worker_permission_prompt",
    "elicitation_dialog",
    "agent_needs_input",
    "",
)


def _last_prompt_time(transcript_path: str) -> float:
    from utils.transcript.reader import may_hold_typed_text, read_backward

    entries = read_backward(transcript_path, keep=may_hold_typed_text)
    return next((entry.epoch_seconds for entry in entries if entry.kind in ("prompt", "command")), 0)


def _on_stop(event: Event, activity: JsonObject) -> JsonObject | None:
    started, now = activity["turn_started"] or _last_prompt_time(event.transcript_path), time.time()
    if not started or now - started < NOTIFY_SETTINGS.load(event.cwd)["long_turn_seconds"]:
        return None
    with StateEdit(session_state_path(event.session_id, "notify.json")) as state:
        state["stopped_at"] = now  # a sender that still waits on an earlier stop gives way
    if activity["state"] == "waiting_on_job" and waits_on_background_work(event):
        return None  # the job will wake the agent, and the turn goes on
    headline, text = f"Finished after {format_duration(now - started)}", event.text("last_assistant_message")
    return {"reason": "finished", "headline": headline, "text": text, "stopped_at": now}


def _on_notification(event: Event, activity: JsonObject) -> JsonObject | None:
    from utils.away.excerpts import pending_call

    kind, said = event.text("notification_type"), event.text("message")
    jobs = activity["detail"] if activity["state"] == "waiting_on_job" else ""
    if kind == "idle_prompt" and activity["detail"] == jobs:  # any other detail is an API error's
        return {"reason": "idle", "headline": "Waiting for you", "text": jobs and f"Still running: {jobs}"}
    if kind not in _DIALOG_KINDS:
        return None
    set_activity(event, "waiting_for_you", DIALOG_OPEN)
    if read_state(session_state_path(event.session_id, "remote_approval.json")).get("until", 0) > time.time():
        return None  # the phone has this request already, with buttons
    text = pending_call(event.transcript_path) or said
    return {"reason": "waiting", "headline": "Waiting for your permission or answer", "text": text}


def _on_api_error(event: Event, activity: JsonObject) -> JsonObject:
    text = event.text("last_assistant_message") or event.text("error")
    return {
        "reason": "gave_up",
        "headline": "Stopped by an API error",
        "text": text,
        "failed_at": time.time(),
    }


def _on_session_end(event: Event, activity: JsonObject) -> JsonObject | None:
    """A one-shot `claude -p` exits on an API error without waiting for its StopFailure hooks."""
    if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0":
        return None
    from utils.transcript.reader import read_backward

    last = next((entry for entry in read_backward(event.transcript_path) if entry.kind != "turn_end"), None)
    if last is None or last.kind != "api_error":
        return None
    return {"reason": "gave_up", "headline": "Stopped by an API error", "text": last.text}


_MESSAGE_MAKERS = {
    "Stop": _on_stop,
    "Notification": _on_notification,
    "StopFailure": _on_api_error,
    "SessionEnd": _on_session_end,
}


def message_about(event: Event) -> JsonObject | None:
    """What to hand to `deliver_message`, if anything."""
    make = _MESSAGE_MAKERS.get(event.name)
    if make is None or (event.agent_id and event.name != "Notification"):
        return None
    activity = session_activity(event.session_id)
    if not (message := make(event, activity)):
        return None
    started = activity["turn_started"]
    return message | {
        "text": message["text"][:8000],
        "session_id": event.session_id,
        "turn": started and f"{event.session_id} {started} {activity['state'] == 'waiting_on_job'}",
        "project": session_root(event.cwd),
    }
