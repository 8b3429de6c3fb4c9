"""The two things that only a checkout's own git knows: what it tracks, and what its stashes hold."""

import os
import time
from operator import attrgetter

from utils.jsontypes import JsonObject

stat_fields = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino", "st_mode")


def file_stamp(path: str) -> int:
    """A number that changes whenever the file does; 0 if there is none."""
    try:
        return hash(stat_fields(os.stat(path)))
    except OSError:
        return 0


def _follow_git_pointer(folder: str, name: str) -> str | None:
    """Where a `.git` or `commondir` file points."""
    path = os.path.join(folder, name)
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with open(path, "rb") as file:
        target = file.read(4096).removeprefix(b"gitdir:").strip().replace(b"\0", b"")
    return os.path.join(folder, os.fsdecode(target))


class SavedCheckout:
    """A checkout at `prefix` in the project. Its answers are kept in `cache` until git's files change."""

    def __init__(self, folder: str, prefix: str, cache: JsonObject, deadline: float) -> None:
        self.folder = folder
        self.prefix = prefix
        self.cache = dict(cache)
        self.deadline = deadline
        self.git_dir = _follow_git_pointer(folder, ".git") or os.path.join(folder, ".git")
        self.common_dir = _follow_git_pointer(self.git_dir, "commondir") or self.git_dir
        index = file_stamp(os.path.join(self.git_dir, "index"))
        answers = dict(cache["tracks"]) if cache.get("index") == index else {}
        self.cache |= {"index": index, "tracks": answers}
        self._tracked: list[bytes] | None = None if index else []

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes | None:
        """What a read-only command prints, or None if it fails. Raises TimeoutError at the deadline."""
        from utils.git import run_git

        environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_NO_LAZY_FETCH": "1"}
        # Naming the git folder also gets past safe.directory, which is sound as nothing of its config runs.
        place = [f"--git-dir={self.git_dir}", f"--work-tree={self.folder}", "-C", self.folder]
        seconds = min(max(self.deadline - time.monotonic(), 0), 600)
        try:
            return run_git([*place, "-c", "protocol.allow=never", *arguments], environment, seconds, stdin)
        except TimeoutError:
            raise
        except OSError:
            return None

    def tracks(self, path: str) -> bool:
        """Whether git tracks this file, or anything in this folder."""
        answers: dict[str, bool] = self.cache["tracks"]
        if path not in answers:
            from bisect import bisect_left

            if self._tracked is None:
                listing = self.git("ls-files", "-z") or b""
                self._tracked = sorted(listing.replace(b"\0", b"/\0").split(b"\0"))
            wanted = os.fsencode(path[len(self.prefix) :]) + b"/"
            at = bisect_left(self._tracked, wanted)
            answers[path] = at < len(self._tracked) and self._tracked[at].startswith(wanted)
        return answers[path]

    def stash_stamp(self) -> int:
        """0 if there can be no stash."""
        log, tables = (os.path.join(self.common_dir, n) for n in ("logs/refs/stash", "reftable/tables.list"))
        return file_stamp(log) or file_stamp(tables)
