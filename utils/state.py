"""Versioned JSON files under ~/.claude/state/hookrack, private to the user and hidden from git."""

import json
import os
import time

from utils.errors import UserError
from utils.files import write_atomically
from utils.jsontypes import JsonObject
from utils.paths import config_dir, project_root

SESSION_STATE_SECONDS = 14 * 24 * 3600


def state_path(*parts: str) -> str:
    """A path under state. Nothing is created until something is written."""
    return os.path.join(config_dir(), "state", "hookrack", *parts)


def safe_file_name(name: str) -> str:
    """`name` as one path component. One that had to be changed gets a checksum, to stay distinct."""
    safe = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "-" for c in name[-80:])
    if safe and safe == name:
        return safe
    from zlib import crc32

    return f"{safe.strip('-')}-{crc32(name.encode(errors='backslashreplace')):08x}"


def session_state_path(session_id: str, file_name: str) -> str:
    """A file in the session's own folder, which expires two weeks after its last write."""
    return state_path("sessions", safe_file_name(session_id), file_name)


def project_state_path(cwd: str, file_name: str) -> str:
    return state_path("projects", safe_file_name(project_root(cwd)), file_name)


def prepare_state_folder(folder: str) -> None:
    """Create a folder under state before writing into it."""
    ignore = state_path(".gitignore")
    if not os.path.exists(ignore):
        os.makedirs(state_path(), mode=0o700, exist_ok=True)
        write_atomically(ignore, "*\n")
    if not os.path.isdir(folder):
        os.makedirs(folder, mode=0o700, exist_ok=True)
        if os.path.dirname(folder) == state_path("sessions"):
            _expire_sessions()


def _expire_sessions() -> None:
    oldest = time.time() - SESSION_STATE_SECONDS
    for session in list(os.scandir(state_path("sessions"))):
        try:
            if session.stat().st_mtime < oldest:
                import shutil

                shutil.rmtree(session.path)
        except OSError:  # another new session got there first
            continue


def _load_state(path: str, version: int) -> JsonObject | None:
    """The file's content, empty if there is no file, or None if it is corrupt."""
    try:
        with open(path, "rb") as file:
            data = json.loads(file.read())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, RecursionError):
        return None
    if not isinstance(data, dict) or not isinstance(data.get("version"), int):
        return None
    stored = data.pop("version")
    if stored > version:
        raise UserError(f"{path} was written by a newer hookrack. Upgrade to read it.")
    if stored < version:
        from utils.migrations import migrate_state

        migrate_state(os.path.basename(path), data, stored, version)
    return data


def read_state(path: str, version: int = 1) -> JsonObject:
    """What is stored, migrated to `version`. Missing or corrupt reads as empty, and no file changes."""
    return _load_state(path, version) or {}


class StateEdit:
    """`with StateEdit(path) as data:` locks, loads, and saves `data` if the block changed it.

    Pass `durable` where the file is the only copy of something: the save then waits for the disk.
    """

    def __init__(self, path: str, version: int = 1, timeout: float = 10.0, *, durable: bool = False) -> None:
        from utils.lock import FileLock  # most calls change no state

        self._durable = durable
        self._path = path
        self._version = version
        self._lock = FileLock(path + ".lock", timeout)

    def __enter__(self) -> JsonObject:
        prepare_state_folder(os.path.dirname(self._path))
        self._lock.__enter__()
        try:
            data = _load_state(self._path, self._version)
            if data is None:
                os.rename(self._path, f"{self._path}.corrupt-{time.time_ns()}")
            self._data = data or {}
            self._before = self._serialised()
        except BaseException:
            self._lock.__exit__()
            raise
        return self._data

    def __exit__(self, error_type: object, *details: object) -> None:
        try:
            if error_type is None and (after := self._serialised()) != self._before:
                write_atomically(self._path, after, durable=self._durable)
        finally:
            self._lock.__exit__()

    def _serialised(self) -> str:
        return json.dumps({"version": self._version, **self._data}) + "\n"
