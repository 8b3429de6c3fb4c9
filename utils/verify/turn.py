"""Whether a turn that has ended is a finished one."""

import re

from utils.protocol import Event

_OPTION_LINE = r"\s*(?:[-*•]|\(?\w[.)])\s"
_NEVER_FINISHES = (
    r"\b(?:dev|serve|server|runserver|watch|nodemon|uvicorn|npm start|compose up|tail -[fF])(?![\w/.-])"
)


def ends_on_a_question(message: str) -> bool:
    """Its last line is a question, or the options that follow one."""
    for line in reversed(message.splitlines()):
        if line.rstrip(" \t*_)\"'”").endswith(("?", "？", "؟")):
            return True
        if line.strip() and not re.match(_OPTION_LINE, line):
            return False
    return False


def waits_on_background_work(event: Event) -> bool:
    """A server or a watcher does not count: it would put the check off for as long as it runs."""
    return any(
        task.get("status") not in ("completed", "failed", "killed")
        and not (task.get("type") == "shell" and re.search(_NEVER_FINISHES, task.get("command") or ""))
        for task in event.payload.get("background_tasks") or []
    )
