"""Reading a folder exactly, and taking and restoring snapshots in this process."""

import os
import stat
from pathlib import Path

from utils.snapshots.restore import Restore, find_snapshot
from utils.snapshots.take import take_snapshot


def contents(folder, skip=(".git",)):
    """Each path's mode, and its bytes or where it links to."""
    found = {}
    for path in Path(folder).iterdir():
        mode = path.lstat().st_mode
        if path.name in skip:
            continue
        if stat.S_ISDIR(mode):
            found[path.name] = mode, None
            found |= {f"{path.name}/{name}": entry for name, entry in contents(path, skip).items()}
        else:
            found[path.name] = mode, os.readlink(path) if stat.S_ISLNK(mode) else path.read_bytes()
    return found


def snapshot(box, command="make", **options):
    """With all the time that it needs, however busy the machine is."""
    return take_snapshot(str(box.project), command, **{"seconds": 120} | options)


def restore(snapshot_id, *paths, exact=False, to=""):
    """The id that undoes the restore, and what could not be restored."""
    plan = Restore(*find_snapshot(snapshot_id), paths or [""], exact, str(to))
    return plan.apply(plan.preview()), plan.problems
