"""Saying a thing once in a session, whichever hook gets there first."""

from utils.errors import UserError
from utils.protocol import Event
from utils.state import StateEdit, session_state_path


def not_yet_said(event: Event, topics: list[str]) -> list[str]:
    """Those of `topics` to bring up now. Compaction and /clear are no time for any."""
    if not topics or event.text("source") in ("compact", "clear"):
        return []
    try:
        with StateEdit(session_state_path(event.session_id, "warnings.json"), timeout=1) as state:
            said = state.setdefault("said", [])
            fresh = [topic for topic in topics if topic not in said]
            said += fresh
    except (OSError, UserError):  # a warning is no reason to lose the hook's answer
        return []
    return fresh
