"""Whether `hookrack undo` could bring this project back. Snapshots that failed are in the error log."""

import os
import shutil
from collections.abc import Iterator

from cli.doctor.problem import Note, Problem
from utils.errors import UserError
from utils.snapshots.store import LEFT_OUT_REASONS, SnapshotError, SnapshotStore, snapshot_root
from utils.snapshots.upkeep import damaged_paths

LOW_DISK_BYTES = 50 * 2**20
REMEDIES = {
    "time": "If this lasts, list the large folders that hold no work in snapshot_work.skip_folders.",
    "full": "Raise snapshot_work.max_total_mb, or list folders that hold no work in skip_folders.",
    "unreadable": "Make them readable, if they hold work.",
}


def _some_of(paths: list[str]) -> str:
    return ", ".join(path or "." for path in paths[:3]) + (f" and {len(paths) - 3:,} more" * (len(paths) > 3))


def _gaps_in_newest(store: SnapshotStore) -> Iterator[Problem]:
    record = next((record for record in store.records(100) if record["kind"] != "stash"), None)
    if not record:
        return
    damaged = list(damaged_paths(store, record["tree"]))
    try:
        left_out = store.left_out_of(record)
    except UserError:
        damaged, left_out = damaged or [""], {}
    if damaged:
        message = f"The newest snapshot has lost its copy of {_some_of(damaged)}."
        yield Problem("snapshots", message, "Start a new session here, which saves every file again.")
    for reason, remedy in REMEDIES.items():
        if paths := [path for path, why in left_out.items() if why == reason]:
            why = LEFT_OUT_REASONS[left_out[paths[0]]]
            yield Note("snapshots", f"The newest snapshot lacks {_some_of(paths)}: {why}.", remedy)


def check(cwd: str) -> Iterator[Problem]:
    try:
        store = SnapshotStore.of(snapshot_root(cwd))
    except SnapshotError:
        return
    if not os.path.isdir(store.folder):
        return
    if not os.access(store.folder, os.R_OK | os.W_OK):
        yield Problem("snapshots", f"No snapshot can be written to {store.folder}.", "Make it yours again.")
    elif shutil.disk_usage(store.folder).free < LOW_DISK_BYTES:
        yield Problem("snapshots", f"The disk that holds {store.folder} is nearly full.", "Free some space.")
    yield from _gaps_in_newest(store)
