"""What a backup needs from the place that holds it, and the simplest such place: a folder."""

import errno
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from socket import gethostname

from utils.errors import UserError
from utils.files import flush_to_disk
from utils.paths import config_dir, is_within
from utils.state import safe_file_name

BACKUP_CHUNK_BYTES = 2**17  # small enough to stay in the processor's cache while it is searched
BACKUP_MANIFEST = "hookrack-backup.json"
_PROBLEMS_OF_THE_DRIVE = (errno.ENOSPC, errno.EROFS, errno.EIO, errno.EDQUOT, errno.ENOENT)


class FileRefused(UserError):
    """The store will not take these files, or one of a batch if it names none. It may take others."""

    def __init__(self, reason: str, names: Iterable[str] = (), is_for_a_secret: bool = False) -> None:
        super().__init__(reason)
        self.names = set(names)
        self.is_for_a_secret = is_for_a_secret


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
    """Files are named as in `projects/<project>/<session>.jsonl`."""

    label: str
    scratch: str  # where copies wait for `put`
    batch_files = 1

    def clear_scratch(self) -> None:
        self.remove_scratch()
        os.makedirs(self.scratch, mode=0o700, exist_ok=True)

    def remove_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)

    def flush(self) -> None:  # noqa: B027 (most stores have nothing to do)
        """Have all that was put survive a power cut."""

    def forget_history(self) -> str:
        """Drop the replaced and removed content that the store keeps, or say why that failed."""
        return ""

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
    def put(self, files: dict[str, str], remove: Sequence[str] = ()) -> None:
        """Store local files by name, and remove others. Raises FileRefused if a file is to blame."""


class FolderStore(BackupStore):
    def __init__(self, folder: str) -> None:
        self.label = self.folder = folder
        self.unflushed: list[str] = []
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
        manifest = self.unlisted_size(BACKUP_MANIFEST)
        return ({} if manifest is None else {BACKUP_MANIFEST: manifest}) | {
            name: entry.stat().st_size
            for top in ("projects", "state", "versions")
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

    def _place(self, name: str, path: str) -> None:
        target = os.path.join(self.folder, name)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if name.startswith("versions/") or os.path.exists(target):
            flush_to_disk(path)  # a power cut must not trade an old copy for an empty one
        else:
            self.unflushed.append(target)
        os.replace(path, target)

    def _remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self.folder, name))
        with suppress(OSError):  # not empty
            while "/" in (name := name.rpartition("/")[0]):
                os.rmdir(os.path.join(self.folder, name))

    def put(self, files: dict[str, str], remove: Sequence[str] = ()) -> None:
        versions = [name for name in files if name.startswith("versions/")]
        try:
            for name in versions:  # first, as they keep what the rest replaces
                self._place(name, files[name])
            for name in remove:
                self._remove(name)
            for name in files.keys() - versions:
                self._place(name, files[name])
        except OSError as error:
            if error.errno in _PROBLEMS_OF_THE_DRIVE:
                raise
            raise FileRefused(f"the backup's drive refused it: {error.strerror}", files) from None

    def flush(self) -> None:
        """Once Claude Code has deleted a transcript, this is its only copy."""
        for path in (*self.unflushed, *set(map(os.path.dirname, self.unflushed))):
            flush_to_disk(path)
