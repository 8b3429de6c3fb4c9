"""The PostgreSQL store, seen from a hook: each call runs the store's script, with a deadline."""

import json

from utils.companion import companion_command, companion_environment
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.memory.ranking import MemoryQuery
from utils.memory.record import Memory

POSTGRES_STORE_SCRIPT = "cli/stores/postgres_store.py"


class PostgresUnavailable(UserError):
    """The server did not do what was asked: it is away, slow, or not set up."""


class RemoteMemories:
    """The methods of `LocalMemories`. `riders` are stored on the way, by the next call that succeeds."""

    def __init__(self, connection: str, script: str, timeout: float) -> None:
        self.connection = connection
        self.script = script
        self.timeout = timeout
        self.riders: list[Memory] = []

    def add(self, memories: list[Memory]) -> list[str]:
        return list(self.call("add", memories=[memory.as_json() for memory in memories])["ids"])

    def remove(self, ids: list[str]) -> None:
        self.call("remove", ids=ids)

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
        import subprocess

        # All on stdin: the connection string may hold a password, and any user can read a command line.
        request = {
            "version": 1,
            "connection": self.connection,
            "timeout": self.timeout,
            "riders": [memory.as_json() for memory in self.riders],
            "operation": operation,
            **arguments,
        }
        try:
            command = companion_command(
                POSTGRES_STORE_SCRIPT,
                configured=self.script,
                program="hookrack-postgres-store",
                needs="psycopg_binary",
            )
            done = subprocess.run(
                command,
                input=json.dumps(request),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=companion_environment(),
                timeout=self.timeout,
            )
            answer: JsonObject = json.loads(done.stdout)
        except subprocess.TimeoutExpired:
            raise PostgresUnavailable(f"PostgreSQL did not answer in {self.timeout:.3g} s.") from None
        except (UserError, OSError) as error:
            raise PostgresUnavailable(str(error)) from None
        except json.JSONDecodeError:
            raise PostgresUnavailable(f"The PostgreSQL store failed: {done.stderr[-500:].strip()}") from None
        if "error" in answer:
            raise PostgresUnavailable(answer["error"])
        self.riders = []
        return answer
