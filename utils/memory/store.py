"""The memories of one project and the global ones, in whichever store is configured.

    store = MemoryStore(cwd)
    memory, is_new = store.add("Install packages with pnpm.", source="reflect")
    store.search("pnpm")            # whatever matches, best first
    store.recall("add a package")   # only what is relevant: often nothing

A problem that the person can put right is a `UserError`. One that the store works around, such as an
embedding model that is away, is a sentence in `store.warnings`.
"""

import os
import time
from collections.abc import Callable

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.memory.local import LocalMemories
from utils.memory.project import project_names
from utils.memory.ranking import MemoryQuery
from utils.memory.record import GLOBAL_SCOPE, Memory, new_memory, revised_memory
from utils.memory.remote import PostgresUnavailable, RemoteMemories
from utils.memory.settings import MEMORY_SETTINGS
from utils.memory.terms import query_passages
from utils.memory.tie_files import change_stamp, memory_file_stamp, save_ties, saved_stamps, tied_records
from utils.paths import config_dir
from utils.state import StateEdit, read_state, state_path

COMMAND_TIMEOUT_SECONDS = 30.0
SERVICE_REST_SECONDS = 60  # after a failure, so that prompt after prompt does not wait out the deadline
QUERY_CHARACTERS = 2400
EMBEDDING_BATCH = 64
FIRST_SYNC_NOTICE = (
    "The memories of all your projects are now copied to hookrack-memories/ in your ~/.claude repository, "
    "for your other machines. If that repository is public, delete the folder and run: "
    "hookrack config set memory.sync off"
)


def _query_ends(text: str, limit: int = QUERY_CHARACTERS) -> str:
    """What a person asks is before or after what they paste."""
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}\n{text[-half:]}"


def sync_folder() -> str:
    return os.path.join(config_dir(), "hookrack-memories")


def forgotten_ids() -> set[str]:
    """Kept so that neither another machine nor a learnings file brings one back."""
    return set(read_state(state_path("memory", "forgotten.json")).get("ids", []))


def _note_forgotten(forgotten: list[str], remembered: list[str]) -> None:
    if forgotten or not forgotten_ids().isdisjoint(remembered):
        with StateEdit(state_path("memory", "forgotten.json"), durable=True) as data:
            data["ids"] = sorted({*data.get("ids", []), *forgotten}.difference(remembered))


class MemoryStore:
    """`local` opens the file even when PostgreSQL is configured."""

    def __init__(self, cwd: str = "", *, local: bool = False, warnings: list[str] | None = None) -> None:
        self.projects = [*project_names(cwd), GLOBAL_SCOPE]
        self.warnings = [] if warnings is None else warnings
        self._doubt = ""
        try:
            self.settings = MEMORY_SETTINGS.load_strict(cwd)
        except UserError as error:
            # A typo may be hiding the server, or the word that keeps memories out of the repository.
            self._doubt = str(error)
            self.settings = MEMORY_SETTINGS.load(cwd) | {"sync": "off", "embedding_model": ""}
        connection = self.settings["postgres"].strip()
        self.connection = "" if local else connection
        self._is_in_use = not (local and (connection or self._doubt))  # or only opened to move memories
        self._doubt = "" if local or connection else self._doubt
        self.outbox = LocalMemories("outbox", self.warnings)  # what PostgreSQL has not taken yet
        self.backend: LocalMemories | RemoteMemories = LocalMemories("memories", self.warnings)
        self._waiting = [] if local or self._doubt else self.outbox.memories()
        if self.connection:
            script = self.settings["postgres_script"]
            self.backend = RemoteMemories(self.connection, script, COMMAND_TIMEOUT_SECONDS)
            self.backend.pending_writes = self._waiting
        elif self._waiting:  # the setting was removed while they waited
            self.backend.add(self._waiting)
            self._note_delivery()

    @property
    def syncs(self) -> bool:
        """A server may be a team's, so it exchanges memories with your repository only when told to."""
        if not self._is_in_use or self.settings["sync"] != "auto" or self.connection:
            return self._is_in_use and self.settings["sync"] == "on"
        return os.path.isdir(sync_folder()) or os.path.exists(os.path.join(config_dir(), ".git"))

    def require_certain_store(self) -> None:
        if self._doubt:
            raise UserError(
                f"Nothing was stored or changed, as it is unclear which store you use. {self._doubt}"
            )

    def add(
        self, text: str, *, source: str = "manual", is_global: bool = False, **details: object
    ) -> tuple[Memory, bool]:
        """The memory, and whether it is new. Adding the same text again only adds to its `details`."""
        memory = new_memory(text, GLOBAL_SCOPE if is_global else self.projects[0], source, "", **details)
        if self.connection:
            self.outbox.add([memory])  # first, so that not even a kill loses it
        try:
            [stored], fresh = self._store([memory])
        except PostgresUnavailable as error:
            self.warnings.append(f"{error} The memory waits on this machine, and goes with the next request.")
            return memory, True
        if self.connection:
            self.outbox.change([], [memory.id])
        self.embed_missing()
        return stored, bool(fresh)

    def add_all(self, memories: list[Memory]) -> list[str]:
        """The ids of those that were new. They have no embeddings until `embed_missing`."""
        return self._store(memories)[1]

    def _store(self, memories: list[Memory]) -> tuple[list[Memory], list[str]]:
        self.require_certain_store()
        self._catch_up()
        stored, fresh = self.backend.add(memories)
        _note_forgotten([], [memory.id for memory in stored])
        self._settle()
        return stored, fresh

    def memories(self, *, all_projects: bool = False) -> list[Memory]:
        """Oldest first."""
        self._catch_up()
        found = self.backend.memories(None if all_projects else self.projects)
        self._note_delivery()
        return sorted(found, key=lambda memory: memory.created)

    def find(self, ids: list[str]) -> list[Memory]:
        """The memories with these ids, or with ids that start so, in any project."""
        everything = self.memories(all_projects=True)
        chosen = {}
        for id in ids:
            matches = [memory for memory in everything if len(id) >= 4 and memory.id.startswith(id.lower())]
            if len(matches) != 1:
                problem = "More than one memory has" if matches else "No memory has"
                raise UserError(f"{problem} the id {id}. See: hookrack memory list --all")
            chosen[matches[0].id] = matches[0]
        return list(chosen.values())

    def edit(self, ids: list[str], text: str | None = None, **details: object) -> list[Memory]:
        """Replace the text or `details` of memories, which keep their ids."""
        self.require_certain_store()
        edited = [revised_memory(memory, text, **details) for memory in self.find(ids)]
        if text is not None:
            others = (memory for memory in self.memories(all_projects=True) if memory.id != edited[0].id)
            if same := next((memory for memory in others if memory.content() == edited[0].content()), None):
                raise UserError(f"Memory {same.id} says that already. Forget one of the two.")
        self.backend.change(edited, [])
        self._settle()
        self.embed_missing()
        return edited

    def forget(self, ids: list[str]) -> list[Memory]:
        """Nothing is removed unless all are found."""
        self.require_certain_store()
        # Two machines may each have given the same text an id of their own.
        contents = {memory.content() for memory in self.find(ids)}
        chosen = [memory for memory in self.memories(all_projects=True) if memory.content() in contents]
        _note_forgotten([memory.id for memory in chosen], [])
        self.backend.change([], [memory.id for memory in chosen])
        self._settle()
        return chosen

    def search(self, text: str, limit: int = 10, *, strict: bool = False) -> list[Memory]:
        self._catch_up()
        query = self._query(text, limit, strict, [])
        query.meaning = self._meaning(text, COMMAND_TIMEOUT_SECONDS)
        found = self.backend.search(query)
        self._note_delivery()
        return found

    def recall(self, text: str, limit: int = 5, also: list[str] | None = None) -> list[Memory]:
        """A strict search for a waiting prompt. It keeps the deadline, and does without what is away."""
        allowed = self.settings["deadline_seconds"]
        deadline = time.monotonic() + allowed
        query = self._query(text, limit, True, also or [])
        if isinstance(self.backend, LocalMemories):
            self._catch_up()
            if not self.backend.exists():
                return []
        if not (query.terms or also):
            return []
        if self.settings["embedding_model"] and query.terms and not self._is_backing_off("embeddings"):
            query.meaning = self._meaning(text, allowed / 2 if self.connection else allowed)
            if not query.meaning:
                self._back_off("embeddings")
        found = self._in_time(
            lambda: self.backend.search(query), max(deadline - time.monotonic(), allowed / 2)
        )
        return self.outbox.search(query) if found is None else found

    def memories_in_time(self) -> list[Memory]:
        """`memories` for a waiting session: within the deadline, and without a server that is away."""
        found = self._in_time(self._settle, self.settings["deadline_seconds"])
        everything = self.outbox.memories() if found is None else found
        return sorted((m for m in everything if m.project in self.projects), key=lambda m: m.created)

    def refresh_ties(self) -> None:
        """For a tool call, after the file has changed behind the store's back. No server is asked."""
        if self.connection:
            save_ties([Memory(**record) for record in tied_records()], memory_file_stamp(), "")
        else:
            self._settle()

    def _in_time(self, ask: Callable[[], list[Memory]], seconds: float) -> list[Memory] | None:
        """None if the server is away."""
        self.outbox.timeout = self.backend.timeout = seconds
        if self.connection and self._is_backing_off("postgres"):
            return None
        try:
            found = ask()
        except PostgresUnavailable as error:
            self.warnings.append(str(error))
            self._back_off("postgres")
            return None
        self._note_delivery()
        return found

    def _sync_stamp(self) -> str:
        if not self.syncs:
            return ""
        names = sorted(os.listdir(sync_folder())) if os.path.isdir(sync_folder()) else []
        return f"on {[change_stamp(os.path.join(sync_folder(), name)) for name in names]}"

    def _catch_up(self) -> None:
        """Take in what a pull has brought."""
        if self.syncs and (self.connection or saved_stamps() != (memory_file_stamp(), self._sync_stamp())):
            self._settle()

    def _settle(self) -> list[Memory]:
        """Exchange changes with other machines, copy out the tied memories, and return every memory."""
        # Stamped first: a change in between leaves the stamps stale, never wrongly current.
        stamps = memory_file_stamp(), self._sync_stamp()
        everything = self._exchange() if self.syncs else self.backend.memories(None)
        self._note_delivery()
        if self._is_in_use and (everything or any(stamps) or tied_records()):
            save_ties(everything, *stamps)
        return everything

    def _exchange(self) -> list[Memory]:
        from utils.memory.sync import MemorySync, sync_ledger_path

        with StateEdit(sync_ledger_path(self.connection), timeout=self.backend.timeout) as ledger:
            stored, forgotten = self.backend.memories(None), forgotten_ids()
            if self.connection:  # someone else may have added it again
                forgotten -= {memory.id for memory in stored}
            # A file store that is empty has been lost or reset, and starts again from the folder.
            known = ledger.get("entries", {})
            if not (stored or self.connection):
                known = {id: entry for id, entry in known.items() if id in forgotten}
            is_unasked = self.settings["sync"] == "auto" and not (known or os.path.isdir(sync_folder()))
            try:
                entries, put, remove = MemorySync(sync_folder(), self.warnings).exchange(
                    known, stored, forgotten
                )
            except OSError as error:
                self.warnings.append(f"Memories were not synced: {error}")
                return stored
            if is_unasked and entries:
                self.warnings.append(FIRST_SYNC_NOTICE)
            if put or remove:
                self.backend.change(put, remove)
            dead = [id for id, entry in entries.items() if not entry["memory"]]
            _note_forgotten([id for id in dead if id not in forgotten], [memory.id for memory in put])
            ledger["entries"] = entries
        changed = {*remove, *(memory.id for memory in put)}
        return [memory for memory in stored if memory.id not in changed] + put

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
                vectors = unit_vectors([memory.text for memory in batch], model, 4 * COMMAND_TIMEOUT_SECONDS)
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
            self.outbox.change([], [memory.id for memory in self._waiting])
            self._waiting = []

    def _is_backing_off(self, service: str) -> bool:
        failed_at = read_state(state_path("memory", "failures.json")).get(service, 0)
        return bool(0 <= time.time() - failed_at < SERVICE_REST_SECONDS)

    def _back_off(self, service: str) -> None:
        with StateEdit(state_path("memory", "failures.json"), timeout=1) as failures:
            failures[service] = time.time()
