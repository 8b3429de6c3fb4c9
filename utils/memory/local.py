"""The default store: a JSON file under state, and an index that is rebuilt whenever it disagrees.

The index holds every record too, so a file that is lost or damaged is restored from it.
"""

import json
import os
import time
from collections.abc import Callable

from utils.errors import UserError
from utils.files import write_atomically
from utils.lock import FileLock
from utils.memory.ranking import MemoryQuery
from utils.memory.record import Memory, is_memory_record, merge_additions
from utils.memory.terms import TERMS_VERSION
from utils.memory.tie_files import change_stamp
from utils.state import StateEdit, read_state, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.memory.index import MemoryIndex
    from utils.memory.record import MemoryRecord


class LocalMemories:
    def __init__(self, name: str = "memories", warnings: list[str] | None = None) -> None:
        self.path = state_path("memory", f"{name}.json")
        self.index_path = state_path("memory", f"{name}.index.db")
        self.timeout = 30.0
        self.warnings = [] if warnings is None else warnings

    def exists(self) -> bool:
        return os.path.exists(self.path) or os.path.exists(self.index_path)

    def add(self, memories: list[Memory]) -> tuple[list[Memory], list[str]]:
        """Each as it is now stored, and the ids of those that were new."""
        self._records()  # or a damaged file would be set aside unnoticed
        with StateEdit(self.path, timeout=self.timeout, durable=True) as data:
            records = {record["id"]: record for record in data.get("memories", [])}
            merged, fresh = merge_additions([Memory(**record) for record in records.values()], memories)
            data["memories"] = list((records | {memory.id: memory.as_json() for memory in merged}).values())
        self._refresh_index()
        return merged, fresh

    def change(self, put: list[Memory], remove: list[str]) -> None:
        """Store `put` as they are, each in place of the one with its id, and remove those ids."""
        if self._records() or put:
            unwanted = set(remove)
            with StateEdit(self.path, timeout=self.timeout, durable=True) as data:
                records = {r["id"]: r for r in data.get("memories", []) if r["id"] not in unwanted}
                data["memories"] = list((records | {memory.id: memory.as_json() for memory in put}).values())
            self._refresh_index()

    def memories(self, projects: list[str] | None = None) -> list[Memory]:
        return [Memory(**r) for r in self._records() if projects is None or r["project"] in projects]

    def search(self, query: MemoryQuery) -> list[Memory]:
        return self._with_index(lambda index: index.search(query))

    def unembedded(self, model: str) -> list[Memory]:
        return self._with_index(lambda index: index.unembedded(model))

    def save_vectors(self, model: str, vectors: dict[str, list[float]]) -> None:
        self._with_index(lambda index: index.save_vectors(model, vectors))

    def records_in_file(self) -> "list[MemoryRecord] | None":
        """None if the file is missing or damaged."""
        records = read_state(self.path).get("memories")
        return records if isinstance(records, list) and all(map(is_memory_record, records)) else None

    def records_in_index(self) -> "list[MemoryRecord]":
        if not os.path.exists(self.index_path):
            return []
        import sqlite3

        from utils.memory.index import MemoryIndex

        index = MemoryIndex(self.index_path, self.timeout)
        try:
            return index.records()
        except sqlite3.DatabaseError as error:
            self._raise_if_busy(error)
            return []
        finally:
            index.db.close()

    def _records(self) -> "list[MemoryRecord]":
        """A damaged file must not pass for an empty one: an export of it would replace a good export."""
        if (records := self.records_in_file()) is not None:
            return records
        if not self.exists():
            return []
        with FileLock(self.path + ".lock", self.timeout):
            records = self.records_in_file()  # another process may have got there first
            return self._restore_from_index() if records is None else records

    def _restore_from_index(self) -> "list[MemoryRecord]":
        records, is_damaged = self.records_in_index(), os.path.exists(self.path)
        if is_damaged and not records:
            raise UserError(
                f"{self.path} cannot be read as memories, and its index holds none. "
                "Repair its JSON, restore it from a backup, or move it away to start again."
            )
        if records:
            state = "was missing"
            if is_damaged:
                kept = f"{self.path}.corrupt-{time.time_ns()}"
                os.rename(self.path, kept)
                state = f"was damaged, and is kept as {os.path.basename(kept)}"
            write_atomically(self.path, json.dumps({"version": 1, "memories": records}) + "\n", durable=True)
            self.warnings.append(
                f"{self.path} {state}. Memories restored from its index: {len(records):,}. "
                "To remove memories, use `hookrack memory forget`."
            )
        return records

    def _raise_if_busy(self, error: Exception) -> None:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise TimeoutError(f"another process holds {self.index_path}") from None

    def _refresh_index(self) -> None:
        """After a write, so that the next prompt does not pay for it."""
        self._with_index(lambda index: None)

    def _with_index(self, action: "Callable[[MemoryIndex], list[Memory] | None]") -> list[Memory]:
        if not (os.path.exists(self.path) or self._records()):
            return []
        import sqlite3

        try:
            return self._try_index(action)
        except sqlite3.DatabaseError as error:
            self._raise_if_busy(error)
            self._records()  # the damaged index goes only once the file is known to have everything
            os.unlink(self.index_path)
            return self._try_index(action)

    def _try_index(self, action: "Callable[[MemoryIndex], list[Memory] | None]") -> list[Memory]:
        from utils.memory.index import MemoryIndex

        index = MemoryIndex(self.index_path, self.timeout)
        try:
            # Stamped before it is read: a write in between leaves the index stale, never wrongly current.
            stamp = f"{TERMS_VERSION} {change_stamp(self.path)}"
            if (indexed := index.stamp()) != stamp:
                index.mirror(self._records(), stamp, afresh=not indexed.startswith(f"{TERMS_VERSION} "))
            return action(index) or []
        finally:
            index.db.close()
