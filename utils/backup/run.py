"""One backup: find what changed, redact it, and add it to the store without destroying anything there."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from utils.backup.copying import copy_for_backup
from utils.backup.destination import BackupDestination
from utils.backup.status import LINK_NOT_FOLLOWED, backup_state_path
from utils.backup.store import BackupStore, files_under
from utils.errors import UserError
from utils.paths import config_dir
from utils.state import StateEdit, read_state

BACKUP_BATCH_FILES = 75
BACKUP_BATCH_BYTES = 48 * 2**20
_LEDGER_SAVE_SECONDS = 5
_UNREADABLE = "it cannot be read"
SCANNER_REJECTION = "the Hub's scanner found a secret in it: revoke that secret"

BackupProgress = Callable[[int, int], None]  # bytes done, of how many


@dataclass
class BackupReport:
    stored: list[str] = field(default_factory=list)
    stored_bytes: int = 0
    unchanged: int = 0
    versions: list[str] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)  # each with its reason


@dataclass
class _LocalFile:
    name: str
    path: str
    size: int
    modified_ns: int
    uploads: dict[str, str] = field(default_factory=dict)  # names in the store, and their copies


def _version_name(name: str, path: str) -> str:
    with open(path, "rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    stem, suffix = os.path.splitext(name.removeprefix("projects/"))
    return f"versions/{stem}.{checksum}{suffix}"


class BackupRun:
    """The ledger only saves work. What may be replaced is always decided from the store's own content."""

    def __init__(self, destination: BackupDestination, store: BackupStore, redacted: bool) -> None:
        self.store = store
        self.redacted = redacted
        self.report = BackupReport()
        self.ledger_path = backup_state_path(destination, "ledger.json" if redacted else "ledger-raw.json")
        # For each file: its size and time when it was last handled, and the stored size after that.
        self.ledger: dict[str, list[int]] = {}
        self.rejected: dict[str, list[int]] = {}
        self.sizes: dict[str, int] = {}

    def changed_files(self) -> list[_LocalFile]:
        """What needs looking at, oldest first since that is the next to be deleted. Opens none of it."""
        self.sizes = self.store.sizes()
        known = read_state(self.ledger_path)
        changed = []
        for name, entry in files_under(os.path.join(config_dir(), "projects"), "projects"):
            if not entry.is_file(follow_symlinks=False) or "/.git/" in f"{name}/":
                if entry.is_symlink():
                    self.report.set_aside[name] = LINK_NOT_FOLLOWED
                elif entry.is_dir():
                    self.report.set_aside[name] = _UNREADABLE
                continue
            try:
                status = entry.stat()
            except FileNotFoundError:  # the client's own clean-up runs at session start too
                continue
            stamp = [status.st_size, status.st_mtime_ns]
            if known.get("files", {}).get(name) == [*stamp, self.sizes.get(name)]:
                self.ledger[name] = known["files"][name]
                self.report.unchanged += 1
            elif known.get("rejected", {}).get(name) == stamp:
                self.rejected[name] = stamp
                self.report.set_aside[name] = SCANNER_REJECTION
            else:
                changed.append(_LocalFile(name, entry.path, status.st_size, status.st_mtime_ns))
        return sorted(changed, key=lambda file: file.modified_ns)

    def _plan_uploads(self, name: str, copy: str) -> dict[str, str]:
        size, stored_size = os.path.getsize(copy), self.sizes.get(name)
        if stored_size is None and (stored_size := self.store.unlisted_size(name)) is None:
            return {name: copy}
        self.sizes[name] = stored_size
        if size >= stored_size and self.store.is_start_of(name, copy):
            return {name: copy} if size > stored_size else {}
        # It shrank or was rewritten. The longer transcript keeps the name, as does any other file's newest.
        if name.endswith(".jsonl") and size < stored_size:
            version = _version_name(name, copy)
            return {} if version in self.sizes else {version: copy}
        self.store.fetch(name, copy + ".old")
        return {_version_name(name, copy + ".old"): copy + ".old", name: copy}

    def _stage(self, file: _LocalFile, copy: str) -> bool:
        try:
            with open(file.path, "rb") as source:
                copy_for_backup(source, file.name, copy, self.redacted)
        except (FileNotFoundError, PermissionError) as error:
            if error.filename != file.path:
                raise
            if isinstance(error, PermissionError):
                self.report.set_aside[file.name] = _UNREADABLE
            return False
        except UserError as error:
            self.report.set_aside[file.name] = str(error)
            return False
        file.uploads = self._plan_uploads(file.name, copy)
        if not file.uploads:
            os.unlink(copy)
            self.ledger[file.name] = [file.size, file.modified_ns, self.sizes[file.name]]
            self.report.unchanged += 1
        return bool(file.uploads)

    def _send(self, batch: list[_LocalFile]) -> None:
        if not batch:
            return
        uploads = {name: copy for file in batch for name, copy in file.uploads.items()}
        sizes = {name: os.path.getsize(copy) for name, copy in uploads.items()}
        rejected = set(self.store.put(uploads))
        suspects = [file for file in batch if rejected.intersection(file.uploads)]
        if len(suspects) == len(batch) > 1:
            self._send(batch[: len(batch) // 2])
            self._send(batch[len(batch) // 2 :])
        elif suspects:
            for file in suspects:
                self.rejected[file.name] = [file.size, file.modified_ns]
                self.report.set_aside[file.name] = SCANNER_REJECTION
            self._send([file for file in batch if file not in suspects])
        else:
            self.sizes |= sizes
            self.ledger |= {file.name: [file.size, file.modified_ns, self.sizes[file.name]] for file in batch}
            self.report.stored += (file.name for file in batch)
            self.report.stored_bytes += sum(sizes.values())
            self.report.versions += (name for name in sizes if name.startswith("versions/"))

    def _save_ledger(self) -> None:
        with StateEdit(self.ledger_path) as state:
            state.update(files=self.ledger, rejected=self.rejected)

    def _clear_scratch(self) -> None:
        shutil.rmtree(self.store.scratch, ignore_errors=True)
        os.makedirs(self.store.scratch, mode=0o700, exist_ok=True)

    def back_up(self, progress: BackupProgress) -> BackupReport:
        self.store.prepare()
        files = self.changed_files()
        batch: list[_LocalFile] = []
        done, total, saved_at = 0, sum(file.size for file in files), time.monotonic()
        try:
            for number, file in enumerate(files, 1):
                if not batch:
                    self._clear_scratch()
                if self._stage(file, os.path.join(self.store.scratch, str(number))):
                    batch.append(file)
                is_full = len(batch) >= BACKUP_BATCH_FILES or sum(f.size for f in batch) >= BACKUP_BATCH_BYTES
                if is_full or number == len(files):
                    self._send(batch)
                    batch = []
                if time.monotonic() - saved_at > _LEDGER_SAVE_SECONDS:
                    self._save_ledger()
                    saved_at = time.monotonic()
                done += file.size
                progress(done, total)
        finally:
            self._save_ledger()
            shutil.rmtree(self.store.scratch, ignore_errors=True)
        return self.report
