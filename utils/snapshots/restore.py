"""Putting a snapshot's files back, having first saved whatever that replaces."""

import os
from collections.abc import Iterator, Sequence
from stat import S_IFDIR, S_IMODE, S_ISDIR, S_ISLNK, S_ISREG

from utils.errors import UserError
from utils.snapshots.objects import EMPTY_TREE_ID, TreeChange, TreeEntry
from utils.snapshots.scan import ProjectScan
from utils.snapshots.store import (
    LEFT_OUT_REASONS,
    SNAPSHOT_SETTINGS,
    SnapshotStore,
    all_snapshot_stores,
    is_linked_worktree,
)
from utils.snapshots.take import SnapshotWriter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.snapshots.store import LeftOutReason, SnapshotRecord


def find_snapshot(typed: str) -> "tuple[SnapshotStore, SnapshotRecord]":
    """The snapshot whose id starts so, in any project. Its store is for reading: see `present_tree`."""
    found = {}
    for store in all_snapshot_stores() if len(typed) >= 4 else ():
        for name in store.record_names():
            if name.partition("-")[2].startswith(typed.lower()) and (record := store.read_record(name)):
                found[record["id"]] = SnapshotStore(store.folder, dry_run=True), record
    if len(found) != 1:
        problem = "More than one snapshot starts with" if found else "There is no snapshot"
        raise UserError(f"{problem} {typed!r}. `hookrack undo` lists them.")
    return found.popitem()[1]


def present_tree(
    store: SnapshotStore, root: str, keep: Sequence[str] = ()
) -> "tuple[str, dict[str, LeftOutReason]]":
    """The project as it is now, as a tree that only this dry-run store can read, and what that leaves out."""
    scan = ProjectScan(root, SNAPSHOT_SETTINGS.load(root), store.read_cache(), keep)
    scan.walk(float("inf"))
    scan.read_files(store.objects, float("inf"))
    return scan.write_trees(store.objects), scan.left_out()


def snapshot_path(root: str, typed: str) -> str:
    """A path that someone typed, as snapshots name it. Links are followed only as far as the project."""
    try:
        candidates = [os.path.abspath(typed)]
    except FileNotFoundError:  # the current folder has been deleted
        candidates = []
    for candidate in (*candidates, os.path.normpath(os.path.join(root, typed))):
        names = candidate.split(os.sep)
        for end in range(1, len(names) + 1):
            if os.path.normcase(os.path.realpath(os.sep.join(names[:end]) + os.sep)) == os.path.normcase(
                root
            ):
                return "/".join(names[end:])
    raise UserError(f"{typed} is outside the project, {root}.")


def _path_and_parents(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield ""


def _is_folder_entry(entry: TreeEntry | None) -> bool:
    return entry is not None and S_ISDIR(entry[0])


class Restore:
    """A restore of `paths` ("" is everything) into the project, or into the folder `to`.

    `problems` says what `apply` could not restore, by path. `spared` is the linked worktrees that differ
    but were not named: each is another agent's, whose work a restore of everything must not roll back.
    """

    def __init__(
        self, store: SnapshotStore, record: "SnapshotRecord", paths: Sequence[str], exact: bool, to: str = ""
    ) -> None:
        self.store = store
        self.record = record
        self.paths = paths
        self.exact = exact
        self.elsewhere = bool(to)
        self.folder = os.path.realpath(to) if to else record["root"]
        self.left_out = store.left_out_of(record)
        self.problems: dict[str, str] = {}
        self.spared: set[str] = set()
        self._worktrees: set[str] = set()
        self._folder_modes: dict[str, int] = {}
        if os.path.realpath(self.folder) != self.folder:
            raise UserError(f"{self.folder} now leads elsewhere, through a link. Restore with --to FOLDER.")
        if exact and record["kind"] == "stash":
            raise UserError("A stash holds only the files that it changed, so --exact does not apply.")
        for path in paths:
            self._require_saved(path)

    def _require_saved(self, path: str) -> None:
        if self.store.objects.entry_at(self.record["tree"], path):
            return
        if reason := next((self.left_out[p] for p in _path_and_parents(path) if p in self.left_out), None):
            raise UserError(f"{path} was left out of that snapshot: {LEFT_OUT_REASONS[reason]}.")
        if not (self.exact and os.path.lexists(os.path.join(self.folder, path))):
            raise UserError(f"{path} is not in snapshot {self.record['id']}.")

    def preview(self) -> list[TreeChange]:
        """Each path that would change: what the snapshot has there, and what is there now."""
        if self.elsewhere:
            changes = self._changes(self.store, EMPTY_TREE_ID)
            for path, saved, _ in changes:
                target = os.path.join(self.folder, path)
                merges = _is_folder_entry(saved) and os.path.isdir(target) and not os.path.islink(target)
                if os.path.lexists(target) and not merges:
                    raise UserError(f"{target} already exists. Choose an empty folder.")
            return [change for change in changes if not os.path.lexists(os.path.join(self.folder, change[0]))]
        present, missed = present_tree(self.store, self.folder)
        checkouts = (path.removesuffix("/.git") for path in missed if path.endswith("/.git"))
        self._worktrees = {path for path in checkouts if is_linked_worktree(os.path.join(self.folder, path))}
        changes = self._changes(self.store, present)
        # What seems to be missing may only have become too large, or ignored.
        hidden = [p for p, _, now in changes if not now and os.path.lexists(os.path.join(self.folder, p))]
        hidden += filter(self._database_of, missed)
        return (
            self._changes(self.store, present_tree(self.store, self.folder, hidden)[0]) if hidden else changes
        )

    def _database_of(self, path: str) -> str:
        """The saved SQLite file that this is the log of, or "". Beside another version, a log corrupts it."""
        database, _, ending = path.rpartition("-")
        objects = self.store.objects
        entry = ending in ("wal", "shm", "journal") and objects.entry_at(self.record["tree"], database)
        is_sqlite = entry and S_ISREG(entry[0]) and objects.read(entry[1]).startswith(b"SQLite format 3")
        return database if is_sqlite else ""

    def _is_asked(self, path: str) -> bool:
        parents = set(_path_and_parents(path))
        if not (parents - {""}).isdisjoint(self.paths):
            return True
        if "" not in self.paths:
            return self._database_of(path) in self.paths
        self.spared |= parents & self._worktrees
        return parents.isdisjoint(self._worktrees)

    def _changes(self, store: SnapshotStore, present: str) -> list[TreeChange]:
        changes = []
        replaced: set[str] = set()
        for path, saved, now in store.objects.changes(self.record["tree"], present):
            asked = self._is_asked(path)
            if saved is None:
                parents = set(_path_and_parents(path))
                goes = asked and (self.exact or self._database_of(path) != "")
                wanted = bool(parents & replaced) or (goes and parents.isdisjoint(self.left_out))
            elif _is_folder_entry(saved) and _is_folder_entry(now):
                wanted = asked and saved[0] != S_IFDIR  # a stash does not know its folders' modes
            else:
                wanted = asked or (S_ISDIR(saved[0]) and any(p.startswith(f"{path}/") for p in self.paths))
                if wanted and _is_folder_entry(now):
                    replaced.add(path)
            if wanted:
                changes.append((path, saved, now))
        return changes

    def apply(self, previewed: list[TreeChange]) -> str:
        """Returns the id of the snapshot that undoes this, or "" if it went into another folder."""
        store = SnapshotStore(self.store.folder)
        with store.lock(timeout=120):  # pruning must wait until the files are back
            os.makedirs(self.folder, exist_ok=True)
            if self.elsewhere:
                self._write(previewed)
                return ""
            self._make_readable(previewed)
            writer = SnapshotWriter(store, self.folder, SNAPSHOT_SETTINGS.load(self.folder), float("inf"))
            before = writer.save_files(keep=[path for path, _, _ in previewed])
            writer.record(before, "restore", f"hookrack undo {self.record['id']}")
            writer.close(prune_until=0)
            self._write(self._without_unsaved(self._changes(store, before.tree), before.reasons))
            return before.id

    def _make_readable(self, changes: list[TreeChange]) -> None:
        """After a `chmod 000`, what is there cannot be saved until it can be read."""
        for path, saved, _ in changes:
            target = os.path.join(self.folder, path)
            needed = os.R_OK | os.X_OK * os.path.isdir(target)
            closed = saved and os.path.exists(target) and not os.access(target, needed)
            if closed and os.path.realpath(target) == os.path.normpath(target):
                os.chmod(target, S_IMODE(os.stat(target).st_mode) | needed << 6)

    def _without_unsaved(
        self, changes: list[TreeChange], unsaved: "dict[str, LeftOutReason]"
    ) -> list[TreeChange]:
        """Drop the changes that would destroy something that the snapshot just taken does not hold."""
        holders = {parent: path for path in unsaved for parent in _path_and_parents(path)}
        kept = []
        for path, saved, now in changes:
            parents = list(_path_and_parents(path))
            if any(parent in self.problems for parent in parents):
                continue
            in_the_way = next((parent for parent in parents if parent in unsaved), None)
            if in_the_way is None and not _is_folder_entry(saved):
                in_the_way = holders.get(path)
            if in_the_way is None:
                kept.append((path, saved, now))
            elif saved:
                reason = LEFT_OUT_REASONS[unsaved[in_the_way]]
                self.problems[path] = f"{in_the_way} is in the way, and cannot be saved first ({reason})"
        return kept

    def _write(self, changes: list[TreeChange]) -> None:
        """Remove from the bottom up, then create from the top down, so that no link is ever followed."""
        for path, saved, now in reversed(changes):
            if now and (not saved or _is_folder_entry(saved) != _is_folder_entry(now)):
                self._attempt(path, None)
        for path, saved, _ in changes:
            if saved and not any(parent in self.problems for parent in _path_and_parents(path)):
                self._attempt(path, saved)
        for folder, mode in sorted(self._folder_modes.items(), reverse=True):
            if os.path.isdir(folder) and os.path.realpath(folder) == folder:
                os.chmod(folder, mode)

    def _attempt(self, path: str, entry: TreeEntry | None) -> None:
        target = os.path.normpath(os.path.join(self.folder, path))
        parent = os.path.dirname(target)
        try:
            if os.path.realpath(parent) != parent:
                raise UserError("a folder above it is now a link")
            if not os.access(parent, os.W_OK):
                mode = self._folder_modes.setdefault(parent, S_IMODE(os.stat(parent).st_mode))
                os.chmod(parent, mode | 0o700)
            if entry is None:
                (os.rmdir if S_ISDIR(os.lstat(target).st_mode) else os.unlink)(target)
            elif S_ISDIR(entry[0]):
                os.makedirs(target, exist_ok=True)
                if entry[0] != S_IFDIR:
                    self._folder_modes[target] = S_IMODE(entry[0])
            else:
                self._write_file(target, entry)
        except (OSError, UserError) as error:
            self.problems[path] = getattr(error, "strerror", None) or str(error)

    def _write_file(self, target: str, entry: TreeEntry) -> None:
        """By rename, which replaces a symlink or a hard link and never writes through it."""
        content = self.store.objects.read(entry[1])
        draft = os.path.join(os.path.dirname(target), f".hookrack-{os.urandom(4).hex()}")
        try:
            if S_ISLNK(entry[0]):
                os.symlink(os.fsdecode(content), draft)
            else:
                with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                    file.write(content)
                os.chmod(draft, S_IMODE(entry[0]))
            os.replace(draft, target)
        finally:
            if os.path.lexists(draft):
                os.unlink(draft)
