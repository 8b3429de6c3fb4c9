"""Resuming a turn after an API error: which errors may pass, how long to pause, and when not to wake."""

import os
import re
import time

from utils.away.activity import set_activity
from utils.away.client_record import client_is_alive, client_process_id
from utils.journal import log_error
from utils.jsontypes import JsonObject
from utils.protocol import Event, Reply, wake
from utils.state import StateEdit, read_state
from utils.text import shorten
from utils.transcript.entries import object_at
from utils.transcript.lines import transcript_end
from utils.transcript.reader import read_backward

CLIENT_WAKE_LIMIT = 8  # Claude Code ignores any further wake-up in a row, so retries for hours must be sparse
_AWAY_STRETCH = 6
_LATE_LINE_SECONDS = 5
_PASSING_ERRORS = ("server_error", "overloaded", "rate_limit", "max_output_tokens")
_PASSING_MESSAGES = (
    r"API Error: (?:408|5\d\d)\b|connection|connect to|timed out|timeout|overloaded|socket|network|stream"
    r"|\bE(?:CONN\w+|TIMEDOUT|PIPE|AI_AGAIN)\b"
)
_USAGE_LIMIT_MESSAGES = (
    r"you(?:['’]ve| have) (?:hit|reached) your [\w -]*limit|out of (?:extra )?usage"
    r"|(?:usage|session|weekly|\d-hour) limit reached"
)


def error_may_pass(error: str, message: str) -> bool:
    """Whether trying again can help. `unknown` covers both a bad request and a lost connection."""
    if error != "unknown":
        return error in _PASSING_ERRORS
    return not re.search(r"API Error: 4(?!08)\d\d", message) and bool(
        re.search(_PASSING_MESSAGES, message, re.I)
    )


def usage_limit_reset(event: Event) -> float | None:
    """When the usage limit that ended the turn resets, 0 if that is unknown, or None if it was no such limit.

    The payload calls every 429 a `rate_limit`. The transcript knows better, but may be late.
    """
    if event.text("error") != "rate_limit":
        return None
    last = next((e for e in read_backward(event.transcript_path) if e.kind != "turn_end"), None)
    if last and last.record.get("apiError") == "usage_limit_reached":
        resets = object_at(last.record, "quotaLimits").get("resetsAt")
        return resets if isinstance(resets, int | float) else 0
    return 0 if re.search(_USAGE_LIMIT_MESSAGES, event.text("last_assistant_message"), re.I) else None


def retry_pause(settings: JsonObject, spent: int, longest: float, *, away: bool) -> float | None:
    """The seconds before the next wake-up, or None if there is to be none."""
    retries, growth, cap = settings["max_retries"], 3, settings["max_delay_seconds"]
    if away and retries:
        retries, growth, cap = max(retries, CLIENT_WAKE_LIMIT), _AWAY_STRETCH, cap * _AWAY_STRETCH
    pause: float = min(settings["first_delay_seconds"] * growth ** min(spent, 20), cap, longest)
    return pause if spent < retries else None


def _progressed_since(transcript: str, offset: int) -> bool:
    """Whether a tool ran, a turn was completed or the person spoke. A reply that broke off is no progress."""
    following = "api_error"
    for entry in read_backward(transcript):
        if entry.offset < offset:
            break
        completed = entry.kind == "reply" and entry.stop_reason == "end_turn" and following != "api_error"
        if completed or entry.kind in ("result", "prompt"):
            return True
        following = entry.kind
    return False


def _resumed_since(transcript: str, offset: int, failed_prompt: str) -> bool:
    """Whether anything has started a turn since the error. Lines from before it may be written late."""
    for entry in read_backward(transcript):
        if entry.offset < offset or entry.kind == "api_error":
            # A prompt typed during the failed turn starts the next at once, perhaps before this hook did.
            return entry.kind == "prompt" and entry.record.get("promptId", failed_prompt) != failed_prompt
        if entry.kind in ("prompt", "reply", "result", "notification", "teammate", "interrupt"):
            return True
    return False


def _sleep_unless_called_off(seconds: float, path: str, ticket: str) -> bool:
    """False as soon as a prompt, a later failure or Claude Code's exit has made this wake-up needless."""
    client, deadline = client_process_id(), time.monotonic() + seconds
    while read_state(path).get("ticket") == ticket and (not client or client_is_alive(client)):
        if (left := deadline - time.monotonic()) <= 0:
            return True
        time.sleep(min(left, 1))
    return False


def _left_to_usage_limit(event: Event, path: str, spent: int) -> bool:
    """Claude Code resumes by itself when the limit resets. Waking it before that only fails again."""
    if (resets := usage_limit_reset(event)) is None:
        return False
    with StateEdit(path) as state:
        state["attempts"], ticket = spent, state.get("ticket", "")
    if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0":
        _give_up(event, "at a usage limit, after which `claude -p` does not resume", "Once it has reset,")
        return True
    set_activity(event, "retrying", "paused by a usage limit", resets)
    for _ in range(_LATE_LINE_SECONDS):  # only the transcript says when the limit resets
        if resets or not _sleep_unless_called_off(1, path, ticket):
            break
        if resets := usage_limit_reset(event):
            set_activity(event, "retrying", "paused by a usage limit", resets)
    return True


def _give_up(event: Event, why: str, first_step: str) -> None:
    message = shorten(event.text("last_assistant_message"), 300) or event.text("error")
    set_activity(event, "waiting_for_you", "stopped by an API error")
    log_error(
        "iamok_stop_guard",
        f"Gave up {why}. {message} (session {event.session_id} in {event.cwd})",
        f"{first_step} continue it with `claude --resume {event.session_id}`.",
    )


def resume_after_error(event: Event, path: str, settings: JsonObject, longest_pause: float) -> Reply | None:
    """Pause, then return the wake-up, unless it has become needless. `path` holds the count of retries."""
    error, transcript = event.text("error") or "unknown", event.transcript_path
    retry = error_may_pass(error, event.text("last_assistant_message"))
    ticket, failed_at = os.urandom(8).hex(), transcript_end(transcript)
    with StateEdit(path) as state:
        spent = 0 if _progressed_since(transcript, state.get("offset", 0)) else state.get("attempts", 0)
        state.update(attempts=spent + retry, offset=failed_at, ticket=ticket)
    if _left_to_usage_limit(event, path, spent):
        return None
    if not retry:
        _give_up(event, "at once: waiting cannot fix this", "Fix that, then")
        return None
    if (pause := retry_pause(settings, spent, longest_pause, away=event.away)) is None:
        _give_up(event, f"after {spent} retries", "Once the API is back,")
        return None
    set_activity(event, "retrying", f"{error}, retry {spent + 1}", time.time() + pause)
    due = _sleep_unless_called_off(pause, path, ticket)
    if not due or _resumed_since(transcript, failed_at, event.text("prompt_id")):
        return None
    if _left_to_usage_limit(event, path, spent):  # by now the failed turn's late lines are in
        return None
    with StateEdit(path) as state:
        state["offset"] = transcript_end(transcript)
    set_activity(event, "working")
    advice = " Write less in each reply." if error == "max_output_tokens" else ""
    return wake(
        f"Your last turn was cut off by an API error ({error}, retry {spent + 1}). "
        f"Carry on from where you were, and check whether your last step took effect before you repeat it."
        f"{advice} If you had already finished, reply with just [IAMOK].",
        rule=error,
    )
