"""The one-line status. Claude Code's status line runs this file directly, to start fast."""

import io
import os
import sys
import time

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__)))))

from cli.status.sessions import STATE_NAMES, Session, current_sessions
from utils.away.durations import format_duration, format_moment
from utils.away.mode import away_for_this_run, latest_absence
from utils.errors import UserError
from utils.text import printable, shorten


def state_summary(name: str, sessions: list[Session]) -> str:
    """One session is named, and several are counted."""
    if len(sessions) > 1:
        return f"{len(sessions)} {name}"
    session, now = sessions[0], time.time()
    if session.until > now:
        return f"{shorten(session.project, 20)} {name} in {format_duration(session.until - now)}"
    return f"{shorten(session.project, 20)} {name} {format_duration(now - session.since)}"


def status_line() -> str:
    absence, parts = latest_absence(), []
    if absence.active or away_for_this_run():
        parts.append(
            f"away until {format_moment(absence.until)}" if absence.active and absence.until else "away"
        )
    sessions = current_sessions(max(absence.report_start, absence.back_at))
    for state, name in STATE_NAMES.items():
        if alike := [session for session in sessions if session.state == state]:
            parts.append(state_summary(name, alike))
    return printable(" · ".join(parts or ["no live session"]))


def print_status_line() -> int:
    try:
        line = status_line()
    except (UserError, OSError) as error:
        line = shorten(printable(f"hookrack: {error}"), 200)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    print(line)
    return 0


if __name__ == "__main__":
    print_status_line()
