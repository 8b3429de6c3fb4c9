"""Claude Code's own note of each running session, in ~/.claude/sessions/PID.json.

It is not a documented interface, and other agents have none, so everything that reads it can do without it.
"""

import json
import os

from utils.paths import config_dir
from utils.process import process_exists


class ClientRecord:
    """`status` is `busy`, `waiting` (a dialog is open), `shell` (idle beside a command), `idle` or empty."""

    def __init__(self, path: str) -> None:
        try:
            with open(path, "rb") as file:
                stored = dict(json.loads(file.read(2**16)))
        except (OSError, ValueError, TypeError, RecursionError):
            stored = {}
        texts = {key: value for key, value in stored.items() if isinstance(value, str)}
        numbers = {key: value for key, value in stored.items() if isinstance(value, int)}
        self.pid: int = numbers.get("pid", 0)
        self.process_start: str = texts.get("procStart", "")
        self.session_id: str = texts.get("sessionId", "")
        self.cwd: str = texts.get("cwd", "")
        self.status: str = texts.get("status", "")
        self.since: float = numbers.get("statusUpdatedAt", numbers.get("startedAt", 0)) / 1000


def client_process_id() -> int:
    """The process that started this hook, or 0 if it did not say."""
    pid = os.environ.get("CLAUDE_PID", "")
    return int(pid) if pid.isdecimal() else 0


def own_client_record() -> ClientRecord:
    return ClientRecord(os.path.join(config_dir(), "sessions", f"{client_process_id()}.json"))


def client_records() -> list[ClientRecord]:
    folder = os.path.join(config_dir(), "sessions")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    records = (ClientRecord(os.path.join(folder, name)) for name in names if name.endswith(".json"))
    return [record for record in records if record.pid and record.session_id]


def process_start_mark(pid: int) -> str:
    """What tells a process from a later one with its id: its start time, where there is a /proc."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return ""
    return "ended" if fields[:1] == [b"Z"] else b"".join(fields[19:20]).decode()


def client_is_alive(pid: int, start_mark: str = "") -> bool:
    mark = process_start_mark(pid)
    return process_exists(pid) and mark != "ended" and (not mark or start_mark in ("", mark))
