"""The work that no tool call should wait for: a project's first snapshot, and pruning."""

import os
import time

from utils.lock import FileLock
from utils.snapshots.prune import expire_snapshot_store
from utils.snapshots.store import SNAPSHOT_SETTINGS, SnapshotStore, all_snapshot_stores
from utils.snapshots.take import SnapshotWriter
from utils.state import prepare_state_folder

_ROUND_SECONDS = 0.8
_LONGEST_ROUND_SECONDS = 60


def _save_in_rounds(store: SnapshotStore, root: str, session_id: str) -> None:
    """The lock is let go between short rounds, so that a tool call's own snapshot gets its turn."""
    settings, seconds = SNAPSHOT_SETTINGS.load(root), _ROUND_SECONDS
    give_up = time.monotonic() + 900
    while os.path.isdir(root):
        with store.lock(timeout=120):
            store.objects.bytes_added = 0
            writer = SnapshotWriter(store, root, settings, time.monotonic() + seconds)
            snapshot = writer.save_files()
            last = not snapshot.unfinished or seconds > _LONGEST_ROUND_SECONDS or time.monotonic() > give_up
            if last:
                writer.record(snapshot, "start", "", session_id)
            writer.close(prune_until=float("inf") if last else 0)
        if last:
            return
        # A round that got little done went on listing folders, or was too short for a large file.
        seconds = seconds if store.objects.bytes_added > 2**20 else seconds * 1.5
        time.sleep(0.05)


def catch_up_snapshots(root: str, session_id: str) -> None:
    store = SnapshotStore.of(root)
    prepare_state_folder(os.path.dirname(store.folder))
    try:
        with FileLock(store.folder + ".background.lock", timeout=0):
            _save_in_rounds(store, root, session_id)
    except TimeoutError:  # another process is doing the same
        return
    for other in all_snapshot_stores():
        try:
            expire_snapshot_store(other, SNAPSHOT_SETTINGS.load(root))
        except TimeoutError:  # in use, so its own snapshots prune it
            continue
