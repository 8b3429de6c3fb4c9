"""The one-time note from before a compaction to after it. Looking for one costs a single `stat`."""

import os

from utils.state import StateEdit, read_state, session_state_path


def _handover_path(session_id: str) -> str:
    return session_state_path(session_id, "wrapup-pending.json")


def leave_handover(session_id: str, essentials: str) -> None:
    with StateEdit(_handover_path(session_id)) as note:
        note["essentials"] = essentials


def take_handover(session_id: str) -> str:
    """The note, for the one caller that succeeds in removing it."""
    path = _handover_path(session_id)
    if not (session_id and os.path.exists(path)):
        return ""
    essentials: str = read_state(path).get("essentials", "")
    try:
        os.unlink(path)
    except FileNotFoundError:
        return ""
    return essentials
