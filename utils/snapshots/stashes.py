"""Saving each stash as a snapshot of its own, so that work held only in one survives `git stash drop`."""

import json
import os
from stat import S_IFDIR

from utils.snapshots.checkout import SavedCheckout
from utils.snapshots.objects import ObjectStore, TreeEntry
from utils.snapshots.store import SnapshotStore

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.jsontypes import JsonObject
    from utils.snapshots.store import LeftOutReason


def _stashed_files(checkout: SavedCheckout, commit: str, parents: list[str]) -> dict[str, TreeEntry] | None:
    """What a stash changed or added. Its second parent holds what was staged, and a third the untracked."""
    files = {}
    for trees in (parents[:2], [parents[0], commit], *([untracked] for untracked in parents[2:])):
        options = ("-r", "-z", "--root", "--no-commit-id", "--no-renames", "--diff-filter=AMT")
        listing = checkout.git("diff-tree", *options, *trees)
        if listing is None:
            return None
        fields = listing.split(b"\0")
        for change, path in zip(fields[::2], fields[1::2], strict=False):
            _, mode, _, blob, _ = change.decode().split()
            if mode != "160000":  # a submodule's commit
                files[checkout.prefix + os.fsdecode(path)] = int(mode, 8), blob
    return files


def _copy_stashed_blobs(
    checkout: SavedCheckout, objects: ObjectStore, blobs: set[str], settings: "JsonObject"
) -> dict[str, str]:
    """Our id for each of git's blobs that is within the limits."""
    sizes = checkout.git("cat-file", "--batch-check", stdin="".join(f"{b}\n" for b in blobs).encode()) or b""
    rows = [row for row in map(str.split, sizes.decode().splitlines()) if len(row) == 3]
    wanted, room = [], settings["max_total_mb"] * 2**20 / 10
    for blob, _, size in sorted(rows, key=lambda row: int(row[2])):
        room -= int(size)
        if room >= 0 and int(size) <= settings["max_file_mb"] * 2**20:
            wanted.append(blob)
    output = checkout.git("cat-file", "--batch", stdin="".join(f"{b}\n" for b in wanted).encode()) or b""
    copied, at = {}, 0
    while at < len(output):
        start = output.index(b"\n", at) + 1
        blob, _, size = output[at:start].decode().split()
        at = start + int(size) + 1
        copied[blob] = objects.write(output[start : at - 1])
    return copied


def _write_nested_trees(objects: ObjectStore, files: dict[str, TreeEntry]) -> str:
    entries = {path: entry for path, entry in files.items() if "/" not in path}
    below: dict[str, dict[str, TreeEntry]] = {}
    for path, entry in files.items():
        name, _, rest = path.partition("/")
        if rest and name not in ("", ".", "..", ".git"):
            below.setdefault(name, {})[rest] = entry
    entries |= {name: (S_IFDIR, _write_nested_trees(objects, inner)) for name, inner in below.items()}
    return objects.write_tree(entries)


def _save_stash(
    store: SnapshotStore, root: str, checkout: SavedCheckout, row: str, settings: "JsonObject"
) -> tuple[str, bool]:
    """The snapshot's id, and whether it holds the whole stash."""
    commits, _, subject = row.partition("\t")
    commit, *parents = commits.split()
    files = _stashed_files(checkout, commit, parents) if parents[1:] else None
    if files is None:
        return "", False
    copied = _copy_stashed_blobs(checkout, store.objects, {blob for _, blob in files.values()}, settings)
    held = {path: (mode, copied[blob]) for path, (mode, blob) in files.items() if blob in copied}
    left_out: dict[str, LeftOutReason] = dict.fromkeys(files.keys() - held.keys(), "large")
    snapshot_id = os.urandom(4).hex()
    store.write_record(
        {
            "id": snapshot_id,
            "time": 0.0,
            "kind": "stash",
            "command": f"(stash) {subject}",
            "earlier_commands": [],
            "session_id": "",
            "root": root,
            "tree": _write_nested_trees(store.objects, held),
            "left_out": store.objects.write(json.dumps(left_out).encode()),
        }
    )
    return snapshot_id, not left_out


def save_stashes(store: SnapshotStore, root: str, checkout: SavedCheckout, settings: "JsonObject") -> None:
    """Bring the checkout's cached `stashes` up to date. After a TimeoutError, the next call carries on."""
    stamp = checkout.stash_stamp()
    listing = checkout.git("rev-list", "-g", "--format=%H %P%x09%s", "refs/stash", "--") if stamp else b""
    lines = (listing or b"").decode(errors="replace").split("\n")
    rows = {line.partition(" ")[0]: line for line in lines if "\t" in line}
    before = checkout.cache.get("stashes", {})
    saved = checkout.cache["stashes"] = {commit: before[commit] for commit in rows if commit in before}
    checkout.cache["stash_order"] = [line.partition(" ")[0] for line in lines if "\t" in line]
    dropped = {before[commit][0] for commit in before if commit not in rows}
    for name in store.record_names() if dropped else ():
        # A stash's age counts from when git let go of it.
        if name.split("-")[1] in dropped and (record := store.read_record(name)):
            store.write_record(record, replaces=name)
    for commit, row in rows.items():
        if commit not in saved:
            saved[commit] = _save_stash(store, root, checkout, row, settings)
    checkout.cache["stash_stamp"] = stamp
