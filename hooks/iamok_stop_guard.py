#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = []
#
# [tool.hookrack]
# group = "stops"
# on = [
#   { event = "StopFailure", asyncRewake = true, timeout = 3700 },
#   { event = "UserPromptSubmit" },
#   { event = "SessionEnd", timeout = 5 },
# ]
# ///
"""Resume a turn that died on a passing API error, after a pause that grows with each failure.

The hook sleeps in the background, then wakes the agent. A prompt or the session's end calls that off: those
two events are watched because the transcript shows the first late and `/clear` not at all.
"""

import os
import re
import sys
import time

# For a copy that needs no utils/ beside it: hookrack export iamok_stop_guard
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from utils.config import Setting, Settings
from utils.journal import log_error
from utils.process import process_exists
from utils.protocol import Event, Reply, run_hook, wake
from utils.state import StateEdit, read_state, session_state_path
from utils.text import shorten
from utils.transcript.lines import transcript_end
from utils.transcript.reader import read_backward

HOOK = "iamok_stop_guard"
LONGEST_PAUSE = 3600  # within the entry's timeout
SETTINGS = Settings(
    HOOK,
    max_retries=Setting(7, "Wake-ups in a row with no progress between them. The client allows 8."),
    first_delay_seconds=Setting(
        5.0, "The pause before the first wake-up. Each later one is 3 times as long."
    ),
    max_delay_seconds=Setting(
        600.0,
        "The longest pause.",
        check=lambda seconds: f"must be at most {LONGEST_PAUSE}" if seconds > LONGEST_PAUSE else None,
    ),
)
PASSING_ERRORS = ("server_error", "overloaded", "rate_limit", "max_output_tokens")
PASSING_TROUBLE = (
    r"API Error: (?:408|5\d\d)\b|connection|connect to|timed out|timeout|overloaded|socket|network|stream"
    r"|\bE(?:CONN\w+|TIMEDOUT|PIPE|AI_AGAIN)\b"
)


def may_pass(error: str, message: str) -> bool:
    """Whether trying again can help. `unknown` covers both a bad request and a lost connection."""
    if error != "unknown":
        return error in PASSING_ERRORS
    return not re.search(r"API Error: 4(?!08)\d\d", message) and bool(
        re.search(PASSING_TROUBLE, message, re.I)
    )


def progressed_since(transcript: str, offset: int) -> bool:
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


def resumed_since(transcript: str, offset: int, failed_prompt: str) -> bool:
    """Whether anything has started a turn since the error. Lines from before it may be written late."""
    for entry in read_backward(transcript):
        if entry.offset < offset or entry.kind == "api_error":
            # A prompt typed during the failed turn starts the next at once, perhaps before this hook did.
            return entry.kind == "prompt" and entry.record.get("promptId", failed_prompt) != failed_prompt
        if entry.kind in ("prompt", "reply", "result", "notification", "teammate", "interrupt"):
            return True
    return False


def sleep_unless_called_off(seconds: float, path: str, ticket: str) -> bool:
    """False as soon as a prompt, a later failure or the client's exit has made this wake-up needless."""
    client = os.environ.get("CLAUDE_PID", "")
    deadline = time.monotonic() + seconds
    while read_state(path).get("ticket") == ticket and (not client.isdigit() or process_exists(int(client))):
        if (left := deadline - time.monotonic()) <= 0:
            return True
        time.sleep(min(left, 1))
    return False


def resume(event: Event, path: str) -> Reply | None:
    error, transcript = event.text("error") or "unknown", event.transcript_path
    message = shorten(event.text("last_assistant_message"), 300) or error
    session = f"session {event.session_id} in {event.cwd}"
    fix = f"continue it with `claude --resume {event.session_id}`."
    retry = may_pass(error, message)
    settings = SETTINGS.load(event.cwd)
    ticket, failed_at = os.urandom(8).hex(), transcript_end(transcript)
    with StateEdit(path) as state:
        spent = 0 if progressed_since(transcript, state.get("offset", 0)) else state.get("attempts", 0)
        state.update(attempts=spent + retry, offset=failed_at, ticket=ticket)
    if not retry:
        log_error(HOOK, f"Gave up on {session}: waiting cannot fix this. {message}", f"Fix that, then {fix}")
        return None
    if spent >= settings["max_retries"]:
        log_error(
            HOOK, f"Gave up on {session} after {spent} retries. {message}", f"Once the API is back, {fix}"
        )
        return None
    pause = min(settings["first_delay_seconds"] * 3 ** min(spent, 20), settings["max_delay_seconds"])
    due = sleep_unless_called_off(pause, path, ticket)
    if not due or resumed_since(transcript, failed_at, event.text("prompt_id")):
        return None
    with StateEdit(path) as state:
        state["offset"] = transcript_end(transcript)  # by now the failed turn's late lines are in
    advice = " Write less in each reply." if error == "max_output_tokens" else ""
    return wake(
        f"Your last turn was cut off by an API error ({error}, retry {spent + 1}). "
        f"Carry on from where you were, and check whether your last step took effect before you repeat it."
        f"{advice} If you had already finished, reply with just [IAMOK].",
        rule=error,
    )


def handle(event: Event) -> Reply | None:
    if event.agent_id:  # a wake-up would go to the main agent, which the client tells anyway
        return None
    path = session_state_path(event.session_id, f"{HOOK}.json")
    if event.name == "StopFailure":
        return resume(event, path)
    if read_state(path).get("ticket"):
        with StateEdit(path) as state:
            state["ticket"] = ""
    return None


if __name__ == "__main__":
    run_hook(handle)
