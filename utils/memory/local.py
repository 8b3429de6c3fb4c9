"""The default store: a JSON file under state, and an index that is rebuilt whenever it disagrees."""

import os
from collections.abc import Callable

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.memory.ranking import MemoryQuery
from utils.memory.record import Memory, is_memory_record
from utils.memory.terms import TERMS_VERSION
from utils.state import StateEdit, read_state, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.memory.index import MemoryIndex


class LocalMemories:
    def __init__(self, name: str = "memories", timeout: float = 30.0) -> None:
        self.path = state_path("memory", f"{name}.json")
        self.index_path = state_path("memory", f"{name}.index.db")
        self.timeout = timeout

    def add(self, memories: list[Memory]) -> list[str]:
        """Store those that are new, and return their ids."""
        self._records()  # refuses a damaged file, which would otherwise be set aside unnoticed
        with StateEdit(self.path, timeout=self.timeout) as data:
            records = data.setdefault("memories", [])
            known = {record["id"] for record in records}
            fresh = {memory.id: memory.as_json() for memory in memories if memory.id not in known}
            records.extend(fresh.values())
        self._refresh_index()
        return list(fresh)

    def remove(self, ids: list[str]) -> None:
        if os.path.exists(self.path):
            unwanted = set(ids)
            with StateEdit(self.path, timeout=self.timeout) as data:
                data["memories"] = [r for r in data.get("memories", []) if r["id"] not in unwanted]
            self._refresh_index()

    def memories(self, projects: list[str] | None = None) -> list[Memory]:
        return [Memory(**r) for r in self._records() if projects is None or r["project"] in projects]

    def search(self, query: MemoryQuery) -> list[Memory]:
        return self._with_index(lambda index: index.search(query))

    def unembedded(self, model: str) -> list[Memory]:
        return self._with_index(lambda index: index.unembedded(model))

    def save_vectors(self, model: str, vectors: dict[str, list[float]]) -> None:
        self._with_index(lambda index: index.save_vectors(model, vectors))

    def _records(self) -> list[JsonObject]:
        """A damaged file must not pass for an empty one: an export of it would replace a good export."""
        if not os.path.exists(self.path):
            return []
        records = read_state(self.path).get("memories")
        if not isinstance(records, list) or not all(map(is_memory_record, records)):
            raise UserError(f"{self.path} cannot be read as memories. Repair its JSON, or move it away.")
        return records

    def _refresh_index(self) -> None:
        """After a write, so that the next prompt does not pay for it."""
        self._with_index(lambda index: None)

    def _with_index(self, action: "Callable[[MemoryIndex], list[Memory] | None]") -> list[Memory]:
        if not os.path.exists(self.path):
            return []
        import sqlite3

        try:
            return self._try_index(action)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                raise TimeoutError(f"another process holds {self.index_path}") from None
            os.unlink(self.index_path)  # damaged, and the JSON file has everything
            return self._try_index(action)

    def _try_index(self, action: "Callable[[MemoryIndex], list[Memory] | None]") -> list[Memory]:
        from utils.memory.index import MemoryIndex

        index = MemoryIndex(self.index_path, self.timeout)
        try:
            # Stamped before it is read: a write in between leaves the index stale, never wrongly current.
            status = os.stat(self.path)
            stamp = f"{TERMS_VERSION} {status.st_ino} {status.st_size} {status.st_mtime_ns}"
            if (indexed := index.stamp()) != stamp:
                index.mirror(self._records(), stamp, afresh=not indexed.startswith(f"{TERMS_VERSION} "))
            return action(index) or []
        finally:
            index.db.close()
