"""Which files on this machine a path stands for, once its wildcards are filled in."""

import os
from collections.abc import Iterator

from utils.danger.disk import DISK, guard_path, native_path
from utils.danger.marks import SOME_FILES, is_known
from utils.shell.options import matches_glob
from utils.snapshots.ignore import REBUILT_FOLDERS

# A tool fills these, so nothing in them is anybody's work.
DEPENDENCY_FOLDERS = frozenset(
    (*REBUILT_FOLDERS, *"site-packages .cache .bundle .dart_tool .hypothesis .eggs Pods _deps".split())
)
_GENERATED_ENDINGS = tuple(
    ".pyc .pyo .o .class .log .pid .tmp .swp .egg-info .tsbuildinfo .DS_Store Thumbs.db .coverage "
    ".eslintcache nohup.out coverage.out coverage.xml".split()
)
_WALK_LIMIT = 20_000


def is_generated(inside: str) -> bool:
    """Whether this path, given from the project's root, is a cache, a log or a dependency by its name."""
    names = inside.split("/")
    is_in_package_data = any(name.endswith(".egg-info") for name in names)
    return (
        inside.endswith(_GENERATED_ENDINGS) or is_in_package_data or not DEPENDENCY_FOLDERS.isdisjoint(names)
    )


def entries_below(folder: str) -> Iterator[os.DirEntry[str]]:
    """Nearest first and up to a limit. Links, dependencies and `.git` are listed but not entered."""
    folders, count = [native_path(folder)], 0
    for current in folders:
        try:
            with os.scandir(current) as listing:
                for entry in listing:
                    if (count := count + 1) > _WALK_LIMIT:
                        return
                    yield entry
                    is_skipped = entry.name == ".git" or entry.name in DEPENDENCY_FOLDERS
                    if not is_skipped and entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except OSError:
            continue


def existing_paths(pattern: str) -> list[str] | None:
    """What an absolute path, a glob or a `find -name` picks today. None if that cannot be known."""
    if "/" not in pattern.partition("/**/")[2]:  # zsh takes `**` for any depth
        pattern = pattern.replace("/**/", f"/{SOME_FILES}/")
    if is_known(pattern):
        if DISK.lexists(pattern):
            return [pattern]
        if "*" not in pattern and "?" not in pattern and "[" not in pattern:
            return []
        from glob import iglob
        from itertools import islice

        return sorted(map(guard_path, islice(iglob(native_path(pattern)), _WALK_LIMIT)))
    folder, found, name = pattern.partition(f"/{SOME_FILES}/")
    if not found or "/" in name or not is_known(folder + name):
        return None
    return [guard_path(entry.path) for entry in entries_below(folder) if matches_glob(entry.name, name)]
