"""What `hookrack log` and `hookrack replay` share: their filters, and how they speak of a decision."""

import argparse
import json
import time
from datetime import datetime

from utils.away.durations import parse_duration
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.text import shorten

_GIST_LENGTH = 160
_END_OF_CALENDAR = 253_402_000_000  # late in the year 9999


def _comma_separated(text: str) -> list[str]:
    return text.replace(",", " ").split()


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--hooks",
        metavar="NAMES",
        type=_comma_separated,
        action="extend",
        default=[],
        help="only these hooks or groups, separated by commas",
    )
    parser.add_argument("--since", metavar="DATE", help="a date, as 2026-03-01, or an age: 12h, 30d, 2w")
    parser.add_argument("--json", action="store_true", help="for a program to read")


def start_of_period(since: str | None) -> float:
    """`--since` in epoch seconds, or 0 without it. A date with no zone is local."""
    if since is None:
        return 0
    if (age := parse_duration(since)) is not None:
        return max(0, time.time() - age)
    try:
        return max(0, datetime.fromisoformat(since.strip()).timestamp())
    except (ValueError, OverflowError):
        raise UserError(f"--since takes a date like 2026-03-01 or an age like 30d, not {since!r}.") from None


def local_time(epoch_seconds: float) -> str:
    """ISO 8601 in this machine's zone, so that it opens with the person's own date. Empty if unknown."""
    if not 0 < epoch_seconds < _END_OF_CALENDAR:
        return ""
    return datetime.fromtimestamp(epoch_seconds).astimezone().isoformat(timespec="seconds")


def to_the_minute(iso_time: str) -> str:
    return iso_time[:16].replace("T", " ") or "undated"


def gist_of(decision: JsonObject) -> str:
    """What was judged, in one line. A turn is judged by how it ends; all else is known by how it begins."""
    subject: str = decision["subject"] or decision["reason"].partition("\n- ")[0]
    if (matched := decision.get("matched")) and subject.rfind(matched) + len(matched) > _GIST_LENGTH - 20:
        subject = "…" + subject[subject.rfind(matched) :]
    elif decision["event"] == "Stop":
        return shorten(subject[::-1], _GIST_LENGTH)[::-1]
    tool = "" if decision["tool"] in ("", "Bash") else f"{decision['tool']} "
    return shorten(tool + subject.replace("\n", " ⏎ "), _GIST_LENGTH)


def config_line(hook: str, **values: object) -> str:
    return json.dumps({"hooks": {hook: values}}, ensure_ascii=False)


def line_that_disables(hook: str, *rules: str) -> str:
    """The config that switches these rules of one hook off, or nothing if it has no such setting."""
    if hook == "security_guard":
        return config_line(hook, disabled_rules=list(dict.fromkeys(rules)))
    if hook == "stop_guard":
        check, _, name = rules[0].partition(":")
        if check == "prose":
            return config_line(hook, prose_rules={name: False})
        return config_line(hook, stall_check_enabled=False)
    if hook == "deny_download_arxiv":
        return config_line(hook, tools=[])
    return config_line(hook, max_retries=0) if hook == "iamok_stop_guard" else ""
