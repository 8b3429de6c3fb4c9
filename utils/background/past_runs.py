"""How long a command took when it last ran. The project's transcripts show it, so no hook has to time it."""

import os
import re
import time
from collections.abc import Iterator
from itertools import islice

from utils.transcript.entries import ToolCall, TranscriptEntry, text_at
from utils.transcript.notifications import task_notifications
from utils.transcript.reader import read_backward, read_forward

_RECENT_SECONDS = 7 * 24 * 3600
_RECENT_SESSIONS = 5
_RECENT_RUNS = 3


def command_key(command: str) -> str:
    """The same for `pytest` and `pytest 2>&1 | tail -5`, which differ only in how much they show."""
    return re.sub(r"(?: 2>&1| ?\| ?(?:tail|head)(?: -n)?(?: -?\d+)?)+$", "", " ".join(command.split()))


def _recent_transcripts(current: str) -> list[str]:
    """Claude Code keeps a project's sessions in one folder."""
    try:
        files = [file for file in os.scandir(os.path.dirname(current)) if file.name.endswith(".jsonl")]
        files.sort(key=lambda file: file.stat().st_mtime, reverse=True)
    except OSError:
        return []
    return [file.path for file in files[:_RECENT_SESSIONS]]


def _mentions_after(path: str, reply: TranscriptEntry, word: str) -> Iterator[TranscriptEntry]:
    needle = word.encode(errors="replace")
    return read_forward(path, reply.offset, keep=lambda line: needle in line)


def _seconds_taken(path: str, reply: TranscriptEntry, call: ToolCall) -> float | None:
    """None for a run that shows nothing: a failed one may have ended early."""
    results = ((e, result) for e in _mentions_after(path, reply, call.id) for result in e.results)
    end, result = next((pair for pair in results if pair[1].call_id == call.id), (None, None))
    if not (end and result) or result.is_error:
        return None
    if not (task_id := text_at(result.response, "backgroundTaskId")):
        return end.epoch_seconds - reply.epoch_seconds
    for entry in _mentions_after(path, reply, f"<task-id>{task_id}<"):
        for report in task_notifications(entry.text):
            if report.task_id == task_id and report.finished:
                return None if report.status == "failed" else entry.epoch_seconds - reply.epoch_seconds
    return float("inf")


def _durations(key: str, transcript_path: str) -> Iterator[float]:
    """The latest first."""
    needle = max(re.findall(r"[\w-]+", key, re.ASCII), key=len, default="").encode()
    for path in _recent_transcripts(transcript_path):
        for reply in read_backward(path, keep=lambda line: needle in line and b'"Bash"' in line):
            if time.time() - reply.epoch_seconds > _RECENT_SECONDS:
                break
            same = (call for call in reply.calls if command_key(text_at(call.input, "command")) == key)
            yield from (taken for call in same if (taken := _seconds_taken(path, reply, call)) is not None)


def lately_ran_within(seconds: float, command: str, transcript_path: str) -> bool:
    """Whether the command has run in this project in the past week, and its latest runs were that quick."""
    latest = list(islice(_durations(command_key(command), transcript_path), _RECENT_RUNS))
    return bool(latest) and max(latest) <= seconds
