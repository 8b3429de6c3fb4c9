"""A consultation's folder, and whether a process is at work in it."""

import json
import os
import re
import shlex
import shutil
import time
from typing import Literal

from utils.errors import UserError
from utils.files import read_edited_json, read_edited_text, write_atomically
from utils.jsontypes import JsonObject
from utils.lock import FileLock
from utils.paths import work_tree

Status = Literal["running", "completed", "degraded", "failed", "cancelled", "interrupted"]

RECORDS = os.path.join(".claude-hooks", "consultants")
METADATA_VERSION = 1
REQUIRED_FIELDS = {"status": str, "question": str, "effort": str, "created_at": float}
# Another reader may hold a lock for an instant, to see whether it is free.
PROBE_SECONDS = 0.03


class Record:
    def __init__(self, cwd: str, sid: str) -> None:
        self.cwd = cwd
        self.sid = sid
        self.folder = os.path.join(cwd, RECORDS, sid)
        self.database = self.path("transcript.db")

    @classmethod
    def create(cls, cwd: str) -> "Record":
        """An empty folder. It counts as a consultation once it has metadata."""
        record = cls(cwd, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}")
        os.makedirs(record.folder, mode=0o700)
        record.write(".gitignore", "*\n")
        return record

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def write(self, name: str, text: str) -> None:
        write_atomically(self.path(name), text)

    def read(self, name: str) -> str:
        return read_edited_text(self.path(name)) if os.path.exists(self.path(name)) else ""

    def remove(self, name: str) -> None:
        if os.path.exists(self.path(name)):
            os.unlink(self.path(name))

    def stored(self) -> JsonObject:
        path = self.path("metadata.json")
        metadata = read_edited_json(path)
        if metadata.get("version", METADATA_VERSION) != METADATA_VERSION:
            raise UserError(f"{path} was written by a newer hookrack. Upgrade to read it.")
        if not all(isinstance(metadata.get(key), kind) for key, kind in REQUIRED_FIELDS.items()):
            raise UserError(f"{path} is damaged. The Markdown files beside it can still be read.")
        # A record may have come with a clone, and a link in it would lead our writes elsewhere.
        if any(entry.is_symlink() for entry in list(os.scandir(self.folder))):
            raise UserError(f"{self.folder} holds a symbolic link, which no record of ours does.")
        return metadata

    def save(self, metadata: JsonObject) -> None:
        self.write("metadata.json", json.dumps({"version": METADATA_VERSION, **metadata}, indent=2) + "\n")

    def metadata(self) -> JsonObject:
        """As stored, except that a run whose process has died is `interrupted`."""
        metadata = self.stored()
        # In this order, because a launcher keeps its lock until the worker has taken the other.
        if metadata["status"] != "running" or self.is_locked("launch.lock") or self.is_locked("worker.lock"):
            return metadata
        metadata = self.stored()  # it may have finished just now
        return metadata | {"status": "interrupted"} if metadata["status"] == "running" else metadata

    def lock(self, name: str, timeout: float = 10.0) -> FileLock:
        return FileLock(self.path(name), timeout)

    def is_locked(self, name: str) -> bool:
        try:
            with self.lock(name, PROBE_SECONDS):
                return False
        except TimeoutError:
            return True

    def command(self, verb: str, *words: str) -> str:
        """A line to paste, which works from any folder."""
        return shlex.join(["claude-consultants", verb, self.sid, "--cwd", self.cwd, *words])


def real_folder(cwd: str) -> str:
    if not os.path.isdir(folder := os.path.realpath(os.path.expanduser(cwd))):
        raise UserError(f"{cwd} is not a folder. Give the project's folder as --cwd.")
    return folder


def records_near(cwd: str) -> list[Record]:
    """Those in `cwd`, and in the folders above it as far as the top of its work tree."""
    folders = [real_folder(cwd)]
    top = work_tree(folders[0]) or folders[0]
    while folders[-1] != top:
        folders.append(os.path.dirname(folders[-1]))
    return [
        Record(folder, sid)
        for folder in folders
        if os.path.isdir(os.path.join(folder, RECORDS))
        for sid in os.listdir(os.path.join(folder, RECORDS))
        if re.fullmatch(r"\w[\w-]*", sid) and os.path.isfile(Record(folder, sid).path("metadata.json"))
    ]


def newest_first(cwd: str) -> list[Record]:
    def started(record: Record) -> float:
        try:
            return float(record.stored()["created_at"])
        except UserError:  # still listed, so that it is reported and not passed over
            return os.path.getmtime(record.path("metadata.json"))

    return sorted(records_near(cwd), key=started, reverse=True)


def is_old(record: Record, oldest: float) -> bool:
    """A copied folder has new file times, so the record's own end counts too."""
    metadata, written = record.metadata(), os.path.getmtime(record.path("metadata.json"))
    ended = metadata.get("finished_at")
    return (
        metadata["status"] != "running"
        and min(written, ended if isinstance(ended, float) else written) <= oldest
    )


def remove_old_records(cwd: str, days: float, dry_run: bool) -> tuple[list[str], list[str]]:
    """The SIDs of those that ended over `days` ago, and why any other could not be judged."""
    removed, problems, oldest = [], [], time.time() - days * 86400
    for record in records_near(cwd):
        try:
            if os.path.realpath(record.folder) != record.folder:
                raise UserError(f"{record.folder} lies behind a symbolic link.")
            if is_old(record, oldest):
                if not dry_run:
                    with record.lock("launch.lock", PROBE_SECONDS):  # no resume can begin now
                        if record.is_locked("worker.lock"):
                            continue
                        record.remove("metadata.json")
                    shutil.rmtree(record.folder)
                removed.append(record.sid)
        except (UserError, OSError) as error:
            problems.append(f"{record.sid} was kept: {error}")
    return sorted(removed), problems


def find_record(cwd: str, sid: str | None) -> Record:
    """The consultation `sid`, or the latest of any status."""
    found = [r for r in records_near(cwd) if r.sid == sid.strip().lower()] if sid else newest_first(cwd)
    if not found:
        what = f"no consultation {sid}" if sid else "no consultation yet"
        raise UserError(f"There is {what} in {real_folder(cwd)}. See `list`, or give its folder as --cwd.")
    return found[0]
