"""Keeping snapshots within their limits of age, number and size."""

import os
import time
from stat import S_ISDIR

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.snapshots.objects import ObjectStore
from utils.snapshots.store import SnapshotStore

SNAPSHOT_COUNT_LIMIT = 2000
_PRUNE_TO = 0.85  # of each limit, so that pruning is not due again at the next snapshot


def _record_age_days(name: str) -> float:
    born = name.partition("-")[0]
    return (time.time() - int(born) / 1e9) / 86400 if born.isdecimal() else 0.0


def _records_of_live_stashes(names: list[str], cache: JsonObject) -> set[str]:
    checkouts = cache.get("checkouts", {}).values()
    live = {saved[0] for checkout in checkouts for saved in checkout.get("stashes", {}).values()}
    return (
        {name for name in names if name.endswith("-stash.json") and name.split("-")[1] in live}
        if live
        else set()
    )


def pruning_is_due(names: list[str], cache: JsonObject, settings: JsonObject) -> bool:
    exempt = _records_of_live_stashes(names, cache)
    oldest = next((name for name in reversed(names[1:]) if name not in exempt), "")
    return (
        len(names) - len(exempt) > SNAPSHOT_COUNT_LIMIT
        or _record_age_days(oldest) > settings["max_age_days"]
        or (cache["bytes"] > settings["max_total_mb"] * 2**20 and cache["bytes"] != cache.get("pruned_to"))
    )


class _ReachableObjects:
    def __init__(self, objects: ObjectStore, deadline: float) -> None:
        self.objects = objects
        self.deadline = deadline
        self.found: set[str] = set()
        self.size = 0
        self.sizes = objects.sizes(deadline)

    def _check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError("pruning did not finish in time")

    def add(self, trees: list[str], blobs: list[str], limit: float = float("inf")) -> bool:
        """Add these and all that they hold, unless that would take the size past `limit`."""
        new = set(blobs)
        while trees:
            tree = trees.pop()
            if tree in self.found or tree in new:
                continue
            self._check_time()
            new.add(tree)
            try:
                entries = self.objects.read_tree(tree).values()
            except UserError:  # damaged: the other snapshots still deserve their pruning
                continue
            trees += [id_ for mode, id_ in entries if S_ISDIR(mode)]
            new.update(id_ for mode, id_ in entries if not S_ISDIR(mode))
        new -= self.found
        size = self.size + sum(self.sizes.get(id_, 0) for id_ in new)
        if size > limit:
            return False
        self.found |= new
        self.size = size
        return True


def prune_snapshots(store: SnapshotStore, cache: JsonObject, settings: JsonObject, deadline: float) -> None:
    """Delete old records, then the objects that nothing needs. The caller locks, and saves the cache.

    The newest snapshot stays, as do those of stashes that git still has. Raises TimeoutError.
    """
    names = store.record_names()
    exempt = _records_of_live_stashes(names, cache)
    exempt.update([name for name in names if not name.endswith("-stash.json")][:1])
    reachable = _ReachableObjects(store.objects, deadline)
    reachable.add([folder["tree"] for folder in cache.get("folders", {}).values()], cache.get("blobs", []))
    # An hour's slack is enough to prune by age in batches.
    days = max(settings["max_age_days"] - 1 / 24, settings["max_age_days"] * _PRUNE_TO)
    expired: list[str] = []
    for position, name in enumerate(sorted(names, key=lambda name: name not in exempt)):
        record = store.read_record(name)
        held = ([record["tree"]], [record["left_out"]]) if record else ([], [])
        # The snapshot before the newest is the likeliest to be wanted, so it may use all the room.
        room = settings["max_total_mb"] * 2**20 * (1 if position == len(exempt) else _PRUNE_TO)
        too_many = position - len(exempt) >= SNAPSHOT_COUNT_LIMIT * _PRUNE_TO
        if name in exempt:
            reachable.add(*held)
        elif expired or too_many or _record_age_days(name) > days or not reachable.add(*held, room):
            expired.append(name)
    for name in expired + [note for note in store.missed_names() if _record_age_days(note) > days]:
        store.delete_record(name)
    for object_id in reachable.sizes.keys() - reachable.found:
        if time.monotonic() > deadline:
            raise TimeoutError("pruning did not finish in time")
        os.unlink(store.objects.path_of(object_id))
    cache["bytes"] = cache["pruned_to"] = reachable.size


def delete_snapshot_store(store: SnapshotStore) -> None:
    """The caller locks. Whatever refers to objects goes before them, in case of a kill."""
    import shutil

    for name in ("cache", "HEAD"):
        if os.path.exists(path := os.path.join(store.folder, name)):
            os.unlink(path)
    for path in (os.path.join(store.folder, "records"), store.folder):
        if os.path.exists(path):
            shutil.rmtree(path)
