"""How each event changes the tracker's file of live work."""

import os
import time

from utils.inflight import (
    MAIN_OWNER,
    inflight_path,
    launched_work,
    stopped_work_id,
    surviving_work,
    work_expiry,
    work_item,
)
from utils.jsontypes import JsonObject
from utils.protocol import Event
from utils.state import StateEdit, session_state_path
from utils.transcript.entries import object_at, text_at
from utils.transcript.notifications import task_notifications

WorkById = dict[str, JsonObject]

_LAUNCH_RACE_SECONDS = 5
_STALE_LIST_SECONDS = 30  # how long after an item's end a list made before that may still arrive


def _ended_by(event: Event) -> list[str]:
    if event.name == "UserPromptSubmit":
        return [report.task_id for report in task_notifications(event.text("prompt")) if report.finished]
    response = object_at(event.payload, "tool_response")
    return list(filter(None, [stopped_work_id(event.tool_name, event.tool_input, response)]))


def _track_launch(work: WorkById, event: Event, now: float) -> None:
    response = object_at(event.payload, "tool_response")
    if item := launched_work(event.tool_name, event.tool_input, response, event.agent_id or MAIN_OWNER, now):
        work[item["id"]] = item


def _listed_work(event: Event) -> WorkById:
    """Stop's two lists as one. Crons come without a `type`."""
    items = [*event.payload["background_tasks"], *(event.payload.get("session_crons") or [])]
    return {
        item["id"]: {"type": "cron"} | item
        for item in items
        if isinstance(item, dict)
        and text_at(item, "id")
        and item.get("status", "running") in ("running", "pending")
    }


def _reconcile(work: WorkById, event: Event, now: float, ended: JsonObject) -> None:
    """Claude Code's list says what is live; only we know who started it."""
    listed = _listed_work(event)
    # The list has ids of its own for teammates, so those are told apart by their descriptions.
    teammates = [
        item for item in work.values() if item.get("kind") == "teammate" and item["id"] not in listed
    ]
    known, stopping = dict(work), event.agent_id or MAIN_OWNER
    work.clear()
    for work_id, details in listed.items():
        kind = text_at(details, "type")
        if work_id in ended and work_id not in known and kind != "subagent":  # only an agent can be resumed
            continue
        item = known.pop(work_id, None) or work_item(work_id, kind, "", details, now)
        if kind == "teammate" and not item["owner"]:
            same = [each for each in teammates if each["description"] == item["description"]]
            item = next((known.pop(each["id"]) for each in same if each["id"] in known), item)
        item["expires_at"] = max(item["expires_at"], work_expiry(kind, now))
        work[item["id"]] = item
    for item in known.values():  # another agent may have launched it since the list was made
        just_started = now - item["started_at"] < _LAUNCH_RACE_SECONDS and os.path.exists(item["output_file"])
        if just_started and item["owner"] not in (stopping, ""):
            work[item["id"]] = item


def _same_client(event: Event, stored: JsonObject, client_pid: int | None) -> bool:
    """A session that another client resumes has lost its work, even if the old process id is in use again."""
    return event.text("source") == "compact" or (
        client_pid is not None and client_pid == stored.get("client_pid")
    )


def _hand_over(work: WorkById, event: Event, client_pid: int, now: float) -> None:
    """Work outlives `/clear`, which ends one session and starts another in the same client."""
    with StateEdit(session_state_path(f"client-{client_pid}", "cleared.json")) as parked:
        if event.name == "SessionEnd":
            parked["work"] = list(work.values())
            work.clear()
        else:
            work.update((item["id"], item) for item in surviving_work(parked, now))
            parked.clear()


def track_event(event: Event) -> None:
    pid = os.environ.get("CLAUDE_PID", "")
    client_pid = int(pid) if pid.isdecimal() else None
    with StateEdit(inflight_path(event.session_id), timeout=30) as stored:
        now = time.time()
        work = {item["id"]: item for item in surviving_work(stored, now)}
        ended = {key: at for key, at in object_at(stored, "ended").items() if now - at < _STALE_LIST_SECONDS}
        if event.name in ("PostToolUse", "UserPromptSubmit"):
            _track_launch(work, event, now)
            for work_id in _ended_by(event):
                work.pop(work_id, None)
                ended[work_id] = round(now)
        elif event.name in ("Stop", "SubagentStop"):
            if isinstance(event.payload.get("background_tasks"), list):  # old clients send no list
                _reconcile(work, event, now, ended)
        elif client_pid and "clear" in (event.text("reason"), event.text("source")):
            _hand_over(work, event, client_pid, now)
        elif event.name == "SessionEnd" or not _same_client(event, stored, client_pid):
            work.clear()
        stored.update(
            session_id=event.session_id, client_pid=client_pid, work=list(work.values()), ended=ended
        )
