"""The work that no tool call should wait for: a project's first snapshot, and pruning."""

import os
import time

from utils.lock import FileLock
from utils.snapshots.store import SNAPSHOT_SETTINGS, SnapshotStore
from utils.snapshots.take import SnapshotWriter
from utils.snapshots.upkeep import apply_limits_to_all_stores, forget_damaged_copies
from utils.state import prepare_state_folder

_ROUND_SECONDS = 10  # what a round has done is safe from a kill
_CATCH_UP_SECONDS = 900


def _save_in_rounds(store: SnapshotStore, root: str, session_id: str) -> None:
    """A round ends early when a tool call is waiting to take its own snapshot."""
    settings, give_up = SNAPSHOT_SETTINGS.load(root), time.monotonic() + _CATCH_UP_SECONDS
    last = False
    while not last and os.path.isdir(root):
        with store.lock(timeout=120) as lock:
            store.objects.bytes_added = 0
            writer = SnapshotWriter(store, root, settings, time.monotonic() + _ROUND_SECONDS)
            snapshot = writer.save_files(give_way=lock.is_awaited)
            stuck = not store.objects.bytes_added and not lock.is_awaited()
            last = not snapshot.unfinished or stuck or time.monotonic() > give_up
            if last:
                writer.record(snapshot, "start", "", session_id)
            writer.close(prune_until=float("inf") if last else 0)


def catch_up_snapshots(root: str, session_id: str) -> None:
    store = SnapshotStore.of(root)
    prepare_state_folder(os.path.dirname(store.folder))
    try:
        with FileLock(store.folder + ".background.lock", timeout=0):
            forget_damaged_copies(store)
            _save_in_rounds(store, root, session_id)
    except TimeoutError:  # another process is doing the same
        return
    apply_limits_to_all_stores()
