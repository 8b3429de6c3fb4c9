"""Work in the project that git has no copy of, and that deleting or overwriting files would lose."""

import os
import posixpath

from utils.credential_paths import ENV_FILE, credential_kind
from utils.danger.call import Call
from utils.danger.disk import DISK, guard_path, native_path
from utils.danger.listing import DEPENDENCY_FOLDERS, entries_below, existing_paths, is_generated
from utils.danger.marks import is_known
from utils.danger.places import BUILD_FOLDERS, covers
from utils.danger.work_tree import WorkTree
from utils.paths import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    WorkRule = Literal["delete-work", "overwrite-work"]

_DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3", ".duckdb")


def _is_worth_saving(call: Call, path: str, state: str) -> bool:
    """A folder in git's list is ignored or another checkout. A large ignored file is a build's output."""
    if DISK.isdir(path) and not DISK.islink(path):
        return False
    if not DISK.lexists(path) or any(covers(source, path) for source, _ in call.context.moves):
        return False
    if state != "!!" or path.endswith(_DATABASE_ENDINGS):
        return True
    from utils.snapshots.store import SNAPSHOT_SETTINGS

    limit: float = SNAPSHOT_SETTINGS.load(native_path(call.context.cwd))["max_ignored_file_mb"] * 2**20
    return os.lstat(native_path(path)).st_size <= limit and not DISK.islink(path)


def _target_holding(path: str, targets: set[str]) -> str:
    while path and path not in targets:
        path = path.rpartition("/")[0]
    return path


def _work_in_checkout(call: Call, root: str, targets: list[str]) -> dict[str, list[str]]:
    tree, named = WorkTree(call, root), set(targets)
    status = tree.status([posixpath.relpath(posixpath.commonpath(targets), root)], literal=True)
    if status is None:
        return _work_outside_git(root, targets)
    if not any(map(DISK.isdir, targets)):  # a command may name thousands of files, one at a time
        status = {target: status[target] for target in targets if target in status}
    call.context.tally.spend(len(status) // 50)
    work: dict[str, list[str]] = {}
    for path, state in status.items():
        is_new = state in ("??", "!!")
        if not (target := _target_holding(path, named)) or (is_new and is_generated(path[len(root) :])):
            continue
        if not tree.has_put_away(path, state) and _is_worth_saving(call, path, state):
            work.setdefault(target, []).append(path)
    # A build folder that nobody has got round to ignoring is still a build folder.
    builds = [t for t in work if posixpath.basename(t) in BUILD_FOLDERS and DISK.isdir(t)]
    return {t: files for t, files in work.items() if t not in builds or tree.ask("ls-files", "--", t) != ""}


def _work_outside_git(root: str, targets: list[str]) -> dict[str, list[str]]:
    def holds_work(target: str) -> bool:
        if not DISK.isdir(target) or DISK.islink(target):
            return True
        if DISK.lexists(posixpath.join(target, ".git")):  # judged as a checkout
            return False
        return any(entry.is_file() and not is_generated(entry.name) for entry in entries_below(target))

    built = (t for t in targets if not set(BUILD_FOLDERS).intersection(t[len(root) :].split("/")))
    return {
        target: [target] for target in built if not is_generated(target[len(root) :]) and holds_work(target)
    }


def judge_lost_files(call: Call, rule: "WorkRule", targets: list[str]) -> None:
    """Deleting or overwriting these, which exist. Only those in a project count."""
    context, by_root = call.context, dict[str, list[str]]()
    for target in targets:
        root = context.root_holding(posixpath.dirname(target))
        is_dependency = not DEPENDENCY_FOLDERS.isdisjoint(target[len(root) :].split("/"))
        if (
            root
            and not is_dependency
            and not is_within(target, root + "/.git")
            and not context.allows_path(target)
        ):
            by_root.setdefault(root, []).append(target)
    for root, paths in by_root.items():
        is_checkout = context.paths.work_tree(root) == root
        work = _work_in_checkout(call, root, paths) if is_checkout else _work_outside_git(root, paths)
        if files := [file for held in work.values() for file in held]:
            WorkTree(call, root).flag_files(rule, files, restored=list(work))


def _is_likely_work(call: Call, rule: "WorkRule", path: str, root: str) -> bool:
    """With no files to look at, as in a replay. A guess may say "saved", but only a `.env` may refuse."""
    if credential_kind(path) == ENV_FILE:
        return True
    context, inside = call.context, path[len(root) :]
    is_made_here = path in context.files or path in context.folders
    is_rebuilt = is_generated(inside) or not {*BUILD_FOLDERS, ".git"}.isdisjoint(inside.split("/"))
    is_guessable = rule == "delete-work" and context.settings["save_and_pass"] and is_known(path)
    return is_guessable and not (is_made_here or is_rebuilt)


def judge_lost_work(call: Call, rule: "WorkRule", pattern: str) -> None:
    """Deleting or overwriting what an absolute path or glob picks on this machine."""
    if call.context.asks_git:
        judge_lost_files(call, rule, existing_paths(pattern) or [])
    elif (root := call.context.root_holding(posixpath.dirname(pattern))) and _is_likely_work(
        call, rule, pattern, root
    ):
        WorkTree(call, root).flag_files(rule, [pattern])


def judge_copied_folder(call: Call, source: str, destination: str) -> None:
    """Copying the content of one folder over that of another."""
    if call.context.asks_git and call.context.root_holding(destination) and DISK.isdir(destination):
        copies = (
            destination + guard_path(entry.path)[len(source) :]
            for entry in entries_below(source)
            if entry.is_file()
        )
        judge_lost_files(call, "overwrite-work", [path for path in copies if DISK.isfile(path)])
