"""The whole status, as data and as text."""

import time

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from cli.log.decisions import local_time
from cli.status.report import away_report, report_lines
from cli.status.sessions import STATE_NAMES, Session, current_sessions, in_order
from cli.status.tokens import TokenCounter
from utils.away.activity import DIALOG_OPEN
from utils.away.durations import format_duration, format_moment
from utils.away.excerpts import pending_call, safe_excerpt
from utils.away.mode import Absence, away_for_this_run, latest_absence
from utils.inflight import live_work
from utils.jsontypes import JsonObject
from utils.text import printable, shorten
from utils.transcript.reader import read_backward

STATE_STYLES = {"waiting_for_you": "yellow", "dead": "red", "retrying": "magenta"}
COLUMNS = ("Project", "Session", "State", "For", "Tokens (output)")
DETAIL_LENGTH = 120


def add_detail(session: Session) -> None:
    """Say from the transcript what the session waits for, where no hook has."""
    if session.detail == DIALOG_OPEN:
        session.detail = safe_excerpt(pending_call(session.transcript_path), DETAIL_LENGTH) or DIALOG_OPEN
    if session.detail or session.state in ("dead", "retrying"):
        return
    last = next((e for e in read_backward(session.transcript_path) if e.kind != "other"), None)
    # Claude Code counts itself as busy while only its subagents are.
    if session.state == "working" and not (last and last.kind == "turn_end"):
        return
    work = live_work(session.session_id, session.transcript_path)
    if jobs := [item["description"] or item["id"] for item in work if item["kind"] != "teammate"]:
        session.state, session.detail = "waiting_on_job", safe_excerpt("; ".join(jobs), DETAIL_LENGTH)


def session_status(session: Session, tokens: TokenCounter) -> JsonObject:
    return {
        "session_id": session.session_id,
        "project": session.project,
        "cwd": session.cwd,
        "pid": session.pid or None,
        "state": session.state,
        "detail": session.detail,
        "since": local_time(session.since),
        "seconds": max(0, round(time.time() - session.since)),
        "resumes_at": local_time(session.until) or None,
        "resumes_in_seconds": max(0, round(session.until - time.time())) if session.until else None,
        "tokens": tokens.count(session.transcript_path),
    }


def gather_status(tokens: TokenCounter, reported: Absence | None = None) -> JsonObject:
    """`reported` is the absence to report on, if that is not the one on record."""
    absence = latest_absence()
    report = away_report(reported or absence)
    sessions = current_sessions(report["since_at"])
    for session in sessions:
        add_detail(session)
    return {
        "away": absence.active or away_for_this_run(),
        "away_until": local_time(absence.until) if absence.active and absence.until else None,
        "sessions": [session_status(session, tokens) for session in in_order(sessions)],
        "report": report,
    }


def short_count(count: int) -> str:
    if count >= 999_500:
        return f"{count / 1e6:.1f}M"
    return f"{count / 1e3:.0f}k" if count >= 10_000 else f"{count:,}"


def session_cells(session: JsonObject) -> tuple[str, ...]:
    tokens = session["tokens"]
    return (
        shorten(printable(session["project"]), 24),
        printable(session["session_id"][:8]),
        STATE_NAMES[session["state"]],
        format_duration(session["seconds"]),
        f"{short_count(tokens['total'])} ({short_count(tokens['output'])})" if tokens else "",
    )


def session_lines(sessions: list[JsonObject]) -> list[tuple[str, str]]:
    """A table with each row's detail below it, which a column would squeeze in a narrow terminal."""
    rows = [COLUMNS, *map(session_cells, sessions)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    header, *texts = ("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows)
    lines = [(header, "bold")]
    for session, text in zip(sessions, texts, strict=True):
        lines.append((text, STATE_STYLES.get(session["state"], "")))
        pause = session["resumes_in_seconds"]
        if detail := session["detail"] + (f", resumes in {format_duration(pause)}" if pause else ""):
            lines.append((f"  {detail}", "dim"))
    return lines


def render_status(status: JsonObject) -> Text:
    end = f" until {format_moment(latest_absence().until)}" if status["away_until"] else ""
    paragraphs = (
        [(f"Away mode is on{end}." if status["away"] else "Away mode is off.", "")],
        session_lines(status["sessions"]) if status["sessions"] else [("No session is running.", "")],
        report_lines(status["report"]),
    )
    return Text("\n\n").join(
        Text("\n").join(Text(printable(line), style) for line, style in lines) for lines in paragraphs
    )
