"""Git's loose objects, read and written without git, so that no config, filter or hook can come into play.

Unlike git's own, these trees hold exact permissions and empty folders. Git can read them all the same.
"""

import os
import time
import zlib
from collections.abc import Iterator
from stat import S_ISDIR

from utils.errors import UserError

TreeEntry = tuple[int, str]  # a mode and an object id
TreeChange = tuple[str, TreeEntry | None, TreeEntry | None]  # a path, and what each side has there

EMPTY_TREE_ID = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_COMPRESS_BELOW = 2**20  # larger files are mostly compressed already, and a tool call is waiting


def size_on_disk(size: int) -> int:
    return size // 4096 * 4096 + 4096


def _object_id(data: bytes) -> str:
    """Loading OpenSSL takes as long as Python's own code needs for a megabyte. Some builds lack that code."""
    try:
        if len(data) < 2**20:
            import _sha1  # type: ignore[import-not-found]

            return str(_sha1.sha1(data).hexdigest())
    except ImportError:
        pass
    from hashlib import sha1

    return sha1(data, usedforsecurity=False).hexdigest()


class ObjectStore:
    """With `dry_run`, nothing is written: new trees stay in memory, and new blobs are only hashed."""

    def __init__(self, folder: str, dry_run: bool = False) -> None:
        self.folder = folder
        self.dry_run = dry_run
        self.bytes_added = 0
        self._unwritten = {EMPTY_TREE_ID: b""}

    def path_of(self, object_id: str) -> str:
        return f"{self.folder}/{object_id[:2]}/{object_id[2:]}"

    def sizes(self, deadline: float = float("inf")) -> dict[str, int]:
        """The disk space that each object takes. Raises TimeoutError."""
        sizes: dict[str, int] = {}
        for folder in os.listdir(self.folder) if os.path.isdir(self.folder) else ():
            if time.monotonic() > deadline:
                raise TimeoutError("the store could not be measured in time")
            if len(folder) == 2:
                with os.scandir(os.path.join(self.folder, folder)) as files:
                    sizes |= {folder + file.name: size_on_disk(file.stat().st_size) for file in files}
        return sizes

    def write(self, content: bytes, kind: bytes = b"blob") -> str:
        data = b"%b %d\0%b" % (kind, len(content), content)
        object_id = _object_id(data)
        if self.dry_run:
            if kind == b"tree":
                self._unwritten[object_id] = content
            return object_id
        path = self.path_of(object_id)
        try:
            if os.path.getsize(path):  # a power cut can leave an empty file
                return object_id
        except FileNotFoundError:
            if not os.path.isdir(os.path.dirname(path)):
                os.mkdir(os.path.dirname(path), 0o700)
        packed = zlib.compress(data, 1 if len(data) < _COMPRESS_BELOW else 0)
        # Writers hold the store's lock, so one draft serves all, and a kill leaves no more than one behind.
        draft = f"{self.folder}/draft"
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(packed)
        os.replace(draft, path)
        self.bytes_added += size_on_disk(len(packed))
        return object_id

    def read(self, object_id: str) -> bytes:
        if object_id in self._unwritten:
            return self._unwritten[object_id]
        try:
            with open(self.path_of(object_id), "rb") as file:
                return zlib.decompress(file.read()).partition(b"\0")[2]
        except (FileNotFoundError, zlib.error):
            raise UserError(f"The saved copy {self.path_of(object_id)} is missing or damaged.") from None

    def write_tree(self, entries: dict[str, TreeEntry]) -> str:
        rows = sorted(
            (os.fsencode(name) + b"/" * S_ISDIR(mode), mode, object_id)
            for name, (mode, object_id) in entries.items()
        )
        content = (b"%o %b\0%b" % (mode, name.rstrip(b"/"), bytes.fromhex(id_)) for name, mode, id_ in rows)
        return self.write(b"".join(content), b"tree")

    def read_tree(self, tree: str) -> dict[str, TreeEntry]:
        content, entries, at = self.read(tree), {}, 0
        while at < len(content):
            end = content.index(0, at)
            mode, _, name = content[at:end].partition(b" ")
            at = end + 21
            entries[os.fsdecode(name)] = int(mode, 8), content[end + 1 : at].hex()
        return entries

    def entry_at(self, tree: str, path: str) -> TreeEntry | None:
        entry: TreeEntry | None = (0o40000, tree)
        for name in filter(None, path.split("/")):
            entry = self._children(entry).get(name)
        return entry

    def changes(self, old_tree: str, new_tree: str) -> Iterator[TreeChange]:
        """Each path that differs, folders before their contents. A folder differs by its mode alone."""
        pending: list[TreeChange] = [("", (0o40000, old_tree), (0o40000, new_tree))]
        while pending:
            path, old, new = pending.pop()
            if not (old and new and S_ISDIR(old[0]) and old[0] == new[0]):
                yield path, old, new
            before, after = self._children(old), self._children(new)
            pending += [
                (f"{path}/{name}" if path else name, before.get(name), after.get(name))
                for name in sorted(before.keys() | after.keys(), reverse=True)
                if before.get(name) != after.get(name)
            ]

    def _children(self, entry: TreeEntry | None) -> dict[str, TreeEntry]:
        return self.read_tree(entry[1]) if entry and S_ISDIR(entry[0]) else {}
