"""The memories of one project and the global ones, in whichever store is configured.

    store = MemoryStore(cwd)
    memory, is_new = store.add("Install packages with pnpm.", source="reflect")
    store.search("pnpm")            # whatever matches, best first
    store.recall("add a package")   # only what is relevant: often nothing

A fault that the person can put right is a `UserError`.
"""

from utils.errors import UserError
from utils.memory.local import LocalMemories
from utils.memory.project import project_names
from utils.memory.ranking import MemoryQuery
from utils.memory.record import GLOBAL_SCOPE, Memory, new_memory
from utils.memory.terms import search_terms


class MemoryStore:
    def __init__(self, cwd: str = "") -> None:
        self.projects = [*project_names(cwd), GLOBAL_SCOPE]
        self.backend = LocalMemories()

    def add(self, text: str, *, source: str = "manual", is_global: bool = False) -> tuple[Memory, bool]:
        """The memory, and whether it is new. Adding the same text again changes nothing."""
        memory = new_memory(text, GLOBAL_SCOPE if is_global else self.projects[0], source)
        return memory, bool(self.backend.add([memory]))

    def search(self, text: str, limit: int = 10) -> list[Memory]:
        return self.backend.search(MemoryQuery(search_terms(text), self.projects, limit, strict=False))

    def recall(self, text: str, limit: int = 5) -> list[Memory]:
        return self.backend.search(MemoryQuery(search_terms(text), self.projects, limit, strict=True))

    def memories(self, *, all_projects: bool = False) -> list[Memory]:
        return self.backend.memories(None if all_projects else self.projects)

    def forget(self, ids: list[str]) -> list[Memory]:
        known = {memory.id: memory for memory in self.memories(all_projects=True)}
        if unknown := [id for id in ids if id not in known]:
            raise UserError(f"No memory has the id {unknown[0]}.")
        self.backend.remove(ids)
        return [known[id] for id in ids]
