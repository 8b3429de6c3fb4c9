"""Whether a turn that has ended is a finished one."""

import re

from utils.protocol import Event

_OPTION_LINE = r"\s*(?:[-*•]|\(?\w[.)])\s"


def ends_on_a_question(message: str) -> bool:
    """Its last line is a question, or the options that follow one."""
    for line in reversed(message.splitlines()):
        if line.rstrip(" \t*_)\"'”").endswith(("?", "？", "؟")):
            return True
        if line.strip() and not re.match(_OPTION_LINE, line):
            return False
    return False


def _idle_teammates(transcript_path: str) -> int:
    """How many last said that they are idle, and have been sent nothing since."""
    from utils.teams.messages import delivered_messages, member_name, protocol_type
    from utils.transcript.reader import read_backward

    is_idle: dict[str, bool] = {}
    for entry in read_backward(transcript_path):
        for call in (call for call in entry.calls if call.name == "SendMessage"):
            is_idle.setdefault(member_name(str(call.input.get("to"))), False)
        if "*" in is_idle:
            break
        for sender, body in reversed(delivered_messages(entry.text) if entry.kind == "teammate" else []):
            is_idle.setdefault(sender, protocol_type(body) == "idle_notification")
    return sum(is_idle.values())


def waits_on_background_work(event: Event) -> bool:
    """A server, a watcher or an idle teammate does not count: it would put the check off for good."""
    from utils.background.servers import never_ends

    kinds = [
        task.get("type")
        for task in event.payload.get("background_tasks") or []
        if task.get("status") not in ("completed", "failed", "killed")
        and not (task.get("type") == "shell" and never_ends(task.get("command") or ""))
    ]
    if set(kinds) == {"teammate"}:  # Claude Code lists an idle one as running
        return _idle_teammates(event.transcript_path) < len(kinds)
    return bool(kinds)
