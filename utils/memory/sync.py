"""Carrying memories between machines in the ~/.claude repository.

Each machine writes its own file there and reads them all, so git never has to merge one. An entry says how
often a memory has been added and forgotten (`life`: even means forgotten), and how often each field has
changed since. The higher count wins, so no clock matters, and an edit never undoes a `forget`.
"""

import json
import os
from zlib import crc32

from utils.errors import UserError
from utils.files import read_edited_json, write_atomically
from utils.memory.record import MEMORY_LISTS, Memory, is_memory_record
from utils.paths import is_within, resolve_links
from utils.state import StateEdit, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from utils.jsontypes import JsonObject

    class SyncEntry(TypedDict):
        life: int
        revisions: dict[str, int]
        memory: JsonObject  # empty once it is forgotten

    SyncEntries = dict[str, SyncEntry]

SYNC_FILE_VERSION = 1


def _entries_checksum(entries: "SyncEntries") -> int:
    return crc32(json.dumps(entries, sort_keys=True).encode())


def _holds_secret(record: "JsonObject") -> bool:
    """0.1.0 knew fewer forms of secret, and a file that was edited by hand was never checked."""
    from utils.spoken_secrets import redact_typed

    texts = [record["text"], *(item for key in MEMORY_LISTS for item in record.get(key, []))]
    return any(redact_typed(text) != text for text in texts)


def _portable_record(memory: Memory) -> "JsonObject":
    """A project that is named by its folder is named from the home folder, which differs by machine."""
    home = resolve_links(os.path.expanduser("~"))
    is_at_home = os.path.isabs(memory.project) and is_within(memory.project, home)
    return {
        **memory.as_json(),
        "project": "~" + memory.project[len(home) :] if is_at_home else memory.project,
    }


def _local_memory(record: "JsonObject") -> Memory:
    project = record["project"]
    if project.startswith("~"):
        project = resolve_links(os.path.expanduser("~")) + project[1:]
    return Memory(**record | {"project": project})


def _is_sync_entry(id: str, entry: object) -> bool:
    if not isinstance(entry, dict) or not isinstance(entry.get("life"), int):
        return False
    revisions, record = entry.get("revisions"), entry.get("memory")
    is_whole = is_memory_record(record) and record["id"] == id if entry["life"] % 2 else record == {}
    return is_whole and isinstance(revisions, dict) and all(isinstance(n, int) for n in revisions.values())


def _read_sync_file(path: str) -> "SyncEntries":
    document = read_edited_json(path)
    entries = document.get("entries")
    if document.get("version", SYNC_FILE_VERSION) != SYNC_FILE_VERSION:
        raise UserError(f"{path} was written by a newer hookrack. Upgrade to read it.")
    if not isinstance(entries, dict) or not all(_is_sync_entry(*pair) for pair in entries.items()):
        raise UserError(f"{path} cannot be read as memories. Restore it with git.")
    return entries


def _joined_entry(first: "SyncEntry", second: "SyncEntry") -> "SyncEntry":
    if first == second or first["life"] != second["life"]:
        return max(first, second, key=lambda entry: entry["life"])
    joined: SyncEntry = {"life": first["life"], "revisions": {}, "memory": {}}
    for field in sorted({key for e in (first, second) for key in (*e["memory"], *e["revisions"])}):
        rivals = [(e["revisions"].get(field, 0), e["memory"].get(field)) for e in (first, second)]
        # A tie is settled alike on every machine.
        revision, value = max(
            rivals, key=lambda rival: (rival[0], rival[1] is not None, json.dumps(rival[1]))
        )
        joined["revisions"] |= {field: revision} if revision else {}
        joined["memory"] |= {} if value is None else {field: value}
    return joined


def _joined_entries(first: "SyncEntries", second: "SyncEntries") -> "SyncEntries":
    return first | {id: _joined_entry(first.get(id, entry), entry) for id, entry in second.items()}


def _with_local_changes(known: "SyncEntries", records: "JsonObject", forgotten: set[str]) -> "SyncEntries":
    """A memory that is merely missing is left alone: an old backup must not delete anything elsewhere."""
    entries = dict(known)
    for id, record in records.items():
        entry = known.get(id)
        if entry is None or entry["life"] % 2 == 0:
            if id not in forgotten:
                entries[id] = {"life": entry["life"] + 1 if entry else 1, "revisions": {}, "memory": record}
        elif record != (before := entry["memory"]):
            edited = (field for field in {*record, *before} if record.get(field) != before.get(field))
            revisions = entry["revisions"] | {field: entry["revisions"].get(field, 0) + 1 for field in edited}
            entries[id] = {"life": entry["life"], "revisions": revisions, "memory": record}
    for id in forgotten:
        life = known[id]["life"] if id in known else 1
        entries[id] = {"life": life + life % 2, "revisions": {}, "memory": {}}
    return entries


class MemorySync:
    """One exchange with the folder. `known` is what the store held after the last."""

    def __init__(self, folder: str, warnings: list[str]) -> None:
        self.folder = folder
        self.warnings = warnings
        self.files: dict[str, SyncEntries] = {}
        self.shared: SyncEntries = {}
        for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
            if name.endswith(".json") and not name.startswith("."):
                try:
                    self.files[name] = _read_sync_file(os.path.join(folder, name))
                except (UserError, OSError) as error:
                    warnings.append(str(error))
                    continue
                self.shared = _joined_entries(self.shared, self.files[name])

    def exchange(
        self, known: "SyncEntries", stored: list[Memory], forgotten: set[str]
    ) -> "tuple[SyncEntries, list[Memory], list[str]]":
        """Write what the folder lacks. Return every entry, the memories to store and the ids to remove."""
        records = {memory.id: _portable_record(memory) for memory in stored}
        local = _with_local_changes(known, records, forgotten)
        entries = _joined_entries(local, self.shared)
        if news := {
            id: e for id, e in entries.items() if e != self.shared.get(id) and self._may_share(id, e)
        }:
            self._write(news)
        put = [_local_memory(e["memory"]) for id, e in entries.items() if e["memory"] and e != local.get(id)]
        return entries, put, [id for id in records if not entries[id]["memory"]]

    def _may_share(self, id: str, entry: "SyncEntry") -> bool:
        if entry["memory"] and _holds_secret(entry["memory"]):
            self.warnings.append(f"Memory {id} seems to hold a secret, and is not synced. Edit or forget it.")
            return False
        return True

    def _write(self, news: "SyncEntries") -> None:
        """Only to a file that is as this machine left it, or else to a new one.

        One that git has put back, for a stash, a rebase or a reset, is about to be changed by git again.
        """
        import platform

        with StateEdit(state_path("memory", "machine.json")) as machine:
            # A copy of this state on another machine, or in another folder, owns none of the files.
            written = machine.setdefault("written", {}).setdefault(f"{platform.node()} {state_path()}", {})
            ours = (n for n in written if n in self.files and written[n] == _entries_checksum(self.files[n]))
            name = next(ours, f"{os.urandom(6).hex()}.json")
            own = {id: self.shared[id] for id in self.files.get(name, ())} | news
            os.makedirs(self.folder, exist_ok=True)
            text = json.dumps({"version": SYNC_FILE_VERSION, "entries": own}, indent=1, sort_keys=True)
            write_atomically(os.path.join(self.folder, name), text + "\n", durable=True)
            written[name] = _entries_checksum(own)


def sync_ledger_path(connection: str) -> str:
    """Each store has a record of its own of what it last held."""
    return state_path("memory", f"sync-{crc32(connection.encode(errors='replace')):08x}.json")
