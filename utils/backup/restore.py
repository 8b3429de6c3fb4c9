"""Rebuilding conversations, memories and queued lessons from a backup, overwriting nothing."""

import json
import os
import tempfile
import time
from dataclasses import dataclass, field

from utils.backup.moved_home import MovedFolders, recorded_homes
from utils.backup.run import BackupProgress
from utils.backup.sources import STATE_IN_BACKUP, is_backed_up_state, json_object_in
from utils.backup.store import BACKUP_MANIFEST, BackupStore
from utils.errors import UserError
from utils.files import write_atomically
from utils.jsontypes import JsonObject
from utils.lock import FileLock


@dataclass
class RestoreReport:
    restored: list[str] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)
    versions: int = 0  # left in the backup
    remapped: dict[str, str] = field(default_factory=dict)  # old folders, and where they are now
    set_aside: dict[str, str] = field(default_factory=dict)


def _is_restorable(name: str) -> bool:
    """A name comes from the store, so it must not be able to lead out of the folder."""
    is_ours = name.startswith("projects/") or is_backed_up_state(name)
    return is_ours and ".." not in name.replace("\\", "/").split("/")


def _moved_folders(store: BackupStore, sizes: dict[str, int], named: dict[str, str]) -> MovedFolders:
    with tempfile.TemporaryDirectory(prefix="hookrack-restore-") as scratch:
        path = os.path.join(scratch, "file")
        moved = MovedFolders(recorded_homes(store, path) if BACKUP_MANIFEST in sizes else [], named)
        for name in sorted(sizes, key=sizes.__getitem__):
            if name.startswith("projects/") and name.endswith(".jsonl") and name.count("/") == 2:
                slug = name.split("/")[1]
                if not moved.folders.get(slug) and moved.may_move(slug):
                    store.fetch(name, path)
                    moved.learn(slug, path)
    return moved


def _restore_file(store: BackupStore, name: str, draft: str, path: str, moved: MovedFolders | None) -> bool:
    # Half a file under the real name would be taken as restored by the next try. And the copy is dated
    # today: with its old date, Claude Code would delete it again at its next start.
    store.fetch(name, draft)
    if moved and name.endswith(".jsonl"):
        with open(draft, "rb") as old, open(draft := f"{draft}.moved", "wb") as new:
            new.writelines(map(moved.line, old))
    os.chmod(draft, 0o600)
    if is_new := not os.path.lexists(path):
        os.rename(draft, path)
    return is_new


def _with_missing_records(present: JsonObject, stored: JsonObject) -> JsonObject:
    """What is here, and from the backup each record that is neither here nor dealt with here."""
    merged = stored | present
    for key in stored.keys() & present.keys():
        ours, theirs = present[key], stored[key]
        if isinstance(ours, dict) and isinstance(theirs, dict):
            merged[key] = theirs | ours
        elif isinstance(ours, list) and isinstance(theirs, list):
            known = {*map(_record_id, ours), *present.get("closed", ())}
            merged[key] = ours + [record for record in theirs if _record_id(record) not in known]
    return merged


def _record_id(record: object) -> str:
    return str(record.get("id", record) if isinstance(record, dict) else record)


def _restore_state(store: BackupStore, name: str, draft: str, path: str, moved: MovedFolders) -> bool:
    """A new machine soon has a memory or two of its own, so the backup's are added to what is there."""
    store.fetch(name, draft)
    stored: JsonObject | None = json_object_in(draft)
    if stored is None:
        raise OSError(0, "the stored copy is damaged")
    for record in stored.get("memories", ()):
        record["project"] = moved.path(record["project"])
    with FileLock(f"{path}.lock", 30):
        present = json_object_in(path) if os.path.lexists(path) else {}
        if present is None:
            os.rename(path, f"{path}.corrupt-{time.time_ns()}")
        elif present and present.get("version") != stored.get("version"):
            raise OSError(0, "the file here is of another version, so the two cannot be joined")
        merged = _with_missing_records(present or {}, stored)
        if merged != present:
            write_atomically(path, json.dumps(merged) + "\n", durable=True)
    return merged != present


def _restore_one(store: BackupStore, name: str, into: str, target: str, moved: MovedFolders) -> bool:
    path = os.path.join(into, target)
    if not is_backed_up_state(name) and os.path.lexists(path):
        return False
    if is_backed_up_state(name) and not os.path.exists(os.path.join(into, STATE_IN_BACKUP, ".gitignore")):
        os.makedirs(os.path.join(into, STATE_IN_BACKUP), mode=0o700, exist_ok=True)
        write_atomically(os.path.join(into, STATE_IN_BACKUP, ".gitignore"), "*\n")
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=into, prefix=".hookrack-partial-") as scratch:
        draft = os.path.join(scratch, "file")
        if is_backed_up_state(name):
            return _restore_state(store, name, draft, path, moved)
        return _restore_file(store, name, draft, path, moved if target != name else None)


def restore_backup(
    store: BackupStore, into: str, progress: BackupProgress, dry_run: bool, remap: dict[str, str]
) -> RestoreReport:
    sizes = store.sizes()
    names = list(filter(_is_restorable, sizes))
    if not names:
        raise UserError(f"There is no backup in {store.label}.")
    moved = _moved_folders(store, sizes, remap)
    report = RestoreReport(versions=sum(name.startswith("versions/") for name in sizes))
    report.remapped = {old: new for old, new in moved.moves.items() if old != new}
    targets = {name: moved.name(name) for name in names}
    done, total = 0, sum(sizes[name] for name in names)
    if not dry_run:
        os.makedirs(into, mode=0o700, exist_ok=True)
    # A conversation that was carried on under a later home is there twice, and is longer the second time.
    for name in sorted(names, key=lambda name: (targets[name], targets[name] != name, -sizes[name])):
        target = targets[name]
        try:
            if dry_run:
                is_new = not os.path.lexists(os.path.join(into, target))
            else:
                is_new = _restore_one(store, name, into, target, moved)
            (report.restored if is_new else report.already_there).append(target)
        except OSError as error:
            report.set_aside[name] = error.strerror or str(error)
        progress(done := done + sizes[name], total)
    return report
