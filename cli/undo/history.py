"""Listing snapshots, and the saved versions of one file."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from stat import S_ISDIR

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.redact import redact
from utils.snapshots.invocation import undo_program
from utils.snapshots.objects import EMPTY_TREE_ID, TreeEntry
from utils.snapshots.restore import present_tree
from utils.snapshots.restore_prompt import (
    print_left_out,
    print_plain_line,
    print_some_lines,
    snapshot_label,
    snapshot_time,
)
from utils.snapshots.store import SnapshotStore

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.snapshots.store import SnapshotRecord, TimedCommand

CHANGES_IN_JSON = 200
_SAME_CALL_SECONDS = 5


def file_changes(
    store: SnapshotStore, old_tree: str, new_tree: str
) -> Iterator[tuple[str, TreeEntry | None, TreeEntry | None]]:
    """Like the store's `changes`, where a folder counts as nothing."""
    for path, *sides in store.objects.changes(old_tree, new_tree):
        old, new = (None if side and S_ISDIR(side[0]) else side for side in sides)
        if old or new:
            yield path, old, new


def _what_changed(
    store: SnapshotStore, record: "SnapshotRecord", after: str, unknown: set[str]
) -> list[JsonObject]:
    """A file that one side merely left out was neither added nor deleted."""
    if record["kind"] == "stash":
        return [
            {"path": p, "change": "stashed"} for p, _, _ in file_changes(store, EMPTY_TREE_ID, record["tree"])
        ]
    changes = []
    for path, old, new in file_changes(store, record["tree"], after):
        names = path.split("/")
        if (old and new) or unknown.isdisjoint("/".join(names[:end]) for end in range(1, len(names) + 1)):
            changes.append(
                {"path": path, "change": "changed" if old and new else "deleted" if old else "added"}
            )
    return changes


def _summary(changes: list[JsonObject]) -> str:
    parts = []
    for kind in ("deleted", "changed", "added", "stashed"):
        if paths := [change["path"] for change in changes if change["change"] == kind]:
            parts.append(
                f"{kind} {', '.join(paths[:3])}" + (f" and {len(paths) - 3:,} more" if paths[3:] else "")
            )
    return "; ".join(parts) or "no file changed"


def _basics(record: "SnapshotRecord") -> JsonObject:
    return {
        "id": record["id"],
        "time": datetime.fromtimestamp(record["time"]).astimezone().isoformat(timespec="milliseconds"),
        "command": redact(record["command"]),
        "earlier_commands": [redact(command) for command in record["earlier_commands"]],
        "kind": record["kind"],
        "project": record["root"],
        "session_id": record["session_id"],
    }


def _describe_records(store: SnapshotStore, records: "list[SnapshotRecord]") -> list[JsonObject]:
    """Each of the newest `records`, with what changed from it to the next, or for the newest, to now."""
    rows = []
    after, missed_after = present_tree(store, records[0]["root"]) if records else ("", {})
    for record in records:
        try:
            missed = store.left_out_of(record)
            changes = _what_changed(store, record, after, missed.keys() | missed_after.keys())
        except UserError as error:  # one damaged snapshot must not hide the others
            rows.append(_basics(record) | {"summary": str(error), "changes": [], "left_out": {}})
            continue
        shown = {path: reason for path, reason in missed.items() if reason != "git"}
        rows.append(
            _basics(record)
            | {"summary": _summary(changes), "changes": changes[:CHANGES_IN_JSON], "left_out": shown}
        )
        if record["kind"] != "stash":
            after, missed_after = record["tree"], missed
    return rows


def _newest_first(
    stores: Iterable[SnapshotStore], limit: int | None = None
) -> "list[tuple[SnapshotStore, SnapshotRecord]]":
    found = [(store, record) for store in stores for record in store.records(limit)]
    return sorted(found, key=lambda pair: -pair[1]["time"])[:limit]


def describe_snapshots(
    stores: list[SnapshotStore], limit: int | None
) -> "list[tuple[SnapshotRecord, JsonObject]]":
    """The newest of all these stores, as one history."""
    newest, rows = _newest_first(stores, limit), {}
    for store in stores:
        records = [record for owner, record in newest if owner is store]
        rows[store] = iter(_describe_records(store, records))
    return [(record, next(rows[store])) for store, record in newest]


def _print_missed(stores: list[SnapshotStore], listed: "list[SnapshotRecord]", since: float) -> None:
    def was_saved(note: "TimedCommand") -> bool:  # the snapshot that it waited for may have been the guard's
        same = (record for record in listed if record["command"] == note["command"])
        return any(abs(record["time"] - note["time"]) < _SAME_CALL_SECONDS for record in same)

    notes = [note for store in stores for note in store.missed() if note["time"] > since]
    if notes := [note for note in notes if not was_saved(note)]:
        print_plain_line("These ran while another snapshot was being taken, and have none of their own:")
        print_some_lines((f"{snapshot_time(note)}  {snapshot_label(note)}" for note in notes), 10)


def print_snapshots(stores: list[SnapshotStore], limit: int) -> None:
    listed = describe_snapshots(stores, limit)
    roots = {record["root"] for record, _ in listed}
    of = f" of {min(roots)}" if len(roots) == 1 else ""
    print_plain_line(f"Snapshots{of}, newest first. Each was taken before its command.")
    for record, row in listed:
        print_plain_line(f"{record['id']}  {snapshot_time(record)}  {snapshot_label(record)}")
        if not of:
            print_plain_line(f"{'':10}in {record['root']}")
        print_plain_line(f"{'':10}{'' if record['kind'] == 'stash' else 'then: '}{row['summary']}")
    if (older := sum(len(store.record_names()) for store in stores) - len(listed)) > 0:
        print_plain_line(f"... and {older:,} older. --limit shows more.")
    records = [record for record, _ in listed]
    _print_missed(stores, records, since=records[-1]["time"] if older > 0 and records else 0)
    print_left_out(listed[0][1]["left_out"] if listed else {}, "the newest")
    print_plain_line(f"To restore one: {undo_program()} ID [PATH ...]")


def file_versions(paths: dict[SnapshotStore, str]) -> "list[tuple[SnapshotRecord, JsonObject]]":
    """Each content and mode that a file has had, by the newest snapshot. `paths` names it in each store."""
    versions: dict[TreeEntry, tuple[SnapshotRecord, JsonObject]] = {}
    for store, record in _newest_first(paths):
        path = paths[store]
        try:
            entry = store.objects.entry_at(record["tree"], path)
            is_new = entry and not S_ISDIR(entry[0]) and entry not in versions
            size = len(store.objects.read(entry[1])) if entry and is_new else 0
        except UserError:  # one damaged snapshot must not hide the others
            continue
        if entry and is_new:
            versions[entry] = record, _basics(record) | {"path": path, "size": size, "mode": f"{entry[0]:o}"}
        elif entry and not versions:
            raise UserError(f"{path or record['root']} is a folder. Name one file in it.")
    return list(versions.values())
