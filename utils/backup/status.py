"""How the backups to each destination have gone: when the next is due, and when to tell the person."""

import os
import time

from utils.backup.destination import BackupDestination
from utils.jsontypes import JsonObject
from utils.lock import FileLock
from utils.state import prepare_state_folder, read_state, safe_file_name, state_path

BACKUP_INTERVAL_SECONDS = 24 * 3600
BACKUP_RETRY_SECONDS = 3600
BACKUP_FAILURES_TO_REPORT = 3


def backup_state_path(destination: BackupDestination, file_name: str) -> str:
    return state_path("backup", safe_file_name(str(destination)), file_name)


def read_backup_status(destination: BackupDestination) -> JsonObject:
    return read_state(backup_state_path(destination, "status.json"))


def backup_lock(timeout: float = 0) -> FileLock:
    prepare_state_folder(state_path("backup"))
    return FileLock(state_path("backup", "run.lock"), timeout)


def backup_is_running() -> bool:
    if not os.path.exists(state_path("backup", "run.lock")):
        return False
    try:
        with backup_lock():
            return False
    except TimeoutError:
        return True


def backup_is_due(status: JsonObject) -> bool:
    """Daily; at once after a run that was killed; hourly after one that failed."""
    if status.get("failures"):
        wait = BACKUP_RETRY_SECONDS if status.get("error") else 0
        return not 0 <= time.time() - status.get("started_at", 0) < wait
    return not 0 <= time.time() - status.get("succeeded_at", 0) < BACKUP_INTERVAL_SECONDS


def backup_problem(destination: BackupDestination) -> str:
    """A sentence about backups that keep failing, or that failed in a way that will not pass."""
    status = read_backup_status(destination)
    failures = status.get("failures", 0)
    if not (failures >= BACKUP_FAILURES_TO_REPORT or status.get("needs_action")) or backup_is_running():
        return ""
    times = f" {failures} times in a row" if failures > 1 else ""
    return f"The backup to {destination} has failed{times}: {status.get('error') or 'It was interrupted.'}"


def set_aside_problem(files: dict[str, str]) -> str:
    if not files:
        return ""
    name, reason = next(iter(files.items()))
    more = f", and {len(files) - 1} more" if len(files) > 1 else ""
    return f"Not backed up: {name} ({reason}){more}."
