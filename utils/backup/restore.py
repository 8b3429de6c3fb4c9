"""Rebuilding the `projects` tree from a backup, overwriting nothing."""

import os
import tempfile
from dataclasses import dataclass, field

from utils.backup.run import BackupProgress
from utils.backup.store import BackupStore
from utils.errors import UserError


@dataclass
class RestoreReport:
    restored: list[str] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)
    versions: int = 0  # left in the backup


def _is_project_file(name: str) -> bool:
    """A name comes from the store, so it must not be able to lead out of the folder."""
    return name.startswith("projects/") and ".." not in name.replace("\\", "/").split("/")


def restore_backup(store: BackupStore, into: str, progress: BackupProgress, dry_run: bool) -> RestoreReport:
    sizes = store.sizes()
    names = sorted(filter(_is_project_file, sizes))
    if not names:
        raise UserError(f"There is no backup in {store.label}.")
    report = RestoreReport(versions=sum(name.startswith("versions/") for name in sizes))
    done, total = 0, sum(sizes[name] for name in names)
    for name in names:
        path = os.path.join(into, name)
        is_new = not os.path.lexists(path)
        if is_new and not dry_run:
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            # Half a file under the real name would be taken as restored by the next try. And the copy is
            # dated today: with its old date, the client would delete it again at its next start.
            with tempfile.TemporaryDirectory(dir=into, prefix=".hookrack-partial-") as scratch:
                draft = os.path.join(scratch, "file")
                store.fetch(name, draft)
                os.chmod(draft, 0o600)
                if is_new := not os.path.lexists(path):
                    os.rename(draft, path)
        (report.restored if is_new else report.already_there).append(name)
        done += sizes[name]
        progress(done, total)
    return report
