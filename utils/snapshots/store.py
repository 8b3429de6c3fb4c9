"""Where a project's snapshots are kept: its objects, a JSON record for each snapshot, and a cache."""

import json
import marshal
import os
import time
import zlib

from utils.config import Setting, Settings
from utils.errors import UserError
from utils.files import write_atomically
from utils.jsontypes import JsonObject
from utils.lock import FileLock
from utils.paths import is_within, resolve_links, session_folder, work_tree
from utils.snapshots.objects import ObjectStore
from utils.state import prepare_state_folder, read_state, safe_file_name, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypedDict

    LeftOutReason = Literal["ignored", "git", "large", "special", "unreadable", "time", "full", "outside"]
    SnapshotKind = Literal["command", "start", "restore", "stash"]

    class TimedCommand(TypedDict):
        time: float
        command: str

    class SnapshotRecord(TypedDict):
        id: str
        time: float
        kind: SnapshotKind
        command: str  # the last one that started from these files
        earlier_commands: list[str]  # those before it, which changed nothing
        session_id: str
        root: str
        tree: str
        left_out: str  # a blob of JSON: a reason for each path


# A cloned repository must not be able to have its snapshots thinned out or deleted.
SNAPSHOT_SETTINGS = Settings(
    "snapshot_work",
    max_file_mb=Setting(25.0, "Larger files are left out.", user_only=True),
    max_ignored_file_mb=Setting(1.0, "Larger files that git ignores are left out.", user_only=True),
    max_total_mb=Setting(
        2000.0, "The most disk space for one project's snapshots. The oldest go first.", user_only=True
    ),
    max_all_projects_mb=Setting(
        10000.0, "The most for all projects together. Those used longest ago give way first.", user_only=True
    ),
    max_age_days=Setting(14.0, "Older snapshots are deleted.", user_only=True),
    skip_folders=Setting([], "More folders to leave out, as .gitignore patterns.", user_only=True),
)

LEFT_OUT_REASONS: "dict[LeftOutReason, str]" = {
    "ignored": "an ignored folder",
    "git": "version control's own data",
    "large": "over the size limit",
    "special": "not an ordinary file",
    "unreadable": "not readable",
    "time": "not reached in time",
    "full": "past the limit for a whole snapshot",
    "outside": "outside the project",
}
SAVED_COMMAND_LENGTH = 4000
_SNAPSHOT_CACHE_VERSION = 2


class SnapshotError(UserError):
    """No snapshot could be taken. The message says why."""


def is_too_wide_to_save(folder: str) -> bool:
    """Whether this is a home, root or shared temp folder, or holds the home folder."""
    shared = ("/tmp", "/var/tmp", os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp")
    return (
        os.path.dirname(folder) == folder
        or is_within(os.path.normcase(resolve_links(os.path.expanduser("~"))), os.path.normcase(folder))
        or folder in map(resolve_links, shared)
    )


def is_linked_worktree(folder: str) -> bool:
    try:
        with open(os.path.join(folder, ".git"), "rb") as link:
            return link.read(4096).split(b"/")[-2:-1] == [b"worktrees"]  # and not a submodule in one
    except OSError:
        return False


def snapshot_root(cwd: str, chosen: str = "") -> str:
    """The folder to save: the session's project, unless the agent is at work in another checkout."""
    start = resolve_links(chosen or session_folder(cwd))
    root = next((f for f in (work_tree(start), start) if f and not is_too_wide_to_save(f)), None)
    here = work_tree(cwd) if cwd and not chosen else None
    if here and here != root and not is_too_wide_to_save(here):
        apart = not root or not is_within(here, root) or is_linked_worktree(here)
        root = here if apart else root
    if not root:
        raise SnapshotError(f"{start} is a home, root or temp folder, and those are never saved")
    return root


class SnapshotLock:
    """A lock whose holder can tell that someone is waiting: waiters hold a second one until their turn."""

    def __init__(self, folder: str, timeout: float) -> None:
        self._folder = folder
        self._timeout = timeout

    def __enter__(self) -> "SnapshotLock":
        deadline = time.monotonic() + self._timeout
        with FileLock(self._folder + ".queue.lock", self._timeout):
            self._held = FileLock(self._folder + ".lock", deadline - time.monotonic())
            self._held.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._held.__exit__()

    def is_awaited(self) -> bool:
        try:
            with FileLock(self._folder + ".queue.lock", timeout=0):
                return False
        except TimeoutError:
            return True


class SnapshotStore:
    """One folder's snapshots. Whoever changes them holds `lock`; reading needs none."""

    def __init__(self, folder: str, dry_run: bool = False) -> None:
        self.folder = folder
        self.objects = ObjectStore(os.path.join(folder, "objects"), dry_run)
        self._records = os.path.join(folder, "records")

    @staticmethod
    def of(root: str, dry_run: bool = False) -> "SnapshotStore":
        return SnapshotStore(state_path("snapshots", safe_file_name(root)), dry_run)

    def lock(self, timeout: float) -> SnapshotLock:
        """Its files lie beside the store, so that they outlast a purge."""
        prepare_state_folder(os.path.dirname(self.folder))
        return SnapshotLock(self.folder, timeout)

    def create(self) -> None:
        head = os.path.join(self.folder, "HEAD")
        if not os.path.exists(head):
            for name in ("", "objects", "refs", "records"):
                os.makedirs(os.path.join(self.folder, name), 0o700, exist_ok=True)
            write_atomically(head, "ref: refs/heads/main\n")

    def record_names(self) -> list[str]:
        """Newest first. A name is TIME-ID-KIND.json, so that finding a record opens no other."""
        return self._names_ending(".json")

    def _names_ending(self, ending: str) -> list[str]:
        try:
            return sorted((n for n in os.listdir(self._records) if n.endswith(ending)), reverse=True)
        except (FileNotFoundError, NotADirectoryError):
            return []

    def read_record(self, name: str) -> "SnapshotRecord | None":
        """None if it is damaged, or has just been pruned."""
        record = read_state(os.path.join(self._records, name))
        keys = {"id", "time", "kind", "command", "earlier_commands", "session_id", "root", "tree", "left_out"}
        return record if record.keys() >= keys else None  # type: ignore[return-value]

    def records(self, limit: int | None = None) -> "list[SnapshotRecord]":
        """Newest first. A kill between the two steps of `write_record` leaves one twice."""
        found: dict[str, SnapshotRecord] = {}
        for record in filter(None, map(self.read_record, self.record_names()[:limit])):
            found.setdefault(record["id"], record)
        return list(found.values())

    def write_record(self, record: "SnapshotRecord", replaces: str = "") -> None:
        now = time.time_ns()
        record["time"] = now / 1e9
        name = f"{now:020d}-{record['id']}-{record['kind']}.json"
        write_atomically(os.path.join(self._records, name), json.dumps({"version": 1, **record}))
        if replaces and replaces != name:
            self.delete_record(replaces)

    def delete_record(self, name: str) -> None:
        os.unlink(os.path.join(self._records, name))

    def note_missed(self, command: str) -> None:
        """A command ran with no snapshot, as another was being taken. This needs no lock."""
        note = {"version": 1, "time": time.time(), "command": command[:SAVED_COMMAND_LENGTH]}
        name = f"{time.time_ns():020d}-command.missed"
        write_atomically(os.path.join(self._records, name), json.dumps(note))

    def missed_names(self) -> list[str]:
        return self._names_ending(".missed")

    def missed(self) -> "list[TimedCommand]":
        """The commands that have such a note, newest first."""
        notes = (read_state(os.path.join(self._records, name)) for name in self.missed_names())
        return [{"time": note["time"], "command": note["command"]} for note in notes if "command" in note]

    def left_out_of(self, record: "SnapshotRecord") -> "dict[str, LeftOutReason]":
        reasons: dict[str, LeftOutReason] = json.loads(self.objects.read(record["left_out"]))
        return reasons

    def read_cache(self) -> JsonObject:
        """What the last scan learnt. Without it, the next one reads every file again."""
        try:
            with open(os.path.join(self.folder, "cache"), "rb", buffering=0) as file:
                checksum, data = file.read(4), file.read()
            whole = int.from_bytes(checksum) == zlib.crc32(data)
            version, cache = marshal.loads(data) if whole else (0, {})
        except (OSError, ValueError, EOFError):
            return {}
        return cache if version == _SNAPSHOT_CACHE_VERSION else {}

    def write_cache(self, cache: JsonObject) -> None:
        data = marshal.dumps((_SNAPSHOT_CACHE_VERSION, cache))  # JSON would cost more than the scan
        write_atomically(os.path.join(self.folder, "cache"), zlib.crc32(data).to_bytes(4) + data)


def all_snapshot_stores() -> list[SnapshotStore]:
    try:
        with os.scandir(state_path("snapshots")) as entries:
            return [SnapshotStore(entry.path) for entry in entries if entry.is_dir()]
    except (FileNotFoundError, NotADirectoryError):
        return []


def latest_snapshots(cwd: str | None, limit: int = 5, since: float = 0.0) -> "list[SnapshotRecord]":
    """A project's newest snapshots, or every project's, with their commands redacted. It never fails."""
    from utils.redact import redact

    try:
        stores = all_snapshot_stores() if cwd is None else [SnapshotStore.of(snapshot_root(cwd))]
        records = [record for store in stores for record in store.records(limit) if record["time"] >= since]
    except (UserError, OSError):
        return []
    records = sorted(records, key=lambda record: -record["time"])[:limit]
    for record in records:
        record["command"] = redact(record["command"])
        record["earlier_commands"] = [redact(command) for command in record["earlier_commands"]]
    return records
