"""Looking after the stores in the background: the limits that span projects, and copies that went missing."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from stat import S_ISDIR

from utils.errors import UserError
from utils.snapshots.objects import EMPTY_TREE_ID
from utils.snapshots.prune import delete_snapshot_store, prune_snapshots, pruning_is_due
from utils.snapshots.store import SNAPSHOT_SETTINGS, SnapshotStore, all_snapshot_stores

_DAY_SECONDS = 86400


def damaged_paths(store: SnapshotStore, tree: str) -> Iterator[str]:
    """What a tree names but the store has lost, as to a power cut or a disk cleaner. "" is everything."""
    pending = [("", 0o40000, tree)]
    for path, mode, object_id in pending:
        try:
            if S_ISDIR(mode):
                entries = store.objects.read_tree(object_id).items()
                pending += [(f"{path}/{name}".lstrip("/"), *entry) for name, entry in entries]
            elif not os.path.getsize(store.objects.path_of(object_id)):
                yield path
        except (OSError, UserError):
            yield path


def forget_damaged_copies(store: SnapshotStore) -> None:
    """Have every file read again. That also mends earlier snapshots, where the file is still the same."""
    tree = store.read_cache().get("folders", {}).get("", {}).get("tree", EMPTY_TREE_ID)
    if next(damaged_paths(store, tree), None) is not None:
        with store.lock(timeout=120):
            if cache := store.read_cache():
                store.write_cache(cache | {"folders": {}})


def _last_use(store: SnapshotStore) -> tuple[float, str]:
    """When, and for which project. A first snapshot that was killed leaves a store with no record."""
    for record in store.records(3):
        return record["time"], record["root"]
    try:
        return os.path.getmtime(store.folder), ""
    except FileNotFoundError:
        return time.time(), ""


def store_bytes(store: SnapshotStore) -> float:
    size: float = store.read_cache().get("bytes", float("inf"))
    return size if size < float("inf") else sum(store.objects.sizes().values())


def _shrink_store(store: SnapshotStore, excess: float) -> None:
    """Apply its project's own limits, and free `excess` bytes too. One in use today keeps its newest."""
    with store.lock(timeout=0):
        used, root = _last_use(store)
        settings = SNAPSHOT_SETTINGS.load(root or os.path.expanduser("~"))
        idle_days, cache = (time.time() - used) / _DAY_SECONDS, store.read_cache()
        room = store_bytes(store) - excess if excess > 0 else float("inf")
        if idle_days > settings["max_age_days"]:
            delete_snapshot_store(store)
        elif excess > 0 or (cache and pruning_is_due(store.record_names(), cache, settings)):
            limit = {"max_total_mb": min(settings["max_total_mb"], room / 2**20)}
            prune_snapshots(store, cache, settings | limit, float("inf"))
            store.write_cache(cache)
            if cache["bytes"] > room and idle_days > 1:
                delete_snapshot_store(store)


def apply_limits_to_all_stores() -> None:
    """The projects that were used longest ago give way first."""
    sizes = {store: store_bytes(store) for store in sorted(all_snapshot_stores(), key=_last_use)}
    limit = SNAPSHOT_SETTINGS.load(os.path.expanduser("~"))["max_all_projects_mb"] * 2**20
    for store in sizes:
        with suppress(TimeoutError, FileNotFoundError):  # in use, or just purged
            _shrink_store(store, sum(sizes.values()) - limit)
        sizes[store] = store_bytes(store)
