"""What happened while you were away, from the logs of decisions and errors and from the snapshots."""

import os
from collections import defaultdict

from cli.log.decisions import local_time
from utils.away.durations import format_moment
from utils.away.mode import Absence
from utils.journal import read_journal
from utils.jsontypes import JsonObject
from utils.snapshots.store import latest_snapshots
from utils.text import shorten
from utils.transcript.entries import text_at

# Each list of the report: its heading, and the command that shows more.
SECTIONS = {
    "refusals": ("Refusals to look at", "hookrack log --full"),
    "approvals": ("Approved from the phone", "hookrack log --hooks remote_approval"),
    "resumes": ("Resumed after an API error", "hookrack log --hooks iamok_stop_guard"),
    "failed_checks": ("Failed checks", "hookrack log --hooks verify_before_done --full"),
    "snapshots": ("Snapshots", "hookrack undo"),
    "errors": ("Errors", "hookrack doctor"),
}
CHECK_OUTCOMES = {
    "check-failed": "the agent was sent back",
    "check-failing": "still failing",
    "check-timed-out": "timed out",
    "check-not-run": "not run, for a mistake in the settings",
    "check-skipped": "skipped by the agent",
}
ROWS_SHOWN = 10
SNAPSHOTS_LISTED = 1000


def _section_of(decision: JsonObject) -> str | None:
    """Other hooks' refusals only steer the agent to a better command, and need nobody's attention."""
    hook, action = decision.get("hook"), decision.get("action")
    if action == "deny" and (hook in ("security_guard", "remote_approval") or "unasked" in decision):
        return "refusals"
    if hook == "verify_before_done":
        return "failed_checks" if text_at(decision, "rule") in CHECK_OUTCOMES else None
    if action == "wake" and hook == "iamok_stop_guard":
        return "resumes"
    return "approvals" if action == "approve" else None


def _timed_lines(journal: str) -> list[JsonObject]:
    return [line for line in read_journal(journal) if isinstance(line["at"], int | float)]


def _item(at: float, line: JsonObject, summary: str, **more: object) -> JsonObject:
    known = {key: text_at(line, key) for key in ("hook", "rule", "cwd", "session_id")}
    return {"at": at, "time": local_time(at), **known, "summary": summary, **more}


def _decision_item(section: str, line: JsonObject) -> JsonObject:
    rule, subject, reason = (text_at(line, key) for key in ("rule", "subject", "reason"))
    if section == "failed_checks":
        failure = reason.removeprefix("verify_before_done: ").partition(". ")[0]
        summary = ": ".join(filter(None, (failure, CHECK_OUTCOMES[rule])))
        return _item(line["at"], line, summary, reason=reason, mended=False)
    if section == "resumes":
        return _item(line["at"], line, shorten(subject, 70) or rule, reason=reason)
    tool = "" if line.get("tool") == "Bash" else text_at(line, "tool")
    return _item(line["at"], line, f"{tool} {subject}".strip() or rule, reason=reason)


def away_report(absence: Absence) -> JsonObject:
    """Each of `SECTIONS`, oldest first, and `since` when."""
    decisions = _timed_lines("decisions")
    # A run with HOOKRACK_AWAY=1 leaves no absence on record, only its mark on each decision.
    unreported = (line["at"] for line in decisions if "away" in line and line["at"] > absence.back_at)
    since = min(absence.report_start, next(unreported, absence.report_start))
    report: JsonObject = {"since": local_time(since), "since_at": since} | {name: [] for name in SECTIONS}
    for line in (line for line in decisions if line["at"] >= since):
        if section := _section_of(line):
            report[section].append(_decision_item(section, line))
        elif line.get("rule") == "check-mended":
            for check in report["failed_checks"]:
                check["mended"] |= check["session_id"] == line.get("session_id")
    for snapshot in reversed(latest_snapshots(None, SNAPSHOTS_LISTED, since)):
        if snapshot["kind"] != "start":
            line = {"hook": "snapshot_work", "cwd": snapshot["root"], "session_id": snapshot["session_id"]}
            summary = f"{snapshot['id']} before {snapshot['command'] or 'a restore'}"
            report["snapshots"].append(_item(snapshot["time"], line, summary, id=snapshot["id"]))
    errors = (line for line in _timed_lines("errors") if line["at"] >= since)
    report["errors"] = [_item(line["at"], line, text_at(line, "message")) for line in errors]
    return report


def _row(section: str, item: JsonObject) -> str:
    summary = shorten(item["summary"].replace("\n", " ⏎ "), 200) + (
        ", mended later" if item.get("mended") else ""
    )
    cause = f"[{item['hook']}: {item['rule']}]" if section == "refusals" else ""
    return "  ".join(filter(None, (os.path.basename(item["cwd"]) or item["hook"], summary, cause)))


def report_lines(report: JsonObject) -> list[tuple[str, str]]:
    """Each line with its style. Repeats are folded into their latest."""
    since = format_moment(report["since_at"])
    if not any(report[name] for name in SECTIONS):
        return [(f"There is nothing to report since {since}.", "")]
    lines = [(f"Since {since}:", "")]
    for name, (heading, command) in SECTIONS.items():
        times = defaultdict(list)
        for item in report[name]:
            times[_row(name, item)].append(item["at"])
        rows = sorted(times, key=lambda row: times[row][-1])
        lines += [(f"\n{heading}: {len(report[name])}", "bold")] if rows else []
        for row in rows[-ROWS_SHOWN:]:
            repeats = f"  ({len(times[row])} times)" if times[row][1:] else ""
            lines.append((f"  {format_moment(times[row][-1])}  {row}{repeats}", ""))
        if rows[ROWS_SHOWN:] or (rows and name in ("failed_checks", "snapshots", "errors")):
            earlier = f"{len(rows) - ROWS_SHOWN} earlier ones are not shown. " if rows[ROWS_SHOWN:] else ""
            lines.append((f"  {earlier}For more: {command}", "dim"))
    return lines
