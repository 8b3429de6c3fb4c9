"""What each session was last seen doing, for `hookrack status` and `notify`.

Any hook that sees a prompt, a stop or the session's end may note it. Noting one event twice does no harm.
"""

import time

from utils.away.client_record import client_is_alive, client_process_id, process_start_mark
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.paths import session_folder
from utils.protocol import Event
from utils.state import StateEdit, read_state, state_path
from utils.transcript.machine_text import is_machine_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    SessionState = Literal["working", "waiting_for_you", "waiting_on_job", "retrying", "dead"]

DIALOG_OPEN = "a dialog is open"
FORGET_SESSION_SECONDS = 14 * 86400
_ACTIVITY_DEFAULTS: JsonObject = {
    **dict.fromkeys(("state", "detail", "cwd", "transcript_path", "process_start"), ""),
    **dict.fromkeys(("since", "until", "turn_started"), 0.0),
    "pid": 0,
}


def complete_activity(stored: object) -> JsonObject:
    known = stored if isinstance(stored, dict) else {}
    return {
        key: known[key] if isinstance(known.get(key), type(default)) else default
        for key, default in _ACTIVITY_DEFAULTS.items()
    }


def _activities_in(stored: JsonObject) -> dict[str, JsonObject]:
    sessions = stored.get("sessions")
    return {k: complete_activity(v) for k, v in sessions.items()} if isinstance(sessions, dict) else {}


def read_activities() -> dict[str, JsonObject]:
    """By session id."""
    return _activities_in(read_state(state_path("activity.json")))


def session_activity(session_id: str) -> JsonObject:
    return complete_activity(read_activities().get(session_id))


def _is_worth_keeping(activity: JsonObject) -> bool:
    recent = time.time() - activity["since"] < FORGET_SESSION_SECONDS
    return recent or bool(activity["pid"] and client_is_alive(activity["pid"], activity["process_start"]))


def _begins_turn(event: Event, before: JsonObject) -> bool:
    """A wake-up by a job or after an API error goes on with the turn that the person began."""
    resting = before["state"] in ("", "waiting_for_you")
    return event.name == "UserPromptSubmit" and (resting or not is_machine_text(event.text("prompt")))


def set_activity(event: Event, state: "SessionState | None", detail: str = "", until: float = 0) -> None:
    """Store a session's state, or with None forget the session. A failure here must not stop the hook."""
    if event.agent_id or not event.session_id:
        return
    try:
        with StateEdit(state_path("activity.json"), timeout=2) as stored:
            sessions = {k: v for k, v in _activities_in(stored).items() if _is_worth_keeping(v)}
            before = complete_activity(sessions.pop(event.session_id, None))
            pid = 0 if event.payload.get("client") else client_process_id()  # another agent does not say
            if state:
                sessions[event.session_id] = {
                    "state": state,
                    "detail": detail,
                    "since": time.time(),
                    "until": float(until),
                    "turn_started": time.time() if _begins_turn(event, before) else before["turn_started"],
                    "cwd": before["cwd"] or session_folder(event.cwd),
                    "transcript_path": event.transcript_path or before["transcript_path"],
                    "pid": pid,
                    "process_start": process_start_mark(pid),
                }
            stored["sessions"] = sessions
    except (OSError, UserError):
        return


def jobs_at_stop(event: Event) -> str:
    """The background work that a Stop lists, in a line. An idle teammate is listed too, and is no job."""
    tasks = event.payload.get("background_tasks")
    names = [
        str(task.get("description") or task.get("command") or task.get("id"))
        for task in (tasks if isinstance(tasks, list) else ())
        if isinstance(task, dict)
        and task.get("status", "running") in ("running", "pending")
        and task.get("type") != "teammate"
    ]
    if not names:
        return ""
    from utils.away.excerpts import safe_excerpt

    return safe_excerpt("; ".join(names), 200)


def note_activity(event: Event) -> None:
    if event.name == "UserPromptSubmit":
        set_activity(event, "working")
    elif event.name == "Stop":
        jobs = jobs_at_stop(event)
        set_activity(event, "waiting_on_job" if jobs else "waiting_for_you", jobs)
    elif event.name == "SessionEnd":
        set_activity(event, None)
