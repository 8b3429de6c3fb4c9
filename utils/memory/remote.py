"""The PostgreSQL store, seen from a hook: each call runs the store's script, with a deadline."""

import json

from utils.companion import CompanionFailed, CompanionTimedOut, run_companion
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.memory.ranking import MemoryQuery
from utils.memory.record import Memory

POSTGRES_STORE_SCRIPT = "cli/stores/postgres_store.py"


class PostgresUnavailable(UserError):
    """The server did not do what was asked: it is away, slow, or not set up."""


class RemoteMemories:
    """The methods of `LocalMemories`. `pending_writes` are stored by the next call that succeeds."""

    def __init__(self, connection: str, script: str, timeout: float) -> None:
        self.connection = connection
        self.script = script
        self.timeout = timeout
        self.pending_writes: list[Memory] = []

    def add(self, memories: list[Memory]) -> tuple[list[Memory], list[str]]:
        answer = self.call("add", memories=[memory.as_json() for memory in memories])
        return [Memory(**record) for record in answer["memories"]], answer["ids"]

    def change(self, put: list[Memory], remove: list[str]) -> None:
        self.call("change", memories=[memory.as_json() for memory in put], ids=remove)

    def memories(self, projects: list[str] | None = None) -> list[Memory]:
        return self._memories_from("memories", projects=projects)

    def search(self, query: MemoryQuery) -> list[Memory]:
        return self._memories_from("search", query=vars(query))

    def unembedded(self, model: str) -> list[Memory]:
        return self._memories_from("unembedded", model=model)

    def save_vectors(self, model: str, vectors: dict[str, list[float]]) -> None:
        self.call("save_vectors", model=model, vectors=vectors)

    def _memories_from(self, operation: str, **arguments: object) -> list[Memory]:
        return [Memory(**record) for record in self.call(operation, **arguments)["memories"]]

    def call(self, operation: str, **arguments: object) -> JsonObject:
        # All on stdin: the connection string may hold a password, and any user can read a command line.
        request = {
            "version": 2,
            "connection": self.connection,
            "timeout": self.timeout,
            "riders": [memory.as_json() for memory in self.pending_writes],
            "operation": operation,
            **arguments,
        }
        try:
            answer = run_companion(
                POSTGRES_STORE_SCRIPT,
                stdin=json.dumps(request),
                timeout=self.timeout,
                configured=self.script,
                program="hookrack-postgres-store",
                needs="psycopg_binary",
            )
        except CompanionTimedOut:
            raise PostgresUnavailable(f"PostgreSQL did not answer in {self.timeout:.3g} s.") from None
        except CompanionFailed as error:
            raise PostgresUnavailable(str(error)) from None
        if "error" in answer:
            raise PostgresUnavailable(answer["error"])
        self.pending_writes = []
        return answer
