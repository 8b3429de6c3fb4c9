"""Counting a command's failures in a row."""

from hashlib import sha256

from utils.background.past_runs import command_key
from utils.protocol import Event
from utils.state import StateEdit, session_state_path
from utils.stuck.failing_tests import reports_failing_tests
from utils.transcript.entries import text_at
from utils.transcript.reader import agent_transcript_path, read_backward

_COMMANDS_TRACKED = 50


def _succeeded_since(transcript: str, command: str, failed_call: str) -> bool:
    """Whether the command has worked since that call failed."""
    outputs: dict[str, str] = {}
    for entry in read_backward(transcript):
        outputs.update((result.call_id, result.text) for result in entry.results if not result.is_error)
        for call in reversed(entry.calls):
            if call.id == failed_call:
                return False
            exited_0 = call.id in outputs and command_key(text_at(call.input, "command")) == command
            if exited_0 and not reports_failing_tests(outputs[call.id]):
                return True
    return False


def count_failure(event: Event) -> int | None:
    """The length of the streak, or None if this call is counted already. Commands are stored as hashes."""
    command, call_id = command_key(event.input_text("command")), event.text("tool_use_id")
    key = sha256(f"{event.agent_id} {command}".encode(errors="replace")).hexdigest()[:16]
    transcript = agent_transcript_path(event.transcript_path, event.agent_id)
    with StateEdit(session_state_path(event.session_id, "advise_when_stuck.json")) as state:
        streaks = state.setdefault("streaks", {})
        if call_id and streaks.get(key, {}).get("call") == call_id:  # it matched two of the hook's entries
            return None
        streak = streaks.pop(key, None)
        going_on = streak and not _succeeded_since(transcript, command, streak["call"])
        failures: int = streak["failures"] + 1 if going_on else 1
        streaks[key] = {"failures": failures, "call": call_id}
        state["streaks"] = dict(list(streaks.items())[-_COMMANDS_TRACKED:])
    return failures
