"""Text that one event of a session has, and that a later one needs."""

from utils.state import StateEdit, read_state, session_state_path


def carry_text(session_id: str, key: str, text: str) -> None:
    with StateEdit(session_state_path(session_id, "carried.json"), timeout=1) as carried:
        carried[key] = text[-10_000:]


def carried_text(session_id: str, key: str) -> str:
    return str(read_state(session_state_path(session_id, "carried.json")).get(key, ""))


def hold_note(session_id: str, note: str) -> None:
    with StateEdit(session_state_path(session_id, "carried.json"), timeout=1) as carried:
        carried["notes"] = [*carried.get("notes", [])[-5:], note]


def take_notes(session_id: str) -> str:
    path = session_state_path(session_id, "carried.json")
    if not read_state(path).get("notes"):
        return ""
    with StateEdit(path, timeout=1) as carried:
        return "\n\n".join(carried.pop("notes", []))
