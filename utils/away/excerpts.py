"""Short, redacted pieces of a session, fit to show on a phone or in a table."""

from utils.jsontypes import JsonObject
from utils.text import printable, shorten

_REDACTED_LENGTH = 20_000  # far more than is shown, so that the cut halves no secret before it is seen


def safe_excerpt(text: str, limit: int) -> str:
    from utils.redact import redact

    return shorten(printable(redact(text[:_REDACTED_LENGTH])), limit)


def _call_subject(tool_input: JsonObject) -> str:
    match tool_input:
        case {"questions": [{"question": str(question)}, *_]}:
            return question
    values = (tool_input.get(key) for key in ("command", "file_path", "url", "description"))
    return next((value for value in values if isinstance(value, str)), "")


def pending_call(transcript_path: str) -> str:
    """The first tool call of the latest reply that has no result yet, as `Bash: git push`, or nothing."""
    from utils.transcript.reader import read_backward

    answered: set[str] = set()
    for entry in read_backward(transcript_path):
        answered.update(result.call_id for result in entry.results)
        if entry.kind == "reply":
            call = next((call for call in entry.calls if call.id not in answered), None)
            return f"{call.name}: {_call_subject(call.input)}".removesuffix(": ") if call else ""
    return ""
