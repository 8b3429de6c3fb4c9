"""Taking back what a backup should never have held: whole files, or secrets that an older redactor missed."""

import os
from dataclasses import dataclass, field

from utils.backup.destination import BackupDestination
from utils.backup.purged import remember_purged
from utils.backup.run import BACKUP_BATCH_BYTES, BackupProgress, fetch_redacted, forget_ledger
from utils.backup.sources import local_files
from utils.backup.store import BackupStore
from utils.backup.versions import file_starts_with, original_name, version_name
from utils.errors import UserError
from utils.paths import config_dir, is_within


@dataclass
class ScrubReport:
    changed: list[str] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)
    history_problem: str = ""  # why the store's history still holds the old content


def _is_meant_by(wanted: str, name: str) -> bool:
    """`wanted` is a name in the backup, a folder of it, or a session's id."""
    if wanted in (name, name := original_name(name)) or name.startswith(f"{wanted}/"):
        return True
    parts = name.split("/")
    return parts[0] == "projects" and len(parts) > 2 and parts[2] in (wanted, f"{wanted}.jsonl")


def _name_in_backup(given: str) -> str:
    path = os.path.abspath(os.path.expanduser(given))
    if is_within(path, config_dir()) and (os.path.isabs(os.path.expanduser(given)) or os.path.lexists(path)):
        given = os.path.relpath(path, config_dir())
    return given.replace(os.sep, "/").rstrip("/")


def purge_backup(
    destination: BackupDestination, store: BackupStore, given: str, dry_run: bool
) -> ScrubReport:
    wanted = _name_in_backup(given)
    if wanted in ("projects", "versions", "state", "state/hookrack", "memory"):
        raise UserError(f"{given} names too much. Purge one file, session or project at a time.")
    names = sorted(name for name in store.sizes() if _is_meant_by(wanted, name))
    if not names:
        raise UserError(
            f"{store.label} holds nothing called {given}. Give a session's id, or a name such as "
            "projects/PROJECT/SESSION.jsonl."
        )
    if dry_run:
        return ScrubReport(names)
    remember_purged(destination, [file for file in local_files({}) if _is_meant_by(wanted, file.name)])
    for start in range(0, len(names), 500):
        store.put({}, names[start : start + 500])
    return ScrubReport(names, history_problem=store.forget_history())


def _redacted_uploads(
    store: BackupStore, names: list[str], prefix: str, report: ScrubReport
) -> tuple[dict[str, str], list[str]]:
    """The uploads and removals for one file and its versions. A value found in one goes from the next."""
    uploads, removals, secrets = {}, [], set[str]()
    for number, name in enumerate(names):
        path = f"{prefix}-{number}"
        secrets = fetch_redacted(store, name, path, secrets)
        if not (file_starts_with(path, f"{path}.raw") and file_starts_with(f"{path}.raw", path)):
            report.changed.append(name)
            is_version = name != original_name(name)  # whose name holds its checksum
            uploads[version_name(original_name(name), path) if is_version else name] = path
            removals += [name] if is_version else []
    return uploads, removals


def redact_backup_again(
    destination: BackupDestination, store: BackupStore, progress: BackupProgress, dry_run: bool
) -> ScrubReport:
    sizes, report = store.sizes(), ScrubReport()
    groups: dict[str, list[str]] = {}
    for name in sorted(name for name in sizes if name.startswith(("projects/", "state/", "versions/"))):
        groups.setdefault(original_name(name), []).append(name)
    if not groups:
        raise UserError(f"There is no backup in {store.label}.")
    if not dry_run:
        store.prepare()
        forget_ledger(destination, redacted=False)
    uploads: dict[str, str] = {}
    removals: list[str] = []
    done = sent = 0
    total = sum(sizes.values())
    try:
        for number, (name, names) in enumerate(groups.items(), 1):
            if not uploads:
                store.clear_scratch()
            try:
                more, gone = _redacted_uploads(store, names, os.path.join(store.scratch, str(number)), report)
            except UserError as error:
                if type(error) is not UserError:  # the store's problem, not this file's
                    raise
                more, gone, report.set_aside[name] = {}, [], str(error)
            uploads, removals = uploads | more, removals + gone
            progress(done := done + sum(sizes[name] for name in names), total)
            if (
                len(uploads) >= store.batch_files
                or done - sent >= BACKUP_BATCH_BYTES
                or number == len(groups)
            ):
                if uploads and not dry_run:
                    store.put(uploads, removals)
                uploads, removals, sent = {}, [], done
    finally:
        store.remove_scratch()
    report.history_problem = "" if dry_run else store.forget_history()
    return report
