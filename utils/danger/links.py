"""Looking at the file system once for each path. A long command, or a replay, asks about the same few."""

from functools import lru_cache

from utils.paths import is_within, resolve_links, work_tree

resolved_once = lru_cache(maxsize=4096)(resolve_links)


@lru_cache(maxsize=256)
def projects_around(start: str, cwd: str, home: str) -> tuple[str, ...]:
    """The work tree where a session started, and the one it has moved to. Home and / are never a project."""
    root = work_tree(start)
    if root is None or is_within(home, root):
        root = resolved_once(start)
    return tuple(
        folder for folder in dict.fromkeys((root, work_tree(cwd) or root)) if not is_within(home, folder)
    )
