"""Looking at the file system once for each path. A long command asks about the same few."""

import os

from utils.paths import is_within, resolve_links, work_tree


class PathCache:
    """Make one for each call, since files change between calls. Only a replay may share one."""

    def __init__(self) -> None:
        self._real_paths: dict[str, str] = {}
        self._real_folders: dict[str, str] = {}
        self._work_trees: dict[str, str | None] = {}
        self.own_paths: dict[tuple[str, ...], tuple[str, ...]] = {}  # hookrack's, by a call's projects
        self.home = self.real(os.path.expanduser("~"))

    def real(self, path: str) -> str:
        """The real path. Files share their folders, so a new one costs a single look."""
        if path not in self._real_paths:
            folder, name = os.path.split(path)
            if folder not in self._real_folders:
                self._real_folders[folder] = resolve_links(folder)
            in_real_folder = os.path.join(self._real_folders[folder], name)
            is_plain = name not in ("", ".", "..") and not os.path.islink(in_real_folder)
            self._real_paths[path] = in_real_folder if is_plain else resolve_links(path)
        return self._real_paths[path]

    def work_tree(self, folder: str) -> str | None:
        if folder not in self._work_trees:
            self._work_trees[folder] = work_tree(folder)
        return self._work_trees[folder]

    def projects_around(self, start: str, cwd: str, home: str) -> tuple[str, ...]:
        """The work tree where a session started, and the one it has moved to. Home and / are never one."""
        root = self.work_tree(start)
        if root is None or is_within(home, root):
            root = self.real(start)
        folders = dict.fromkeys((root, self.work_tree(cwd) or root))
        return tuple(folder for folder in folders if not is_within(home, folder))
