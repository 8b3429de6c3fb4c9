"""What each session is doing, from Claude Code's own records, what our hooks noted, and transcripts.

The status line imports this, so it reads a transcript only when nothing else has the answer.
"""

import os
import time

from utils.away.activity import DIALOG_OPEN, complete_activity, read_activities
from utils.away.client_record import ClientRecord, client_is_alive, client_records
from utils.jsontypes import JsonObject
from utils.paths import config_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.away.activity import SessionState

# Those that need the person come first.
STATE_NAMES: "dict[SessionState, str]" = {
    "waiting_for_you": "waiting for you",
    "dead": "dead",
    "retrying": "retrying",
    "waiting_on_job": "waiting on a job",
    "working": "working",
}
CLIENT_STATES: "dict[str, SessionState]" = {
    "busy": "working",
    "waiting": "waiting_for_you",
    "idle": "waiting_for_you",
    "shell": "waiting_on_job",
}
LATE_LINES_SECONDS = 3  # a transcript lags behind the hooks
STALE_SECONDS = 12 * 3600


class Session:
    def __init__(self, session_id: str, noted: JsonObject, client: ClientRecord | None) -> None:
        self.session_id = session_id
        self.cwd: str = noted["cwd"] or (client.cwd if client else "")
        self.pid: int = client.pid if client else noted["pid"]
        self.alive = not self.pid or client_is_alive(
            self.pid, client.process_start if client else noted["process_start"]
        )
        self._transcript_path: str = noted["transcript_path"]
        self.state: SessionState = noted["state"] if noted["state"] in STATE_NAMES else "waiting_for_you"
        self.since: float = noted["since"] or (client.since if client else 0)
        self.detail: str = noted["detail"]
        self.until: float = noted["until"]
        if not self.alive:
            self._become("dead", max(self.since, client.since if client else 0, self._last_written()))
        elif client and client.status in CLIENT_STATES:
            self._follow_client(client)
        elif self._last_written() > self.since + LATE_LINES_SECONDS or self.state == "working":
            self._follow_transcript()

    @property
    def project(self) -> str:
        return os.path.basename(self.cwd.rstrip("/\\")) or self.cwd

    @property
    def transcript_path(self) -> str:
        if not self._transcript_path:
            projects = os.path.join(config_dir(), "projects")
            folders = os.listdir(projects) if os.path.isdir(projects) else []
            paths = (os.path.join(projects, folder, f"{self.session_id}.jsonl") for folder in folders)
            self._transcript_path = next(filter(os.path.isfile, paths), "")
        return self._transcript_path

    def _last_written(self) -> float:
        return os.path.getmtime(self.transcript_path) if os.path.isfile(self.transcript_path) else 0

    def _become(self, state: "SessionState", since: float, detail: str = "") -> None:
        self.state, self.since, self.detail, self.until = state, since, detail, 0

    def _follow_client(self, client: ClientRecord) -> None:
        """Claude Code knows whether it is busy. Only our hooks know why it is not."""
        noted_lately = self.since > client.since - LATE_LINES_SECONDS
        if self.state == "retrying" and (
            noted_lately or (client.status != "busy" and self.until > time.time())
        ):
            return
        if client.status == "waiting":
            self._become("waiting_for_you", client.since, DIALOG_OPEN)
        elif (
            client.status == "busy"
            or self.state == "working"
            or self.detail == DIALOG_OPEN
            or not noted_lately
        ):
            self._become(CLIENT_STATES[client.status], client.since)
        elif client.status == "shell" and not self.detail:
            self._become("waiting_on_job", client.since)

    def _follow_transcript(self) -> None:
        from utils.transcript.reader import read_backward

        entries = read_backward(self.transcript_path)
        last = next((entry for entry in entries if entry.kind not in ("other", "command", "turn_end")), None)
        if last is None or last.epoch_seconds < self.since:
            return
        if last.kind in ("api_error", "interrupt") or (last.kind == "reply" and not last.calls):
            if self.state == "working" or self.detail == DIALOG_OPEN:
                self._become("waiting_for_you", last.epoch_seconds)
        elif self.state != "working":
            self._become("working", last.epoch_seconds)

    @property
    def is_current(self) -> bool:
        """Without a process to look at, a session is believed for as long as its news is recent."""
        return (
            bool(self.pid) or time.time() - max(self.since, self.until, self._last_written()) < STALE_SECONDS
        )


def current_sessions(dead_since: float) -> list[Session]:
    """The live sessions, and those whose process vanished after `dead_since` without ending the session."""
    noted = read_activities()
    # A session that was resumed after a crash has two records, and the live one counts.
    records = sorted(client_records(), key=lambda record: client_is_alive(record.pid, record.process_start))
    clients = {record.session_id: record for record in records}
    reused = {record.pid for record in records}  # by `/clear` or `/resume`, for another session
    sessions = [
        Session(session_id, complete_activity(noted.get(session_id)), clients.get(session_id))
        for session_id in dict.fromkeys([*clients, *noted])
        if session_id in clients or noted[session_id]["pid"] not in reused
    ]
    return in_order([s for s in sessions if s.is_current and (s.alive or s.since >= dead_since)])


def in_order(sessions: list[Session]) -> list[Session]:
    return sorted(sessions, key=lambda session: (list(STATE_NAMES).index(session.state), session.since))
