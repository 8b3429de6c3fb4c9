"""List the snapshots of this project's files, or put files back as they were before a command.

A restore shows what it would do and asks first. It takes a snapshot too, so it can be undone.
It changes files only: never HEAD, the index or the stash.
"""

# No package is imported here: the guard prints this command for any Python to run.
import argparse
import json
import os
from collections.abc import Iterable

from cli.undo.diff import snapshot_diff
from cli.undo.history import describe_snapshots, file_versions, print_snapshots
from utils.command import confirmed
from utils.errors import UserError
from utils.paths import is_within
from utils.snapshots.invocation import undo_program
from utils.snapshots.prune import delete_snapshot_store
from utils.snapshots.restore import find_snapshot, snapshot_path
from utils.snapshots.restore_prompt import (
    add_restore_arguments,
    print_plain_line,
    print_some_lines,
    restore_snapshot,
    snapshot_label,
    snapshot_time,
)
from utils.snapshots.store import (
    SnapshotError,
    SnapshotStore,
    all_snapshot_stores,
    is_linked_worktree,
    is_too_wide_to_save,
    snapshot_root,
)
from utils.text import printable

EXAMPLE = """hookrack undo
hookrack undo 3fa9c2d1 src/app.py
hookrack undo 3fa9c2d1 --diff
hookrack undo --versions .env"""
LISTED_BY_DEFAULT = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_restore_arguments(parser)
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--diff", action="store_true", help="show what has changed since snapshot ID")
    instead.add_argument("--versions", metavar="FILE", help="list every saved version of one file")
    instead.add_argument("--purge", action="store_true", help="delete this project's snapshots for good")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--project", metavar="FOLDER", help="another project, even one that has been deleted")
    where.add_argument("--all", action="store_true", help="list or purge the snapshots of every project")
    parser.add_argument(
        "--limit", type=int, metavar="N", help=f"list N (default {LISTED_BY_DEFAULT}; all with --json)"
    )
    parser.add_argument("--json", action="store_true", help="print a list as JSON")


def _stores_by_root() -> dict[str, SnapshotStore]:
    stores = (SnapshotStore(store.folder, dry_run=True) for store in all_snapshot_stores())
    return {record["root"]: store for store in stores for record in store.records(3)}


def _folder_asked_for(options: argparse.Namespace) -> str:
    try:
        return os.path.realpath(os.path.expanduser(options.project or "."))
    except FileNotFoundError:  # the shell is still in a project that has been deleted
        return os.path.realpath(os.environ.get("PWD", os.sep))


def _nearest_root(roots: Iterable[str], folder: str) -> str | None:
    """The project around the folder. It is found by its snapshots, since its .git may be gone."""
    return max((root for root in roots if is_within(folder, root)), key=len, default=None)


def _chosen_stores(options: argparse.Namespace) -> dict[str, SnapshotStore]:
    """Every store that may hold this project's files: its own, and those of the folders in and around it."""
    stores, folder = dict(sorted(_stores_by_root().items())), _folder_asked_for(options)
    if options.all:
        return stores
    here = _nearest_root(stores, folder) or folder
    if is_too_wide_to_save(here):
        return {}
    alone = is_linked_worktree(here)  # the checkout around it is another agent's
    return {
        root: store
        for root, store in stores.items()
        if is_within(root, here) or (is_within(here, root) and not alone)
    }


def _explain_no_snapshots(options: argparse.Namespace) -> None:
    folder = _folder_asked_for(options)
    try:
        snapshot_root(folder)
        print_plain_line(
            f"There are no snapshots of {folder}. The snapshot_work hook takes them, once installed."
        )
    except SnapshotError as error:
        print_plain_line(f"There are no snapshots here: {error}.")
    if others := sorted(_stores_by_root()):
        print_plain_line("These projects have some. Add --project FOLDER to see them:")
        print_some_lines(others)


def _list(options: argparse.Namespace) -> int:
    stores = list(_chosen_stores(options).values())
    if options.json:
        print(json.dumps([row for _, row in describe_snapshots(stores, options.limit)], indent=2))
    elif stores:
        print_snapshots(stores, options.limit or LISTED_BY_DEFAULT)
    else:
        _explain_no_snapshots(options)
    return 0


def _versions(options: argparse.Namespace) -> int:
    stores, folder = _chosen_stores(options), _folder_asked_for(options)
    here = _nearest_root(stores, folder) or folder
    file = os.path.normpath(os.path.join(here, snapshot_path(here, options.versions)))
    paths = {store: snapshot_path(root, file) for root, store in stores.items() if is_within(file, root)}
    versions = file_versions(paths)
    if options.json:
        print(json.dumps([about for _, about in versions[: options.limit]], indent=2))
        return 0
    if not versions:
        raise UserError(f"No snapshot holds {options.versions}.")
    for record, about in versions[: options.limit]:
        size = f"{about['size']:>9,} bytes"
        print_plain_line(f"{record['id']}  {snapshot_time(record)}  {size}  {snapshot_label(record, 70)}")
    print_plain_line(f"To restore one: {undo_program()} ID FILE")
    return 0


def _diff(options: argparse.Namespace) -> int:
    store, record = find_snapshot(options.id)
    paths = [snapshot_path(record["root"], typed) for typed in options.paths] or [""]
    shown = False
    for line in snapshot_diff(store, record, paths):
        print(printable(line))
        shown = True
    if not shown:
        print_plain_line("No file has changed since that snapshot.")
    return 0


def _purge(options: argparse.Namespace) -> int:
    related = _chosen_stores(options)
    nearest = _nearest_root(related, _folder_asked_for(options))
    chosen = {root: store for root, store in related.items() if options.all or root == nearest}
    if others := related.keys() - chosen.keys():
        print_plain_line("These keep their own snapshots. To delete those, add --project FOLDER:")
        print_some_lines(sorted(others))
    # A first snapshot that never finished leaves a store with files in it and no record.
    stores = all_snapshot_stores() if options.all else [*chosen.values()]
    stores = stores or [s for s in [SnapshotStore.of(_folder_asked_for(options))] if os.path.isdir(s.folder)]
    if not stores:
        print_plain_line("There are no snapshots to delete.")
        return 0
    print_some_lines(f"{root}: {len(store.record_names()):,} snapshots" for root, store in chosen.items())
    if not options.yes and not confirmed("Delete them for good?"):
        print_plain_line("Nothing was deleted. Add --yes to delete without being asked.")
        return 1
    for store in stores:
        with store.lock(timeout=120):
            delete_snapshot_store(store)
    print_plain_line("Deleted.")
    return 0


def _usage_problem(options: argparse.Namespace) -> str | None:
    if options.limit is not None and options.limit < 1:
        return "--limit must be 1 or more."
    if options.id and (options.purge or options.versions or options.all or options.json):
        return "--purge, --versions, --all and --json take no snapshot ID."
    if not options.id and (options.diff or options.exact or options.to):
        return "Name a snapshot by its ID. `hookrack undo` lists them."
    return "--versions looks at one project." if options.versions and options.all else None


def run(options: argparse.Namespace) -> int:
    if problem := _usage_problem(options):
        raise UserError(problem)
    if options.id:
        return _diff(options) if options.diff else restore_snapshot(options)
    return _purge(options) if options.purge else _versions(options) if options.versions else _list(options)
