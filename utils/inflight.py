"""A session's live background work: the file that `inflight_tracker` keeps, and a way to do without it."""

import os
import time

from utils.jsontypes import JsonObject
from utils.process import process_exists
from utils.state import read_state, session_state_path
from utils.text import shorten
from utils.transcript.entries import text_at
from utils.transcript.notifications import task_notifications
from utils.transcript.task_output import task_output_closed

MAIN_OWNER = "main"
# How long an item is believed without news of it. Each Stop that lists the item starts this again.
WORK_LIFETIME_SECONDS = {"shell": 2 * 3600, "cron": 7 * 24 * 3600}
_OTHER_WORK_SECONDS = 12 * 3600
_EXPIRY_GRACE_SECONDS = 60
_WORK_FIELDS = {
    **dict.fromkeys(("id", "kind", "owner", "description", "command", "output_file"), str),
    **dict.fromkeys(("started_at", "expires_at"), int),
}
_LAUNCH_MARKS = (b'"backgroundTaskId"', b'"agentId"', b'"taskId"', b'"humanSchedule"', b'"task_id"', b'{"id"')


def inflight_path(session_id: str) -> str:
    return session_state_path(session_id, "inflight.json")


def work_expiry(kind: str, now: float) -> int:
    return round(now + WORK_LIFETIME_SECONDS.get(kind, _OTHER_WORK_SECONDS) + _EXPIRY_GRACE_SECONDS)


def work_item(work_id: str, kind: str, owner: str, details: JsonObject, now: float) -> JsonObject:
    """An entry of the file. `details` is a tool's input, or an item of Stop's lists."""
    from utils.redact import redact

    def brief(key: str) -> str:
        return shorten(redact(text_at(details, key)[:4000]), 200)

    return {
        "id": work_id,
        "kind": kind,
        "owner": owner,
        "description": brief("description") or brief("command") or brief("prompt"),
        "command": brief("command"),
        "output_file": "",
        "started_at": round(now),
        "expires_at": work_expiry(kind, now),
    }


def launched_work(
    tool: str, tool_input: JsonObject, response: JsonObject, owner: str, now: float
) -> JsonObject | None:
    """The work that a tool call left running. The response decides: a timeout backgrounds a command too."""
    agent_kinds = {"async_launched": "subagent", "teammate_spawned": "teammate"}
    kind, id_key = {
        "Bash": ("shell", "backgroundTaskId"),
        "Monitor": ("monitor", "taskId"),
        "CronCreate": ("cron", "id"),
        "Agent": (agent_kinds.get(text_at(response, "status"), ""), "agentId"),
    }.get("Agent" if tool == "Task" else tool, ("", ""))
    if not (kind and text_at(response, id_key)):
        return None
    item = work_item(response[id_key], kind, owner, tool_input, now)
    item["output_file"] = text_at(response, "backgroundOutputPath") or text_at(response, "outputFile")
    lifetime_ms, fires_at_ms = (
        response.get("timeoutMs") or response.get("maxAgeMs"),
        response.get("nextFireAt"),
    )
    if isinstance(fires_at_ms, int) and response.get("recurring") is False:
        item["expires_at"] = fires_at_ms // 1000 + _EXPIRY_GRACE_SECONDS
    elif isinstance(lifetime_ms, int) and not response.get("persistent"):
        item["expires_at"] = round(now) + lifetime_ms // 1000 + _EXPIRY_GRACE_SECONDS
    return item


def stopped_work_id(tool: str, tool_input: JsonObject, response: JsonObject) -> str:
    """The work that a successful call ended, or nothing."""
    if tool in ("TaskStop", "KillShell", "KillBash"):
        return (
            text_at(response, "task_id") or text_at(tool_input, "task_id") or text_at(tool_input, "shell_id")
        )
    return text_at(tool_input, "id") if tool == "CronDelete" else ""


def _still_running(item: object, now: float) -> bool:
    if not (
        isinstance(item, dict) and all(isinstance(item.get(k), kind) for k, kind in _WORK_FIELDS.items())
    ):
        return False
    return item["expires_at"] > now and not task_output_closed(item["output_file"])


def surviving_work(stored: JsonObject, now: float) -> list[JsonObject]:
    """The items of a tracker file that have not expired, finished unannounced or died with their client."""
    pid, work = stored.get("client_pid"), stored.get("work")
    if not isinstance(work, list) or (isinstance(pid, int) and not process_exists(pid)):
        return []
    return [item for item in work if _still_running(item, now)]


def _may_start_or_end_work(line: bytes) -> bool:
    response = line[line.rfind(b'"toolUseResult":') :]
    return b"task-notification" in line or any(mark in response for mark in _LAUNCH_MARKS)


def _work_in_transcript(path: str, owner: str) -> list[JsonObject]:
    """What was launched in a transcript's recent part, and has not ended there."""
    from utils.transcript.reader import read_backward

    work: dict[str, JsonObject] = {}
    latest_first = list(read_backward(path, keep=_may_start_or_end_work))
    if not (results := [result for entry in latest_first for result in entry.results]):
        return []
    # The calls are most of what there is to parse, so fetch only those that these results answer.
    wanted = {result.call_id.encode(errors="replace") for result in results}
    replies = read_backward(path, keep=lambda line: not wanted.isdisjoint(_call_ids_in(line)))
    calls = {call.id: call for reply in replies for call in reply.calls}
    for entry in reversed(latest_first):
        for report in task_notifications(entry.text):
            if report.finished:
                work.pop(report.task_id, None)
        for result in entry.results:
            if (call := calls.get(result.call_id)) and not result.is_error:
                work.pop(stopped_work_id(call.name, call.input, result.response), None)
                if item := launched_work(call.name, call.input, result.response, owner, entry.epoch_seconds):
                    work[item["id"]] = item
    return list(work.values())


def _call_ids_in(line: bytes) -> list[bytes]:
    return [after[:80].split(b'"')[1] for after in line.split(b'"id":')[1:] if b'"' in after[:80]]


def live_work(session_id: str, transcript_path: str = "", agent_id: str = "") -> list[JsonObject]:
    """The session's live work, oldest first; with `agent_id`, only what that agent started.

    Without the tracker's file this reads the end of the caller's transcript, and so knows only of the
    caller's own recent launches.
    """
    now = time.time()
    if os.path.exists(path := inflight_path(session_id)):
        return [item for item in surviving_work(read_state(path), now) if agent_id in ("", item.get("owner"))]
    from utils.transcript.reader import agent_transcript_path

    found = _work_in_transcript(agent_transcript_path(transcript_path, agent_id), agent_id or MAIN_OWNER)
    return [item for item in found if _still_running(item, now)]
