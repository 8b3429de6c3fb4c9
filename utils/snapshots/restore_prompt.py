"""A restore at the terminal: preview, confirm, report. An exported hook has it too."""

import argparse
import os
import sys
import time
from collections.abc import Iterable
from stat import S_ISDIR

from utils.command import add_verb, build_command, confirmed, run_command
from utils.errors import UserError
from utils.snapshots.invocation import restore_command
from utils.snapshots.objects import TreeChange
from utils.snapshots.restore import Restore, find_snapshot, snapshot_path
from utils.snapshots.scan import paths_overlap
from utils.snapshots.store import LEFT_OUT_REASONS
from utils.text import printable, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.snapshots.store import LeftOutReason, TimedCommand

_PREVIEW_LINES = 40


def print_plain_line(text: str = "") -> None:
    print(printable(text).replace("\n", "\\n"))


def print_some_lines(lines: Iterable[str], limit: int = _PREVIEW_LINES) -> None:
    rows = list(lines)
    for row in rows[:limit]:
        print_plain_line(f"  {row}")
    if rows[limit:]:
        print_plain_line(f"  ... and {len(rows) - limit:,} more")


def snapshot_time(record: "TimedCommand") -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(record["time"]))


def snapshot_label(record: "TimedCommand", length: int = 100) -> str:
    from utils.redact import redact

    return shorten(redact(record["command"]), length) or "(no command followed)"


def print_left_out(reasons: "dict[str, LeftOutReason]", of: str = "this snapshot") -> None:
    """Ignored folders come last, as they are the least surprising."""
    shown = sorted((reason == "ignored", path, reason) for path, reason in reasons.items() if reason != "git")
    if shown:
        print_plain_line(f"Left out of {of}:")
        print_some_lines((f"{path} ({LEFT_OUT_REASONS[reason]})" for _, path, reason in shown), 10)


def _preview_line(change: TreeChange) -> str:
    path, saved, now = change
    verb = (
        "delete" if not saved else "bring back" if not now else "set mode" if saved[1] == now[1] else "revert"
    )
    entry = saved or now
    if saved and now and S_ISDIR(saved[0]) and S_ISDIR(now[0]):
        verb = "set mode"
    return f"{verb:<11}{path}{'/' if entry and S_ISDIR(entry[0]) else ''}"


def _point_to_stashes(restore: Restore) -> None:
    """Undoing `git stash drop` changes no file: the work is in the stash's own snapshot."""
    commands = (restore.record["command"], *restore.record["earlier_commands"])
    if restore.record["kind"] != "stash" and any("stash" in command for command in commands):
        stashes = [record for record in restore.store.records() if record["kind"] == "stash"]
        if stashes:
            print_plain_line("A stash is saved as a snapshot of its own. To get its files:")
            print_some_lines((f"{restore_command(s['id'])}  # {snapshot_label(s, 60)}" for s in stashes), 5)


def restore_snapshot(options: argparse.Namespace) -> int:
    store, record = find_snapshot(options.id)
    paths = [snapshot_path(record["root"], typed) for typed in options.paths] or [""]
    restore = Restore(store, record, paths, options.exact, os.path.expanduser(options.to or ""))
    changes = restore.preview()
    print_plain_line(f"Snapshot {record['id']}, {snapshot_time(record)}: {snapshot_label(record)}")
    print_plain_line(
        f"In {restore.folder}:" if changes else "Nothing to restore: the files are as they were."
    )
    print_some_lines(map(_preview_line, changes))
    print_left_out({p: why for p, why in restore.left_out.items() if any(paths_overlap(p, q) for q in paths)})
    if restore.spared:
        print_plain_line("These worktrees have changed too. Each is restored only if you name it:")
        print_some_lines(sorted(restore.spared))
    _point_to_stashes(restore)
    if not changes:
        return 0
    if not options.yes and not confirmed("Restore?"):
        print_plain_line("Nothing was changed. Add --yes to restore without being asked.")
        return 1
    before = restore.apply(changes)
    for path, problem in restore.problems.items():
        print(printable(f"Not restored: {path}: {problem}"), file=sys.stderr)
    print_plain_line("Restored the rest." if restore.problems else "Restored.")
    if before:
        named = [os.path.join(restore.folder, path) for path in paths if path]
        print_plain_line(f"To undo this restore: {restore_command(before, named)} --exact")
    return int(bool(restore.problems))


def _allow_paths_after_flags(parser: argparse.ArgumentParser) -> None:
    """`undo ID --diff PATH`. argparse's own intermixed parsing does not work in a subcommand."""
    parse = parser.parse_known_args

    def parse_with_paths(words: list[str], namespace: None) -> tuple[argparse.Namespace, list[str]]:
        options, rest = parse(words, namespace)
        options.paths = [*options.paths, *(word for word in rest if not word.startswith("-"))]
        return options, [word for word in rest if word.startswith("-") and word != "--"]

    parser.parse_known_args = parse_with_paths  # type: ignore[method-assign, assignment]


def add_restore_arguments(parser: argparse.ArgumentParser) -> None:
    _allow_paths_after_flags(parser)
    parser.add_argument("id", nargs="?", metavar="ID", help="the snapshot to restore")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask first")
    parser.add_argument("--exact", action="store_true", help="also delete the files made since")
    parser.add_argument(
        "--to", metavar="FOLDER", help="restore into this folder, and leave the project alone"
    )


def _restore_or_list(options: argparse.Namespace) -> int:
    from utils.snapshots.store import latest_snapshots

    if options.id:
        return restore_snapshot(options)
    records = latest_snapshots(os.getcwd(), limit=20)
    if not records:
        raise UserError("There are no snapshots of this project.")
    for record in records:
        print_plain_line(f"{record['id']}  {snapshot_time(record)}  {snapshot_label(record)}")
    return 0


def restore_main() -> int:
    """`SCRIPT undo [ID [PATH ...]]`, for a hook that has no `hookrack` command beside it."""
    about, example = "List this project's snapshots, or restore one.", f"{sys.argv[0]} undo 3fa9c2d1 src"
    parser = build_command(os.path.basename(sys.argv[0]), about, example)
    add_restore_arguments(add_verb(parser.add_subparsers(), "undo", about, example, _restore_or_list))
    return run_command(parser)
