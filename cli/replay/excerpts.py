"""The text of a finding: redacted, with the part that the rule was about in view."""

import json
import re
from functools import lru_cache
from typing import TypedDict

from cli.replay.history import PastEvent
from cli.replay.outcome import Outcome
from utils.redact import redact
from utils.transcript.entries import text_at

TEXT_LENGTH = 600
WHOLE_LENGTH = 100_000
COMMAND_PART = re.compile(r"[^\s;&|][^\n;&|]*")
_REDACTION_MARGIN = 16_000  # a cut must not halve a secret before it is seen
# What the rule is about, for the hooks whose judge does not say.
_MATCHED_BY_HOOK = {
    "force_background_sleep": r"\bsleep\s+[^\s;&|)]+",
    "no_tail_head_pipes": r"\|\s*(?:tail|head)\b[^\n;&|)]*",
    "no_poll_background": r"[\w-]{1,80}\.output\b",
}
redacted = lru_cache(maxsize=256)(redact)  # names, folders and reasons recur


class Excerpt(TypedDict):
    subject: str
    matched: str  # a part of `subject`, or nothing
    whole: str  # empty when `subject` is all there is


def opening(text: str, length: int = TEXT_LENGTH) -> str:
    text = redacted(text[: length + _REDACTION_MARGIN]).strip()
    return text if len(text) <= length else text[:length] + "…"


def _judged_text(past: PastEvent, outcome: Outcome) -> str:
    event = past.event
    if event.name == "UserPromptSubmit":
        return outcome.reply.text if outcome.reply.action == "capture" else event.text("prompt")
    if not past.call:
        return event.text("last_assistant_message")
    named = (text_at(event.tool_input, key) for key in ("command", "file_path", "path", "description"))
    return next(filter(None, named), "") or json.dumps(event.tool_input, ensure_ascii=False)


def _locate(text: str, part: str) -> tuple[int, int]:
    """Where `part` stands. A hook may have unquoted or expanded it, so the likeliest command will do."""
    if (start := text.rfind(part)) >= 0:
        return start, start + len(part)
    words = set(re.findall(r"[\w-]+", part))

    def similarity(found: re.Match[str]) -> tuple[int, int]:
        own = set(re.findall(r"[\w-]+", found[0]))
        return len(words & own), -len(own - words)

    best = max(COMMAND_PART.finditer(text), key=similarity, default=None)
    return (best.start(), best.start() + len(best[0].rstrip())) if best and similarity(best)[0] else (0, 0)


def _matched_span(text: str, hook: str, past: PastEvent, outcome: Outcome) -> tuple[int, int]:
    if outcome.matched:
        return _locate(text, redact(outcome.matched))
    if hook in _MATCHED_BY_HOOK and (found := re.search(_MATCHED_BY_HOOK[hook], text)):
        return found.span()
    if past.event.name != "Stop":
        return 0, 0
    quoted = re.search(r'"(.+)"', outcome.reply.text)  # the words that the hook reads back to the agent
    start = text.rfind(quoted[1]) if quoted else -1
    return (start, start + len(quoted[1])) if quoted and start >= 0 else (len(text), len(text))


def _around(text: str, start: int, end: int, length: int) -> str:
    first = 0 if end <= length else min(start - max(0, length - (end - start)) // 2, len(text) - length)
    return "…" * (first > 0) + text[first : first + length] + "…" * (first + length < len(text))


def excerpt_of(hook: str, past: PastEvent, outcome: Outcome) -> Excerpt:
    text = redact(_judged_text(past, outcome)).strip()
    start, end = _matched_span(text, hook, past, outcome)
    return {
        "subject": _around(text, start, end, TEXT_LENGTH),
        "matched": text[start:end][:TEXT_LENGTH],
        "whole": _around(text, start, end, WHOLE_LENGTH) if len(text) > TEXT_LENGTH else "",
    }
