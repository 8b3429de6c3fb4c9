"""Restoring memories and queued lessons. What a backup holds is added to what is here, record by record."""

import json
import os
import time

from utils.backup.moved_home import MovedFolders
from utils.backup.sources import STATE_IN_BACKUP, json_object_in
from utils.backup.store import BackupStore
from utils.backup.versions import versions_by_name
from utils.files import write_atomically
from utils.jsontypes import JsonObject
from utils.lock import FileLock
from utils.memory.local import LocalMemories

_STORED_FORGOTTEN = f"{STATE_IN_BACKUP}memory/forgotten.json"
# A record leaves these without a trace, so their older copies would bring back what has been dealt with.
_NEWEST_COPY_ONLY = (_STORED_FORGOTTEN, f"{STATE_IN_BACKUP}memory/outbox.json")


def _record_id(record: object) -> str:
    return str(record.get("id", record) if isinstance(record, dict) else record)


def _with_missing_records(present: JsonObject, stored: JsonObject) -> JsonObject:
    """What is in `present`, and each record of `stored` that it neither has nor has closed."""
    merged = stored | present
    for key in stored.keys() & present.keys():
        ours, theirs = present[key], stored[key]
        if isinstance(ours, dict) and isinstance(theirs, dict):
            merged[key] = theirs | ours
        elif isinstance(ours, list) and isinstance(theirs, list):
            known = {*map(_record_id, ours), *present.get("closed", ())}
            merged[key] = ours + [record for record in theirs if _record_id(record) not in known]
    return merged


def _indexed_memories(path: str) -> JsonObject:
    """The index of a lost file may hold newer memories than the backup, and a restored file would wipe it."""
    memories = LocalMemories()
    memories.index_path = f"{path.removesuffix('.json')}.index.db"
    records = memories.records_in_index()
    return {"version": 1, "memories": records} if records else {}


class StateRestore:
    def __init__(self, store: BackupStore, sizes: dict[str, int], into: str, moved: MovedFolders) -> None:
        self.store, self.sizes, self.into, self.moved = store, sizes, into, moved
        self.versions = versions_by_name(sizes)

    def _fetched(self, name: str, draft: str) -> JsonObject:
        self.store.fetch(name, draft)
        return json_object_in(draft) or {}

    def _forgotten_ids(self, draft: str) -> set[str]:
        names = (_STORED_FORGOTTEN, *self.versions[_STORED_FORGOTTEN])
        lists = [self._fetched(name, draft) for name in names if name in self.sizes]
        if os.path.exists(path := os.path.join(self.into, _STORED_FORGOTTEN)):
            lists.append(json_object_in(path) or {})
        return {id for forgotten in lists for id in forgotten.get("ids", ())}

    def _older_records(self, name: str, draft: str) -> JsonObject:
        """A new machine that backs up before it is restored turns the whole store into an older copy."""
        older: JsonObject = {}
        for version in () if name in _NEWEST_COPY_ONLY else self.versions[name]:
            older = _with_missing_records(older, self._fetched(version, draft))
        if "items" in older:
            older["items"] = [item for item in older["items"] if item["id"] not in older.get("closed", ())]
        if "memories" in older:
            forgotten = self._forgotten_ids(draft)
            older["memories"] = [record for record in older["memories"] if record["id"] not in forgotten]
        return older

    def restore(self, name: str, draft: str, path: str) -> bool:
        """Whether the file at `path` has gained anything."""
        if not (stored := self._fetched(name, draft)):
            raise OSError(0, "the stored copy is damaged")
        stored = _with_missing_records(stored, self._older_records(name, draft))
        for record in stored.get("memories", ()):
            record["project"] = self.moved.path(record["project"])
        if not os.path.exists(ignore_file := os.path.join(self.into, STATE_IN_BACKUP, ".gitignore")):
            os.chmod(os.path.dirname(ignore_file), 0o700)
            write_atomically(ignore_file, "*\n")
        with FileLock(f"{path}.lock", 30):
            present = json_object_in(path) if os.path.lexists(path) else {}
            if present and present.get("version") != stored.get("version"):
                raise OSError(0, "the file here is of another version, so the two cannot be joined")
            merged = _with_missing_records(present or _indexed_memories(path), stored)
            if present is None:
                os.rename(path, f"{path}.corrupt-{time.time_ns()}")
            if merged != present:
                write_atomically(path, json.dumps(merged) + "\n", durable=True)
        return merged != present
