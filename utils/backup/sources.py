"""What on this machine is backed up: the conversations, and the state of which there is no other copy."""

import glob
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass

from utils.backup.store import files_under
from utils.paths import config_dir

STATE_IN_BACKUP = "state/hookrack/"
# Indexes and snapshots of work are left out, and so is whatever identifies this machine.
_STATE_TO_BACK_UP = (
    *("memory/memories.json", "memory/outbox.json", "memory/forgotten.json"),
    *("projects/*/learnings.json", "projects/*/reviewed.json"),
)
LINK_NOT_FOLLOWED = "links are not followed"
FILE_UNREADABLE = "it cannot be read"


@dataclass
class LocalFile:
    name: str
    path: str
    size: int
    modified_ns: int


def is_backed_up_state(name: str) -> bool:
    from fnmatch import fnmatchcase

    return any(fnmatchcase(name, STATE_IN_BACKUP + pattern) for pattern in _STATE_TO_BACK_UP)


def json_object_in(path: str) -> dict[str, object] | None:
    try:
        with open(path, "rb") as file:
            value = json.load(file)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def local_files(set_aside: dict[str, str]) -> Iterator[LocalFile]:
    """Every file to back up, unopened. What cannot be is added to `set_aside`, with the reason."""
    names = []
    for name, entry in files_under(os.path.join(config_dir(), "projects"), "projects"):
        if entry.is_symlink():
            set_aside[name] = LINK_NOT_FOLLOWED
        elif entry.is_dir():
            set_aside[name] = FILE_UNREADABLE
        elif entry.is_file() and "/.git/" not in f"{name}/":
            names.append(name)
    for pattern in _STATE_TO_BACK_UP:
        found = glob.glob(STATE_IN_BACKUP + pattern, root_dir=config_dir())
        names += sorted(name.replace(os.sep, "/") for name in found)
    for name in names:
        path = os.path.join(config_dir(), name)
        try:
            status = os.stat(path)
        except FileNotFoundError:  # Claude Code's own clean-up runs at session start too
            continue
        except OSError:
            set_aside[name] = FILE_UNREADABLE
            continue
        yield LocalFile(name, path, status.st_size, status.st_mtime_ns)
