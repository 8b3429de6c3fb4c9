"""The memories of one project and the global ones, in whichever store is configured.

    store = MemoryStore(cwd)
    memory, is_new = store.add("Install packages with pnpm.", source="reflect")
    store.search("pnpm")            # whatever matches, best first
    store.recall("add a package")   # only what is relevant: often nothing

A fault that the person can put right is a `UserError`. One that the store works around, such as an
embedding model that is away, is a sentence in `store.warnings`.
"""

import os
import time
from collections.abc import Callable

from utils.config import user_config_path
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.memory.local import LocalMemories
from utils.memory.project import project_names
from utils.memory.ranking import MemoryQuery
from utils.memory.record import GLOBAL_SCOPE, Memory, new_memory
from utils.memory.remote import PostgresUnavailable, RemoteMemories
from utils.memory.settings import MEMORY_SETTINGS
from utils.memory.terms import query_passages
from utils.state import StateEdit, read_state, state_path

COMMAND_PATIENCE_SECONDS = 30.0
SERVICE_REST_SECONDS = 60  # after a failure, so that prompt after prompt does not wait out the deadline
QUERY_CHARACTERS = 2400
EMBEDDING_BATCH = 64


def _query_ends(text: str, limit: int = QUERY_CHARACTERS) -> str:
    """What a person asks is before or after what they paste."""
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}\n{text[-half:]}"


class MemoryStore:
    """`local` opens the file even when PostgreSQL is configured."""

    def __init__(self, cwd: str = "", *, local: bool = False) -> None:
        self.settings, self.faults = MEMORY_SETTINGS.inspect(cwd)
        self.projects = [*project_names(cwd), GLOBAL_SCOPE]
        self.warnings: list[str] = []
        self.outbox = LocalMemories("outbox")  # what PostgreSQL has not taken yet
        self.backend: LocalMemories | RemoteMemories = LocalMemories()
        connection = self.settings["postgres"].strip()
        # A typo in the user's file may be hiding the server, and what went to the file would never reach it.
        hiding = [fault for fault in self.faults if fault.startswith(user_config_path())]
        self._doubt = hiding[0] if hiding and not (connection or local) else ""
        self._waiting = [] if local or self._doubt else self.outbox.memories()
        if connection and not local:
            script = self.settings["postgres_script"]
            self.backend = RemoteMemories(connection, script, COMMAND_PATIENCE_SECONDS)
            self.backend.riders = self._waiting
        elif self._waiting:  # the setting was removed while they waited
            self.backend.add(self._waiting)
            self._note_delivery()

    def add(self, text: str, *, source: str = "manual", is_global: bool = False) -> tuple[Memory, bool]:
        """The memory, and whether it is new. Adding the same text again changes nothing."""
        memory = new_memory(text, GLOBAL_SCOPE if is_global else self.projects[0], source)
        if isinstance(self.backend, RemoteMemories):
            self.outbox.add([memory])  # first, so that not even a kill loses it
        try:
            is_new = bool(self.add_all([memory]))
        except PostgresUnavailable as error:
            self.warnings.append(f"{error} The memory waits on this machine, and goes with the next request.")
            return memory, True
        if isinstance(self.backend, RemoteMemories):
            self.outbox.remove([memory.id])
        if is_new:
            self.embed_missing()
        return memory, is_new

    def add_all(self, memories: list[Memory]) -> list[str]:
        """The ids of those that were new. They have no embeddings until `embed_missing`."""
        if self._doubt:
            raise UserError(f"Nothing was stored, since it is unclear which store you use. {self._doubt}")
        ids = self.backend.add(memories)
        self._note_delivery()
        return ids

    def memories(self, *, all_projects: bool = False) -> list[Memory]:
        """Oldest first."""
        found = self.backend.memories(None if all_projects else self.projects)
        self._note_delivery()
        return sorted(found, key=lambda memory: memory.created)

    def forget(self, ids: list[str]) -> list[Memory]:
        """Remove memories by id, or by the start of one. Nothing is removed unless all are found."""
        everything = self.memories(all_projects=True)
        chosen = {}
        for id in ids:
            matches = [memory for memory in everything if len(id) >= 4 and memory.id.startswith(id.lower())]
            if len(matches) != 1:
                fault = "More than one memory has" if matches else "No memory has"
                raise UserError(f"{fault} the id {id}. See: hookrack memory list --all")
            chosen[matches[0].id] = matches[0]
        self.backend.remove(list(chosen))
        return list(chosen.values())

    def search(self, text: str, limit: int = 10, *, strict: bool = False) -> list[Memory]:
        query = self._query(text, limit, strict, [])
        query.meaning = self._meaning(text, COMMAND_PATIENCE_SECONDS)
        found = self.backend.search(query)
        self._note_delivery()
        return found

    def recall(self, text: str, limit: int = 5, also: list[str] | None = None) -> list[Memory]:
        """A strict search for a waiting prompt. It keeps the deadline, and does without what is away."""
        patience = self.settings["deadline_seconds"]
        deadline = time.monotonic() + patience
        is_remote = isinstance(self.backend, RemoteMemories)
        query = self._query(text, limit, True, also or [])
        if not (query.terms or also) or not (is_remote or os.path.exists(LocalMemories().path)):
            return []
        if self.settings["embedding_model"] and query.terms and not self._is_resting("embeddings"):
            query.meaning = self._meaning(text, patience / 2 if is_remote else patience)
            if not query.meaning:
                self._rest("embeddings")
        self.outbox.timeout = self.backend.timeout = max(deadline - time.monotonic(), patience / 2)
        if not (is_remote and self._is_resting("postgres")):
            try:
                found = self.backend.search(query)
            except PostgresUnavailable as error:
                self.warnings.append(str(error))
                self._rest("postgres")
            else:
                self._note_delivery()
                return found
        return self.outbox.search(query)

    def embed_missing(self, progress: Callable[[int, int], object] | None = None) -> int:
        """Give every memory a vector from the configured model, and return how many got one."""
        model, done = self.settings["embedding_model"], 0
        if not model:
            return 0
        from utils.memory.embeddings import unit_vectors

        try:
            missing = self.backend.unembedded(model)
            # With nobody watching, one batch: the newest, which is what was just added.
            missing = missing if progress else missing[-EMBEDDING_BATCH:]
            while batch := missing[done : done + EMBEDDING_BATCH]:
                vectors = unit_vectors([memory.text for memory in batch], model, 4 * COMMAND_PATIENCE_SECONDS)
                self.backend.save_vectors(model, {m.id: v for m, v in zip(batch, vectors, strict=True)})
                done += len(batch)
                if progress:
                    progress(done, len(missing))
        except UserError as error:
            self.warnings.append(f"No embeddings were made: {error} Later, run: hookrack memory embed")
        return done

    def _query(self, text: str, limit: int, strict: bool, also: list[str]) -> MemoryQuery:
        return MemoryQuery(query_passages(self._shareable(text)), self.projects, limit, strict, also, {})

    def _shareable(self, text: str) -> str:
        if isinstance(self.backend, LocalMemories) and not self.settings["embedding_model"]:
            return _query_ends(text)
        from utils.spoken_secrets import redact_typed

        # Cut generously before redacting, so that the last cut halves no secret.
        margin = 16 * QUERY_CHARACTERS
        return _query_ends(redact_typed(_query_ends(text, margin)))

    def _meaning(self, text: str, timeout: float) -> JsonObject:
        if not self.settings["embedding_model"] or not text.strip():
            return {}
        from utils.memory.embeddings import query_meaning

        model, closeness = self.settings["embedding_model"], self.settings["closeness"]
        try:
            return query_meaning(self._shareable(text), model, closeness, timeout)
        except UserError as error:
            self.warnings.append(f"Searched by words alone: {error}")
            return {}

    def _note_delivery(self) -> None:
        if self._waiting:
            self.outbox.remove([memory.id for memory in self._waiting])
            self._waiting = []

    def _is_resting(self, service: str) -> bool:
        failed_at = read_state(state_path("memory", "failures.json")).get(service, 0)
        return bool(0 <= time.time() - failed_at < SERVICE_REST_SECONDS)

    def _rest(self, service: str) -> None:
        with StateEdit(state_path("memory", "failures.json"), timeout=1) as failures:
            failures[service] = time.time()
