"""Under sudo, what `install` creates in a user's folders must be that user's, or their hooks cannot write."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _owner_above(path: Path) -> int:
    return next(folder for folder in (path, *path.parents) if folder.exists()).stat().st_uid


def _everything_at(places: list[Path]) -> set[Path]:
    found = {path for place in places for path in (*place.parents, place) if os.path.lexists(path)}
    for place in places:
        for folder, folders, files in os.walk(place):
            found.update(Path(folder, name) for name in (*folders, *files))
    return found


@contextmanager
def owners_kept(*places: Path) -> Iterator[None]:
    """Whatever root creates at or under `places` in this block gets the owner of the folder that holds it."""
    is_root = sys.platform != "win32" and os.geteuid() == 0
    others = [place.resolve() for place in places if is_root and _owner_above(place) != 0]
    before = _everything_at(others)
    try:
        yield
    finally:
        for path in sorted(_everything_at(others) - before):  # a folder sorts before what it holds
            if os.path.lexists(path) and path.lstat().st_uid == 0:
                folder = path.parent.stat()
                os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)
