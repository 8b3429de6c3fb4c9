"""A unified diff from a snapshot to the project as it is now."""

import difflib
import os
from collections.abc import Iterator, Sequence
from stat import S_ISLNK

from cli.undo.history import file_changes
from utils.redact import redact
from utils.snapshots.objects import TreeEntry
from utils.snapshots.restore import present_tree
from utils.snapshots.scan import paths_overlap
from utils.snapshots.store import SnapshotStore

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.snapshots.store import SnapshotRecord

DIFF_BYTES_LIMIT = 2**20


def _content_now(path: str, entry: TreeEntry) -> bytes:
    if S_ISLNK(entry[0]):
        return os.fsencode(os.readlink(path))
    with open(path, "rb") as file:
        return file.read()


def _lines(content: bytes) -> list[str]:
    """An agent may be reading, and a .env is among the files, so secrets are redacted."""
    *whole, rest = redact(content.decode(errors="replace")).split("\n")
    return [*whole, f"{rest}\n\\ No newline at end of file"] if rest else whole


def _content_diff(names: tuple[str, str], before: bytes, after: bytes) -> Iterator[str]:
    if b"\0" in before + after or max(len(before), len(after)) > DIFF_BYTES_LIMIT:
        yield f"Binary or large files differ: {len(before):,} bytes then, {len(after):,} now"
    elif lines := list(difflib.unified_diff(_lines(before), _lines(after), *names, lineterm="")):
        yield from (line.removesuffix("\r") for line in lines)
    elif before != after:
        yield "Only redacted secrets, or bytes that are not text, differ"


def snapshot_diff(store: SnapshotStore, record: "SnapshotRecord", paths: Sequence[str]) -> Iterator[str]:
    present, missed_now = present_tree(store, record["root"])
    unknown = store.left_out_of(record) | missed_now
    for path, old, new in file_changes(store, record["tree"], present):
        if not any(paths_overlap(path, wanted) for wanted in paths) or (
            record["kind"] == "stash" and not old
        ):
            continue
        if not (old and new) and any(f"{path}/".startswith(f"{missed}/") for missed in unknown):
            if old:
                yield f"{path} is too large to compare now, or is ignored"
            continue
        yield f"diff a/{path} b/{path}"
        if old and new and old[0] != new[0]:
            yield from (f"old mode {old[0]:o}", f"new mode {new[0]:o}")
        before = store.objects.read(old[1]) if old else b""
        after = _content_now(os.path.join(record["root"], path), new) if new else b""
        names = f"a/{path}" if old else "/dev/null", f"b/{path}" if new else "/dev/null"
        yield from _content_diff(names, before, after) if before != after else ()
