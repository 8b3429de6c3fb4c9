"""Taking a snapshot within a deadline, and saying what it does not hold."""

import json
import os
import time
from collections.abc import Callable, Iterable, Sequence

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.paths import is_within, resolve_links, work_tree
from utils.snapshots.checkout import SavedCheckout
from utils.snapshots.prune import prune_snapshots, pruning_is_due
from utils.snapshots.scan import ProjectScan, paths_overlap
from utils.snapshots.store import (
    SAVED_COMMAND_LENGTH,
    SNAPSHOT_SETTINGS,
    SnapshotError,
    SnapshotStore,
    snapshot_root,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.snapshots.store import LeftOutReason, SnapshotKind, SnapshotRecord

SNAPSHOT_SECONDS = 1.7
# When each project's last snapshot began, if it used up its time: two hooks in one process share one wait.
_slow_snapshots: dict[tuple[str, str], tuple[float, "Snapshot | SnapshotError"]] = {}
# What the guard has just saved, and when: `snapshot_work`, in the same process, need not scan again.
_guards_snapshots: dict[tuple[str, str], tuple[float, "Snapshot | SnapshotError"]] = {}


def path_in_project(root: str, path: str) -> str | None:
    """The path as a snapshot names it, or None if it is outside. A symlink at its end is not followed."""
    folder, name = os.path.split(path)
    real = os.path.normpath(os.path.join(resolve_links(folder), name))
    if not is_within(os.path.normcase(real), os.path.normcase(root)):
        return None
    return real[len(root) + 1 :].replace(os.sep, "/")


def _left_out_among(
    root: str, reasons: "dict[str, LeftOutReason]", paths: Iterable[str]
) -> "dict[str, LeftOutReason]":
    found: dict[str, LeftOutReason] = {}
    for path in filter(os.path.lexists, dict.fromkeys(paths)):
        inside = path_in_project(root, path)
        if inside is None:
            found[path] = "outside"
            continue
        for missed, reason in reasons.items():
            if paths_overlap(missed, inside):
                found[os.path.normpath(os.path.join(root, missed))] = reason
    return found


class Snapshot:
    """`unfinished` means that another go would save more, or has pruning to do."""

    def __init__(
        self, root: str, tree: str, reasons: "dict[str, LeftOutReason]", checkouts: JsonObject
    ) -> None:
        self.id = ""
        self.root = root
        self.tree = tree
        self.reasons = reasons
        self.unfinished = "time" in reasons.values()
        self._checkouts = checkouts

    def left_out(self, paths: Iterable[str]) -> "dict[str, LeftOutReason]":
        """What it lacks at, below or above these absolute paths, and why. Empty if it holds them all."""
        return _left_out_among(self.root, self.reasons, paths)

    def stash_ids(self, folder: str) -> list[str] | None:
        """The snapshot of each stash of the checkout that holds `folder`, or "" for one not saved whole."""
        inside = path_in_project(self.root, work_tree(folder) or folder)
        checkout = None if inside is None else self._checkouts.get(inside and inside + "/")
        if checkout is None or checkout.get("stash_stamp") is None:
            return None
        saved = (checkout["stashes"][commit] for commit in checkout.get("stash_order", ()))
        return [snapshot_id if whole else "" for snapshot_id, whole in saved]


class SnapshotWriter:
    """One snapshot in the making: call `save_files`, then `record`, then `close`. The caller locks."""

    def __init__(self, store: SnapshotStore, root: str, settings: JsonObject, deadline: float) -> None:
        store.create()
        self.store = store
        self.root = root
        self.settings = settings
        self.deadline = deadline
        self._old_cache = store.read_cache()
        self._cache = dict(self._old_cache)
        self._cache_changed = False

    def _after(self, share: float) -> float:
        """The time at which this share of what is left will have passed."""
        now = time.monotonic()
        return now + (self.deadline - now) * share

    def save_files(
        self, first: Sequence[str] = (), keep: Sequence[str] = (), give_way: Callable[[], bool] = bool
    ) -> Snapshot:
        objects = self.store.objects
        scan = ProjectScan(self.root, self.settings, self._old_cache, keep)
        scan.walk(self._after(0.7))
        if "" not in scan.folders:
            raise SnapshotError(f"{self.root} could not be listed")
        stash_deadline = self._after(0.5)
        stashes_saved = [self._save_stashes(checkout, stash_deadline) for checkout in scan.checkouts]
        scan.read_files(objects, self._after(0.7), first, give_way)
        checkouts = {checkout.prefix: checkout.cache for checkout in scan.checkouts}
        snapshot = Snapshot(self.root, scan.write_trees(objects), scan.left_out(), checkouts)
        snapshot.unfinished |= not all(stashes_saved)
        if scan.changed or checkouts != self._old_cache.get("checkouts"):
            listing = objects.write(json.dumps(snapshot.reasons, sort_keys=True).encode())
            self._cache |= {"folders": scan.folders_to_cache(), "checkouts": checkouts, "blobs": [listing]}
            self._cache_changed = True
        return snapshot

    def _save_stashes(self, checkout: SavedCheckout, deadline: float) -> bool:
        stamp = checkout.stash_stamp()
        if stamp == checkout.cache.setdefault("stash_stamp", 0):
            return True
        from utils.snapshots.stashes import save_stashes

        checkout.deadline, checkout.cache["stash_stamp"] = deadline, None
        try:
            save_stashes(self.store, self.root, checkout, self.settings)
        except TimeoutError:
            return False
        return True

    def record(self, snapshot: Snapshot, kind: "SnapshotKind", command: str, session_id: str = "") -> None:
        """Give the snapshot its id. If the last one has the same files, it is that one, under a new label."""
        name = next((name for name in self.store.record_names() if not name.endswith("-stash.json")), "")
        last = self.store.read_record(name) if name else None
        record: SnapshotRecord = {
            "id": os.urandom(4).hex(),
            "time": 0.0,
            "kind": kind,
            "command": command[:SAVED_COMMAND_LENGTH],
            "earlier_commands": [],
            "session_id": session_id,
            "root": self.root,
            "tree": snapshot.tree,
            "left_out": self._cache["blobs"][0],
        }
        if last and last["tree"] == snapshot.tree:
            earlier = dict.fromkeys([*last["earlier_commands"], last["command"]])
            record["id"] = last["id"]
            record["earlier_commands"] = [c for c in earlier if c and c != record["command"]][-3:]
            # What did not fit then was there then, and a restore must not take it for a file made since.
            if last["left_out"] != record["left_out"]:
                reasons = self.store.left_out_of(last) | snapshot.reasons
                record["left_out"] = self.store.objects.write(json.dumps(reasons, sort_keys=True).encode())
            if kind == "start":
                record["kind"], record["command"] = last["kind"], last["command"]
                record["earlier_commands"], record["session_id"] = (
                    last["earlier_commands"],
                    last["session_id"],
                )
        else:
            name = ""
        self.store.write_record(record, replaces=name)
        snapshot.id = record["id"]

    def close(self, prune_until: float) -> bool:
        """Save the cache, and prune if that is due. Returns whether pruning is still to be done."""
        cache, names = self._cache, self.store.record_names()
        # Without a cache, only pruning can tell how large a store with earlier snapshots is.
        cache["bytes"] = cache.get("bytes", float("inf") if names[1:] else 0) + self.store.objects.bytes_added
        if self._cache_changed:
            self.store.write_cache(cache)
        if not pruning_is_due(names, cache, self.settings):
            return False
        try:
            prune_snapshots(self.store, cache, self.settings, prune_until)
        except TimeoutError:
            return True
        self.store.write_cache(cache)
        return False


def _take_snapshot_of(
    root: str, command: str, session_id: str, first: Sequence[str], seconds: float
) -> Snapshot:
    deadline = time.monotonic() + seconds
    try:
        store, settings = SnapshotStore.of(root), SNAPSHOT_SETTINGS.load(root)
        with store.lock(timeout=seconds * 0.75):
            writer = SnapshotWriter(store, root, settings, deadline)
            inside = (path_in_project(root, path) for path in first)
            snapshot = writer.save_files([path for path in inside if path])
            writer.record(snapshot, "command", command, session_id)
            snapshot.unfinished |= writer.close(prune_until=min(deadline, time.monotonic() + 0.5))
    except TimeoutError:
        raise SnapshotError("another snapshot of this project is still being taken") from None
    except (OSError, UserError) as error:
        raise SnapshotError(str(error)) from error
    return snapshot


def take_snapshot(
    cwd: str,
    command: str,
    session_id: str = "",
    *,
    first: Sequence[str] = (),
    seconds: float = SNAPSHOT_SECONDS,
    root: str = "",
) -> Snapshot:
    """Save the project before `command` runs, starting with the absolute paths in `first`.

    What there is no time for is left out, and the next snapshot carries on from there.
    `root` names another checkout to save instead.
    """
    root = snapshot_root(cwd, root)
    started = time.monotonic()
    ended, result = _slow_snapshots.pop((root, command), (0.0, None))
    if result is None and not first:
        ended, result = _guards_snapshots.pop((root, command), (0.0, None))
    if result is None or started - ended > 0.25:
        try:
            result = _take_snapshot_of(root, command, session_id, first, seconds)
        except SnapshotError as error:
            result = error
        if time.monotonic() - started > SNAPSHOT_SECONDS / 2:
            _slow_snapshots[root, command] = time.monotonic(), result
        elif first and isinstance(result, Snapshot):
            _guards_snapshots[root, command] = time.monotonic(), result
    if isinstance(result, SnapshotError):
        raise result
    return result


def would_leave_out(cwd: str, paths: Sequence[str], *, root: str = "") -> "dict[str, LeftOutReason]":
    """What `Snapshot.left_out` would say of a snapshot taken now, given time. It writes nothing."""
    root = snapshot_root(cwd, root)
    scan = ProjectScan(root, SNAPSHOT_SETTINGS.load(root), {})
    inside = (path_in_project(root, path) for path in paths)
    scan.walk(float("inf"), only=[path for path in inside if path is not None])
    scan.read_files(None, float("inf"))
    return _left_out_among(root, scan.left_out(), paths)
