"""Looking at the file system once for each path. A long command asks about the same few."""

import os
import posixpath
import sys

from utils.danger.disk import DISK, ON_WINDOWS, guard_path, is_windows_path, native_path
from utils.paths import is_within, resolve_links, work_tree


def _is_on_disk(path: str) -> bool:
    """On Windows, `/tmp` and `/etc` exist only within Git Bash. Elsewhere there are no drives."""
    return native_path(path) != path if ON_WINDOWS else not is_windows_path(path)


def _resolved(path: str) -> str:
    return guard_path(resolve_links(native_path(path))) if _is_on_disk(path) else posixpath.normpath(path)


class PathCache:
    """Make one for each call, since files change between calls. Only a replay may share one."""

    def __init__(self) -> None:
        self._real_paths: dict[str, str] = {}
        self._real_folders: dict[str, str] = {}
        self._work_trees: dict[str, str | None] = {}
        self._listings: dict[str, dict[str, str]] = {}
        self._case_checked: set[str] = set()
        self.own_paths: dict[tuple[str, ...], tuple[str, ...]] = {}  # hookrack's, by a call's projects
        self.ignores_case = sys.platform in ("win32", "darwin")
        self.home = self.real(os.path.expanduser("~"))

    def check_case_at(self, folder: str) -> None:
        """On Linux few disks ignore letter case, such as a Windows drive under WSL. One look decides."""
        if not self.ignores_case and folder not in self._case_checked:
            self._case_checked.add(folder)
            above, _, name = folder.rpartition("/")
            self.ignores_case = name != name.swapcase() and DISK.exists(f"{above}/{name.swapcase()}")

    def _names_in(self, folder: str) -> dict[str, str]:
        """Each entry, under its own name and in lower case."""
        if folder not in self._listings:
            try:
                names = os.listdir(native_path(folder or "/")) if _is_on_disk(folder) else []
            except (OSError, ValueError):
                names = []
            self._listings[folder] = {name.lower(): name for name in names} | {name: name for name in names}
        return self._listings[folder]

    def as_stored(self, path: str) -> str:
        """An absolute path in the letter case that the disk has it in, as far as it exists."""
        if not self.ignores_case or path[:1] != "/" or path.count("/") > 64:
            return path
        folder = ""
        for name in path.split("/")[1:]:
            names = self._names_in(folder)
            stored = names.get(name) or names.get(name.lower(), name)
            folder += "/" + (stored if stored != name and DISK.lexists(f"{folder}/{name}") else name)
        return folder

    def real(self, path: str) -> str:
        """The real path, from any spelling. Files share their folders, so a new one costs a single look."""
        if path not in self._real_paths:
            absolute = guard_path(path)
            absolute = absolute if absolute[:1] == "/" else posixpath.join(guard_path(os.getcwd()), absolute)
            folder, name = posixpath.split(absolute)
            if folder not in self._real_folders:
                self._real_folders[folder] = _resolved(folder)
            in_real_folder = posixpath.join(self._real_folders[folder], name)
            # Windows also has junctions and short names, which only resolving finds.
            is_plain = not ON_WINDOWS and name not in ("", ".", "..") and not DISK.islink(in_real_folder)
            self._real_paths[path] = self.as_stored(in_real_folder if is_plain else _resolved(absolute))
        return self._real_paths[path]

    def work_tree(self, folder: str) -> str | None:
        if folder not in self._work_trees:
            path = guard_path(folder)
            tree = work_tree(native_path(path)) if _is_on_disk(path) else None
            self._work_trees[folder] = tree and self.as_stored(guard_path(tree))
        return self._work_trees[folder]

    def projects_around(self, start: str, cwd: str, home: str) -> tuple[str, ...]:
        """The work tree where a session started, and the one it has moved to. Home and / are never one."""
        root = self.work_tree(start)
        if root is None or is_within(home, root):
            root = self.real(start)
        folders = dict.fromkeys((root, self.work_tree(cwd) or root))
        return tuple(folder for folder in folders if not is_within(home, folder) and folder[2:] != ":")
