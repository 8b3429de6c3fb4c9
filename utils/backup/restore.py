"""Rebuilding conversations, memories and queued lessons from a backup, overwriting nothing."""

import os
import tempfile
from dataclasses import dataclass, field

from utils.backup.moved_home import MovedFolders, recorded_homes
from utils.backup.restore_state import StateRestore
from utils.backup.run import BackupProgress
from utils.backup.sources import is_backed_up_state
from utils.backup.store import BACKUP_MANIFEST, BackupStore
from utils.backup.versions import newest_copy, versions_by_name
from utils.errors import UserError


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
    versions, state = versions_by_name(sizes), StateRestore(store, sizes, into, moved)

    def restore(name: str, path: str) -> bool:
        """Whether the backup has added anything at `path`."""
        if dry_run or (os.path.lexists(path) and not is_backed_up_state(name)):
            return not os.path.lexists(path)
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=into, prefix=".hookrack-partial-") as scratch:
            draft = os.path.join(scratch, "file")
            if is_backed_up_state(name):
                return state.restore(name, draft, path)
            newest = newest_copy(store, name, versions[name], sizes, draft)
            return _restore_file(store, newest, draft, path, moved if targets[name] != name else None)

    if not dry_run:
        os.makedirs(into, mode=0o700, exist_ok=True)
    # A conversation that was carried on under a later home is there twice, and is longer the second time.
    for name in sorted(names, key=lambda name: (targets[name], targets[name] != name, -sizes[name])):
        try:
            is_new = restore(name, os.path.join(into, targets[name]))
            (report.restored if is_new else report.already_there).append(targets[name])
        except OSError as error:
            report.set_aside[name] = error.strerror or str(error)
        progress(done := done + sizes[name], total)
    return report
