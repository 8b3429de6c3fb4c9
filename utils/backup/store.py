"""What a backup needs from the place that holds it, and the simplest such place: a folder."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from socket import gethostname

from utils.errors import UserError
from utils.paths import config_dir, is_within
from utils.state import safe_file_name

BACKUP_CHUNK_BYTES = 2**17  # small enough to stay in the processor's cache while it is searched


class BackupOutage(UserError):
    """A failure that may pass by itself, so that nobody is told until it repeats."""


def files_under(root: str, prefix: str, stored: bool = False) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything below `root`, named from `prefix`. A link or a closed folder is listed, not entered.

    Nothing `stored` may be overlooked, so there links are followed and a closed folder is an error.
    """
    try:
        entries = sorted(os.scandir(root), key=lambda entry: entry.name)
    except FileNotFoundError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=stored) and (stored or os.access(entry.path, os.R_OK | os.X_OK)):
            yield from files_under(entry.path, f"{prefix}/{entry.name}", stored)
        else:
            yield f"{prefix}/{entry.name}", entry


class BackupStore(ABC):
    """Files are named as in `projects/<project>/<session>.jsonl`. There is no way to delete one."""

    label: str
    scratch: str  # where copies wait for `put`

    @abstractmethod
    def prepare(self) -> None:
        """Create the store if need be, and refuse one that is not safe to write to."""

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """Every stored file's size, by name. Changes nothing."""

    def unlisted_size(self, name: str) -> int | None:
        """The size of a file that `sizes` did not name, but that `put` would replace."""
        return None

    @abstractmethod
    def is_start_of(self, name: str, path: str) -> bool:
        """Whether the local file at `path` begins with all of the stored one."""

    @abstractmethod
    def fetch(self, name: str, path: str) -> None:
        """Copy a stored file to `path`."""

    @abstractmethod
    def put(self, files: dict[str, str]) -> list[str]:
        """Store local files by name, in order. If a scanner rejects some, store none and return those."""


class FolderStore(BackupStore):
    def __init__(self, folder: str) -> None:
        self.label = self.folder = folder
        # The lock is this machine's own, and another machine may share the folder.
        self.scratch = os.path.join(
            folder, f".hookrack-partial-{safe_file_name(gethostname() + config_dir())}"
        )

    def prepare(self) -> None:
        source = os.path.realpath(os.path.join(config_dir(), "projects"))
        copy = os.path.realpath(os.path.join(self.folder, "projects"))
        if is_within(copy, source) or is_within(source, copy):
            raise UserError(f"{self.folder} overlaps the conversations themselves. Choose another folder.")
        if not os.path.isdir(parent := os.path.dirname(self.folder)):
            raise BackupOutage(f"{parent} does not exist. Create it, or mount its drive.")
        os.makedirs(self.folder, mode=0o700, exist_ok=True)

    def sizes(self) -> dict[str, int]:
        return {
            name: entry.stat().st_size
            for top in ("projects", "versions")
            for name, entry in files_under(os.path.join(self.folder, top), top, stored=True)
            if entry.is_file()
        }

    def unlisted_size(self, name: str) -> int | None:
        """Another machine may have just written it, or the drive may ignore the case of names."""
        path = os.path.join(self.folder, name)
        return os.path.getsize(path) if os.path.isfile(path) else None

    def is_start_of(self, name: str, path: str) -> bool:
        with open(os.path.join(self.folder, name), "rb") as stored, open(path, "rb") as local:
            while chunk := stored.read(BACKUP_CHUNK_BYTES):
                if local.read(len(chunk)) != chunk:
                    return False
        return True

    def fetch(self, name: str, path: str) -> None:
        shutil.copyfile(os.path.join(self.folder, name), path)

    def put(self, files: dict[str, str]) -> list[str]:
        for name, path in files.items():
            target = os.path.join(self.folder, name)
            os.makedirs(os.path.dirname(target), exist_ok=True)
            if name.startswith("versions/") or os.path.exists(target):
                with open(path, "rb+") as file:  # a power cut must not trade an old copy for an empty one
                    os.fsync(file.fileno())
            os.replace(path, target)
        return []
