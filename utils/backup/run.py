"""One backup: find what changed, redact it, and add it to the store without losing anything there."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from utils.backup.copying import copy_for_backup
from utils.backup.destination import BackupDestination
from utils.backup.moved_home import manifest_with_this_home
from utils.backup.purged import PURGED, is_purged, purged_files
from utils.backup.sources import FILE_UNREADABLE, LocalFile, json_object_in, local_files
from utils.backup.status import backup_state_path
from utils.backup.store import BACKUP_MANIFEST, BackupStore, FileRefused
from utils.backup.versions import file_starts_with, original_name, version_name, versions_by_name
from utils.errors import UserError
from utils.state import StateEdit, read_state

BACKUP_BATCH_BYTES = 48 * 2**20
# Raise this when the redactor learns more: the next run then looks at every local file again.
REDACTOR_VERSION = 2
_LEDGER_SAVE_SECONDS = 5
_REFUSALS_IN_A_ROW = 20  # beyond this, the problem is the store's and not a file's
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
class _StagedFile:
    local: LocalFile
    uploads: dict[str, str] = field(default_factory=dict)  # names in the store, and their copies
    removals: list[str] = field(default_factory=list)  # what is in its way, and is kept as a version


def ledger_path(destination: BackupDestination, redacted: bool) -> str:
    return backup_state_path(destination, "ledger.json" if redacted else "ledger-raw.json")


def forget_ledger(destination: BackupDestination, redacted: bool) -> None:
    with suppress(FileNotFoundError):
        os.unlink(ledger_path(destination, redacted))


def fetch_redacted(store: BackupStore, name: str, path: str, known: Iterable[str]) -> set[str]:
    """Fetch a stored file to `path`.raw, and redact it into `path`. Returns the secret values."""
    store.fetch(name, f"{path}.raw")
    with open(f"{path}.raw", "rb") as stored:
        return copy_for_backup(stored, original_name(name), path, True, known)


def _folders_above(name: str) -> list[str]:
    return [name[:at] for at, character in enumerate(name) if character == "/"]


class BackupRun:
    """The ledger only saves work. What may be replaced is always decided from the store's own content."""

    def __init__(self, destination: BackupDestination, store: BackupStore, redacted: bool) -> None:
        self.destination = destination
        self.store = store
        self.redacted = redacted
        self.report = BackupReport()
        known = read_state(ledger_path(destination, redacted))
        self.known = known if known.get("redactor") == REDACTOR_VERSION else {}
        # For each file: its size and time when it was last handled, and the stored size after that.
        self.ledger: dict[str, list[int]] = {}
        self.rejected: dict[str, list[int]] = {}
        self.sizes: dict[str, int] = {}
        self.stored_folders: set[str] = set()
        self.versions = versions_by_name(())
        self.refusals = 0

    def changed_files(self) -> list[LocalFile]:
        """What needs looking at, oldest first since that is the next to be deleted."""
        self.sizes = self.store.sizes()
        purged, changed = purged_files(self.destination), []
        for file in local_files(self.report.set_aside):
            name, stamp = file.name, [file.size, file.modified_ns]
            if name in purged and is_purged(file, purged[name]):
                self.report.set_aside[name] = PURGED
            elif self.known.get("files", {}).get(name) == [*stamp, self.sizes.get(name)]:
                self.ledger[name] = self.known["files"][name]
                self.report.unchanged += 1
            elif self.known.get("rejected", {}).get(name) == stamp:
                self.rejected[name] = stamp
                self.report.set_aside[name] = SCANNER_REJECTION
            else:
                changed.append(file)
        return sorted(changed, key=lambda file: file.modified_ns)

    def _fetch(self, name: str, path: str, secrets: Iterable[str] = ()) -> str:
        """What is stored, as this run would store it."""
        if self.redacted:
            fetch_redacted(self.store, name, path, secrets)
        else:
            self.store.fetch(name, path)
        return path

    def _as_version(self, name: str, path: str) -> dict[str, str]:
        """The upload that keeps this content, or none if a version holds it already."""
        version, size = version_name(name, path), os.path.getsize(path)
        if version in self.sizes or not size:
            return {}
        if name.endswith(".jsonl"):
            for longer in (other for other in self.versions[name] if self.sizes[other] > size):
                self.store.fetch(longer, f"{path}.longer")
                if file_starts_with(f"{path}.longer", path):
                    return {}
        return {version: path}

    def _plan_new_name(self, staged: _StagedFile, copy: str) -> None:
        """A file may have become a folder, or a folder a file."""
        name = staged.local.name
        staged.removals = [folder for folder in _folders_above(name) if folder in self.sizes]
        if name in self.stored_folders:
            staged.removals += (other for other in self.sizes if other.startswith(f"{name}/"))
        for number, other in enumerate(staged.removals):
            staged.uploads |= self._as_version(other, self._fetch(other, f"{copy}.{number}"))
        staged.uploads[name] = copy

    def _plan_rewrite(self, file: LocalFile, copy: str, secrets: set[str]) -> dict[str, str]:
        """The newest content keeps the name, and the other goes under versions/."""
        stored = self._fetch(file.name, f"{copy}.old", secrets)
        if file_starts_with(copy, stored):  # the same conversation, stored raw or by an older redactor
            return {file.name: copy}
        if self.known.get("files", {}).get(file.name, [])[:2] == [file.size, file.modified_ns]:
            # It has not changed here, so another machine has stored something newer.
            if file_starts_with(stored, copy):
                return {}
            if not file.name.endswith(".jsonl"):
                return self._as_version(file.name, copy)
        return self._as_version(file.name, stored) | {file.name: copy}

    def _plan(self, file: LocalFile, copy: str, secrets: set[str]) -> _StagedFile:
        staged, size = _StagedFile(file), os.path.getsize(copy)
        stored_size = self.sizes.get(file.name)
        if stored_size is None and (stored_size := self.store.unlisted_size(file.name)) is None:
            self._plan_new_name(staged, copy)
            return staged
        self.sizes[file.name] = stored_size
        if size < stored_size or not self.store.is_start_of(file.name, copy):
            staged.uploads = self._plan_rewrite(file, copy, secrets)
        elif size > stored_size:
            staged.uploads = {file.name: copy}
        return staged

    def _copy(self, file: LocalFile, copy: str) -> set[str]:
        try:
            source = open(file.path, "rb")  # noqa: SIM115 (only an error in opening is this file's own)
        except FileNotFoundError:
            raise
        except OSError:
            raise UserError(FILE_UNREADABLE) from None
        with source:
            secrets = copy_for_backup(source, file.name, copy, self.redacted)
        if file.name.startswith("state/") and json_object_in(copy) is None:
            raise UserError("it is damaged, so the last good copy stays")
        return secrets

    def _stage(self, file: LocalFile, copy: str) -> _StagedFile | None:
        try:
            secrets = self._copy(file, copy)
        except FileNotFoundError as error:
            if error.filename != file.path:
                raise
            return None
        except UserError as error:
            self.report.set_aside[file.name] = str(error)
            return None
        staged = self._plan(file, copy, secrets)
        if staged.uploads:
            return staged
        os.unlink(copy)
        self.ledger[file.name] = [file.size, file.modified_ns, self.sizes[file.name]]
        self.report.unchanged += 1
        return None

    def _record(self, batch: list[_StagedFile], sizes: dict[str, int]) -> None:
        for name in (name for staged in batch for name in staged.removals):
            self.sizes.pop(name, None)
        self.sizes |= sizes
        for file in (staged.local for staged in batch):
            self.ledger[file.name] = [file.size, file.modified_ns, self.sizes[file.name]]
            self.report.stored.append(file.name)
        self.report.stored_bytes += sum(sizes.values())
        self.report.versions += (name for name in sizes if name.startswith("versions/"))
        self.refusals = 0

    def _send(self, batch: list[_StagedFile]) -> None:
        """Store a batch. If the store refuses it, find the files to blame, and store the others."""
        if not batch:
            return
        uploads = {name: copy for staged in batch for name, copy in staged.uploads.items()}
        sizes = {name: os.path.getsize(copy) for name, copy in uploads.items()}
        forget_ledger(self.destination, not self.redacted)  # what it says of the store is about to be untrue
        try:
            self.store.put(uploads, list(dict.fromkeys(n for staged in batch for n in staged.removals)))
        except FileRefused as refusal:
            suspects = [staged for staged in batch if refusal.names.intersection(staged.uploads)] or batch
            if len(suspects) == len(batch) > 1:
                self._send(batch[: len(batch) // 2])
                self._send(batch[len(batch) // 2 :])
                return
            self.refusals += not refusal.is_for_a_secret
            if self.refusals > _REFUSALS_IN_A_ROW:
                raise
            for file in (staged.local for staged in suspects):
                self.report.set_aside[file.name] = (
                    SCANNER_REJECTION if refusal.is_for_a_secret else str(refusal)
                )
                if refusal.is_for_a_secret:
                    self.rejected[file.name] = [file.size, file.modified_ns]
            self._send([staged for staged in batch if staged not in suspects])
        else:
            self._record(batch, sizes)

    def _save_ledger(self) -> None:
        with StateEdit(ledger_path(self.destination, self.redacted)) as state:
            state.update(files=self.ledger, rejected=self.rejected, redactor=REDACTOR_VERSION)

    def _store_manifest(self, files: list[LocalFile]) -> None:
        path = os.path.join(self.store.scratch, "manifest")
        if manifest_with_this_home(self.store, BACKUP_MANIFEST in self.sizes, [f.name for f in files], path):
            self.store.put({BACKUP_MANIFEST: path})

    def back_up(self, progress: BackupProgress) -> BackupReport:
        self.store.prepare()
        files = self.changed_files()
        for name in self.sizes if files else ():
            self.stored_folders.update(_folders_above(name))
        self.versions = versions_by_name(self.sizes)
        batch: list[_StagedFile] = []
        done, total, saved_at = 0, sum(file.size for file in files), time.monotonic()
        try:
            for number, file in enumerate(files, 1):
                if not batch:
                    self.store.clear_scratch()
                if number == 1:
                    self._store_manifest(files)
                if staged := self._stage(file, os.path.join(self.store.scratch, str(number))):
                    batch.append(staged)
                size = sum(staged.local.size for staged in batch)
                if len(batch) >= self.store.batch_files or size >= BACKUP_BATCH_BYTES or number == len(files):
                    self._send(batch)
                    batch = []
                if time.monotonic() - saved_at > _LEDGER_SAVE_SECONDS:
                    self._save_ledger()
                    saved_at = time.monotonic()
                done += file.size
                progress(done, total)
        finally:
            self._save_ledger()
            self.store.remove_scratch()
        self.store.flush()
        return self.report
