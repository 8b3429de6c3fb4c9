"""Whether a turn really ended on a reply. No Stop fires for one that was cut off, however it reads."""

from typing import Literal

from utils.transcript.entries import TranscriptEntry, object_at, text_at
from utils.transcript.lines import lines_forward

Ending = Literal["shown", "unshown", "none"]

UNSHOWN_END = (
    "Nothing in the transcript shows that the turn ended here. If it was cut off, no hook would have run."
)
_FINAL_STOP_REASONS = ("end_turn", "stop_sequence")
_STORES_STOP_REASONS = (2, 1, 59)  # older versions of Claude Code store null for a finished reply too
# What Claude Code adds on resuming a conversation that had broken off.
_RESUME_TEXTS = ("Continue from where you left off", "No response requested")


def is_a_reminder(entry: TranscriptEntry) -> bool:
    """Claude Code adds these at any time, so only what comes next shows whether the turn went on."""
    return entry.kind == "other" and entry.text.startswith("<system-reminder>")


def _stores_stop_reasons(reply: TranscriptEntry) -> bool:
    numbers = text_at(reply.record, "version")[:20].partition("-")[0].split(".")
    return all(map(str.isdecimal, numbers)) and tuple(map(int, numbers)) >= _STORES_STOP_REASONS


def _breaks_off(following: TranscriptEntry, finished: bool) -> bool:
    """Whether this is what comes after a reply in the middle of a turn."""
    if following.kind in ("compaction", "summary"):
        return not (finished and object_at(following.record, "compactMetadata").get("trigger") == "manual")
    if following.text.startswith(_RESUME_TEXTS) and not (finished and following.kind == "prompt"):
        return True
    return following.kind in ("reply", "interrupt", "api_error") or (following.mid_turn and not finished)


def _hook_records(path: str, reply: TranscriptEntry, following: TranscriptEntry | None) -> bytes:
    """The lines about other hooks' runs that lie between the two, which the reader leaves out."""
    lines = lines_forward(path, reply.offset, following.offset if following else None)
    return b"".join(line for _, line in lines if b'"hookEvent":' in line)


def turn_ending(
    path: str, reply: TranscriptEntry, following: TranscriptEntry | None, shows_ends: bool
) -> Ending:
    """Of a reply with no calls. `shows_ends` is whether this transcript showed the end of an earlier turn."""
    stored = text_at(object_at(reply.record, "message"), "stop_reason")
    if stored not in ("", *_FINAL_STOP_REASONS):
        return "none"
    if following and (following.kind == "turn_end" or following.text.startswith("Stop hook feedback:")):
        return "shown"
    if following and _breaks_off(following, finished=bool(stored)):
        return "none"
    if stored:
        return "shown"
    hooks = _hook_records(path, reply, following)
    if b'"hookEvent":"Stop"' in hooks:
        return "shown"
    resumed = b'"SessionStart:resume"' in hooks or (
        following and following.record.get("sessionId") != reply.record.get("sessionId")
    )
    # An app built on the SDK marks no interrupt, so there the missing end is the only sign of one.
    from_sdk = text_at(reply.record, "entrypoint") not in ("", "cli")
    if resumed or not reply.text.strip() or (from_sdk and (shows_ends or _stores_stop_reasons(reply))):
        return "none"
    return "unshown"
