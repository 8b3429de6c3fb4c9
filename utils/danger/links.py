"""Looking at the file system once for each path. A long command, or a replay, asks about the same few."""

import os
from functools import lru_cache

from utils.paths import is_within, resolve_links, work_tree

_resolved_folder = lru_cache(maxsize=1024)(resolve_links)


@lru_cache(maxsize=4096)
def resolved_once(path: str) -> str:
    """The real path. Files share their folders, so a new one costs a single look."""
    folder, name = os.path.split(path)
    in_real_folder = os.path.join(_resolved_folder(folder), name)
    is_plain = name not in ("", ".", "..") and not os.path.islink(in_real_folder)
    return in_real_folder if is_plain else resolve_links(path)


@lru_cache(maxsize=256)
def projects_around(start: str, cwd: str, home: str) -> tuple[str, ...]:
    """The work tree where a session started, and the one it has moved to. Home and / are never a project."""
    root = work_tree(start)
    if root is None or is_within(home, root):
        root = resolved_once(start)
    return tuple(
        folder for folder in dict.fromkeys((root, work_tree(cwd) or root)) if not is_within(home, folder)
    )
