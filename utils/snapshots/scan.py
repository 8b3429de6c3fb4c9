"""Turning a project's files into a tree of objects, reading only those that changed since the last time.

Paths here are relative to the project, with `/`. A folder's prefix is its path with a final `/`, or "".
"""

import marshal
import os
import time
import zlib
from collections.abc import Callable, Sequence
from stat import S_IFLNK, S_ISDIR, S_ISLNK, S_ISREG

from utils.jsontypes import JsonObject
from utils.snapshots.checkout import SavedCheckout, file_stamp, stat_fields
from utils.snapshots.ignore import REBUILT_FOLDERS, IgnoreRules
from utils.snapshots.objects import EMPTY_TREE_ID, ObjectStore, size_on_disk
from utils.state import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from utils.snapshots.store import LeftOutReason

    class ScannedFolder(TypedDict):
        signature: int  # of its listing; 0 if it must be looked at again in any case
        tree: str
        size: int  # of the files that are directly in it
        subfolders: dict[str, str]  # the tree of each
        ignored: dict[str, bool]  # its ignored folders and large ignored files: whether git tracks each
        left_out: "dict[str, LeftOutReason]"
        details: bytes  # a packed FolderDetails, which an unchanged folder never needs

    class FolderDetails(TypedDict):
        entries: dict[str, tuple[int, int, str, int]]  # a stamp, a mode, an object id and a size
        rules: int  # the stamp of those that `matched` was worked out from
        matched: dict[str, bool]


SNAPSHOT_FILE_LIMIT = 200_000
VERSION_CONTROL_FOLDERS = (".git", ".hg", ".svn", ".jj")
_SMALL_FILE_BYTES = 2**18
_READ_BYTES_A_SECOND = 100 * 2**20
_WINDOWS_JUNCTION_TAG = 0xA0000003


def paths_overlap(one: str, other: str) -> bool:
    """Whether two paths in a project are the same, or one is inside the other. "" is the project."""
    return not one or not other or f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")


def _list_with_stats(folder: str) -> tuple[list[str], list[os.stat_result]]:
    names, stats = [], []
    for name in os.listdir(folder):
        try:
            stats.append(os.lstat(folder + name))
        except FileNotFoundError:  # something is deleting files as we look
            continue
        names.append(name)
    return names, stats


def _may_change_unseen(status: os.stat_result) -> bool:
    """Whether it was written so lately that another write could leave the same times on it."""
    tick = 3e9 if status.st_mtime_ns % 10**7 == 0 and status.st_ctime_ns % 10**7 == 0 else 5e7
    now = time.time_ns()
    return abs(now - status.st_mtime_ns) < tick or abs(now - status.st_ctime_ns) < tick


def _read_project_file(path: str, status: os.stat_result) -> bytes:
    if S_ISLNK(status.st_mode):
        return os.fsencode(os.readlink(path))
    # It may have become a link or a pipe since it was listed.
    extra = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    with open(path, "rb", buffering=0, opener=lambda name, flags: os.open(name, flags | extra)) as file:
        return file.read() or b""


def _packed_details(details: "FolderDetails") -> bytes:
    """Each snapshot reads and writes these for every folder, so their size is much of its cost."""
    return zlib.compress(marshal.dumps(details), 1)  # type: ignore[arg-type]


def _unpacked_details(folder: "ScannedFolder") -> "FolderDetails":
    details: FolderDetails = marshal.loads(zlib.decompress(folder["details"]))
    return details


class _FolderPlace:
    """Where a folder is, and what it inherits from those above it."""

    __slots__ = ("checkout", "ignored", "prefix", "rules")

    def __init__(
        self, prefix: str, rules: IgnoreRules, checkout: SavedCheckout | None, ignored: bool
    ) -> None:
        self.prefix = prefix
        self.rules = rules
        self.checkout = checkout
        self.ignored = ignored

    def tracks(self, name: str) -> bool:
        return self.checkout is not None and self.checkout.tracks(self.prefix + name)


class ProjectScan:
    """Call `walk`, then `read_files`, then `write_trees`. Files in `keep` are saved whatever their size."""

    def __init__(self, root: str, settings: JsonObject, cache: JsonObject, keep: Sequence[str] = ()) -> None:
        self.base = os.path.join(root, "")
        self.settings = settings
        self.cache = cache
        self.folders: dict[str, ScannedFolder] = {}
        self.checkouts: list[SavedCheckout] = []
        self.unlisted: dict[str, LeftOutReason] = {}
        self.changed: dict[str, FolderDetails] = {}
        self._unread: list[tuple[str, str, os.stat_result]] = []
        self._keep = {path[:end] for path in keep for end, c in enumerate(path + "/") if c == "/"}
        self._files_seen = 0
        self._own_state = os.path.realpath(state_path()).replace(os.sep, "/")
        patterns = [f"{name.rstrip('/')}/" for name in (*REBUILT_FOLDERS, *settings["skip_folders"])]
        self._own_rules = IgnoreRules(None, "", zlib.crc32(ascii(settings).encode()), lines=patterns)

    def walk(self, deadline: float, only: Sequence[str] = ("",)) -> None:
        """List every folder, shallow ones first, and decide what to save."""
        places = [_FolderPlace("", self._own_rules, None, ignored=False)]
        everything = "" in only
        for place in places:
            if time.monotonic() > deadline or self._files_seen > SNAPSHOT_FILE_LIMIT:
                self.unlisted[place.prefix] = "full" if self._files_seen > SNAPSHOT_FILE_LIMIT else "time"
                continue
            try:
                folder = self.folders[place.prefix] = self._visit(place, deadline)
            except OSError as error:
                if not isinstance(error, FileNotFoundError | NotADirectoryError):
                    self.unlisted[place.prefix] = "time" if isinstance(error, TimeoutError) else "unreadable"
                continue
            for name in folder["subfolders"]:
                path = place.prefix + name
                if everything or any(paths_overlap(path, wanted) for wanted in only):
                    places.append(
                        _FolderPlace(path + "/", place.rules, place.checkout, name in folder["ignored"])
                    )

    def _visit(self, place: _FolderPlace, deadline: float) -> "ScannedFolder":
        folder = self.base + place.prefix
        names, stats = _list_with_stats(folder)
        self._files_seen += len(names)
        if ".git" in names:
            known = self.cache.get("checkouts", {}).get(place.prefix, {})
            place.checkout, place.ignored = SavedCheckout(folder, place.prefix, known, deadline), False
            self.checkouts.append(place.checkout)
            exclude = os.path.join(place.checkout.common_dir, "info", "exclude")
            place.rules = IgnoreRules(self._own_rules, place.prefix, file_stamp(exclude), exclude)
        if ".gitignore" in names:
            ignore = folder + ".gitignore"
            place.rules = IgnoreRules(place.rules, place.prefix, file_stamp(ignore), ignore)
        listing = zlib.crc32("/".join(names).encode(errors="surrogatepass"))
        signature = hash((place.rules.stamp, place.ignored, listing, *map(stat_fields, stats)))
        old: ScannedFolder | None = self.cache.get("folders", {}).get(place.prefix)
        if self._keep:
            signature = 0
        elif (
            old
            and old["signature"] == signature
            and all(place.tracks(name) == tracked for name, tracked in old["ignored"].items())
        ):
            return old
        return self._examine(place, dict(zip(names, stats, strict=True)), signature, old)

    def _examine(
        self,
        place: _FolderPlace,
        stats: dict[str, os.stat_result],
        signature: int,
        old: "ScannedFolder | None",
    ) -> "ScannedFolder":
        known: FolderDetails = _unpacked_details(old) if old else {"entries": {}, "rules": 0, "matched": {}}
        matched = known["matched"] if known["rules"] == place.rules.stamp else {}
        details: FolderDetails = {"entries": {}, "rules": place.rules.stamp, "matched": matched}
        folder: ScannedFolder = {
            "signature": signature, "tree": "", "size": 0, "subfolders": {}, "ignored": {}, "left_out": {},
            "details": b"",
        }  # fmt: skip
        unread = []
        for name, status in stats.items():
            if reason := self._reason_to_leave_out(place, name, status, folder, matched):
                folder["left_out"][name] = reason
            elif S_ISDIR(status.st_mode):
                folder["subfolders"][name] = ""
                details["entries"][name] = (0, status.st_mode, "", 0)
            elif (entry := known["entries"].get(name)) and entry[0] == hash(stat_fields(status)):
                details["entries"][name] = entry
                folder["size"] += entry[3]
            else:
                unread.append((place.prefix, name, status))
        self._unread += unread
        self.changed[place.prefix] = details
        return folder

    def _reason_to_leave_out(
        self,
        place: _FolderPlace,
        name: str,
        status: os.stat_result,
        folder: "ScannedFolder",
        matched: dict[str, bool],
    ) -> "LeftOutReason | None":
        path, is_folder = place.prefix + name, S_ISDIR(status.st_mode)
        if name in VERSION_CONTROL_FOLDERS:
            return "git"
        if is_folder:
            if (self.base + path).replace(os.sep, "/") == self._own_state:
                return "ignored"
            if getattr(status, "st_reparse_tag", 0) == _WINDOWS_JUNCTION_TAG:
                return "special"
        elif not S_ISREG(status.st_mode):
            return None if S_ISLNK(status.st_mode) else "special"
        elif status.st_size > self.settings["max_file_mb"] * 2**20 and path not in self._keep:
            return "large"
        elif status.st_size <= self.settings["max_ignored_file_mb"] * 2**20:
            return None
        key = name + "/" * is_folder
        if key not in matched:
            matched[key] = place.rules.ignores(path, is_folder)
        if not (place.ignored or matched[key]) or (is_folder and self._is_own_checkout(path)):
            return None
        folder["ignored"][name] = place.tracks(name)
        return None if folder["ignored"][name] or path in self._keep else "ignored" if is_folder else "large"

    def _is_own_checkout(self, path: str) -> bool:
        """A nested checkout is often ignored only to keep the outer one quiet."""
        return os.path.lexists(f"{self.base}{path}/.git") and not self._own_rules.ignores(
            path, is_folder=True
        )

    def read_files(
        self,
        objects: ObjectStore | None,
        deadline: float,
        first: Sequence[str] = (),
        give_way: Callable[[], bool] = bool,
    ) -> None:
        """Store the files that changed: those in `first`, then the small ones, then the rest by size.

        `give_way` can end this early. Without `objects`, only work out which would be left out.
        """

        def order(file: tuple[str, str, os.stat_result]) -> tuple[bool, int]:
            later = not any(paths_overlap(file[0] + file[1], path) for path in first)
            return later, max(file[2].st_size, _SMALL_FILE_BYTES)

        total = sum(folder["size"] for folder in self.folders.values())
        for count, (prefix, name, status) in enumerate(sorted(self._unread, key=order)):
            if deadline and (count % 50 == 49 or status.st_size > _SMALL_FILE_BYTES) and give_way():
                deadline = 0
            size, folder = size_on_disk(status.st_size), self.folders[prefix]
            # One snapshot must leave room for earlier ones, and data must leave room for source files.
            room = self.settings["max_total_mb"] * 2**20 * (0.75 if size <= _SMALL_FILE_BYTES else 0.5)
            reason: LeftOutReason | None
            if total + size > room and prefix + name not in self._keep:
                reason = "full"
            elif time.monotonic() + size / _READ_BYTES_A_SECOND > deadline:
                reason = "time"
            elif objects:
                reason = self._store_file(objects, prefix, name, status)
            else:
                path = self.base + prefix + name
                reason = None if S_ISLNK(status.st_mode) or os.access(path, os.R_OK) else "unreadable"
            if reason:
                folder["left_out"][name], folder["signature"] = reason, 0
            else:
                total += size
                folder["size"] += size

    def _store_file(
        self, objects: ObjectStore, prefix: str, name: str, status: os.stat_result
    ) -> "LeftOutReason | None":
        stamp = 0 if _may_change_unseen(status) else hash(stat_fields(status))
        if not stamp:
            self.folders[prefix]["signature"] = 0
        try:
            content = _read_project_file(self.base + prefix + name, status)
        except FileNotFoundError:
            return None
        except OSError:
            return "unreadable"
        mode = S_IFLNK if S_ISLNK(status.st_mode) else status.st_mode
        self.changed[prefix]["entries"][name] = (
            stamp,
            mode,
            objects.write(content),
            size_on_disk(len(content)),
        )
        return None

    def write_trees(self, objects: ObjectStore) -> str:
        """The id of the project's tree."""
        for prefix, folder in reversed(self.folders.items()):
            below = {name: self._tree_of(f"{prefix}{name}/") for name in folder["subfolders"]}
            if prefix not in self.changed:
                if below == folder["subfolders"]:
                    continue
                self.changed[prefix] = _unpacked_details(folder)
            entries = self.changed[prefix]["entries"]
            tree = {name: (mode, below.get(name, id_)) for name, (_, mode, id_, _) in entries.items()}
            folder["tree"], folder["subfolders"] = objects.write_tree(tree), below
            folder["details"] = _packed_details(self.changed[prefix])
        return self._tree_of("")

    def _tree_of(self, prefix: str) -> str:
        return self.folders[prefix]["tree"] if prefix in self.folders else EMPTY_TREE_ID

    def left_out(self) -> "dict[str, LeftOutReason]":
        reasons = {prefix.removesuffix("/"): reason for prefix, reason in self.unlisted.items()}
        for prefix, folder in self.folders.items():
            for name, reason in folder["left_out"].items():
                reasons[prefix + name] = reason
        return reasons

    def folders_to_cache(self) -> "dict[str, ScannedFolder]":
        """A walk that ran out of time keeps what was known of the folders that it did not reach."""
        earlier: dict[str, ScannedFolder] = self.cache.get("folders", {})
        return earlier | self.folders if "time" in self.unlisted.values() else self.folders
