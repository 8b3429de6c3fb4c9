"""Files that were purged from a backup, and that the next run must not put back."""

import hashlib

from utils.backup.destination import BackupDestination
from utils.backup.sources import LocalFile
from utils.backup.status import backup_state_path
from utils.backup.store import BACKUP_CHUNK_BYTES
from utils.jsontypes import JsonObject
from utils.state import StateEdit, read_state

PURGED = "it was purged, and stays out until it is rewritten"


def _checksum_of_start(path: str, size: int) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(min(BACKUP_CHUNK_BYTES, size - file.tell())):
            digest.update(chunk)
    return digest.hexdigest()


def purged_files(destination: BackupDestination) -> JsonObject:
    files: JsonObject = read_state(backup_state_path(destination, "purged.json")).get("files", {})
    return files


def remember_purged(destination: BackupDestination, files: list[LocalFile]) -> None:
    with StateEdit(backup_state_path(destination, "purged.json"), durable=True) as state:
        for file in files:
            content = {"size": file.size, "sha256": _checksum_of_start(file.path, file.size)}
            state.setdefault("files", {})[file.name] = content


def is_purged(file: LocalFile, purged: JsonObject) -> bool:
    """A transcript that has only grown still holds whatever it was purged for."""
    try:
        return bool(_checksum_of_start(file.path, purged["size"]) == purged["sha256"])
    except OSError:
        return True
