"""Carrying memories between machines in the ~/.claude repository.

Each machine writes one file there and reads them all, so git never has to merge one. An entry says how
often a memory has been added and forgotten (`life`: even means forgotten), and how often each field has
changed since. The higher count wins, so no clock matters, and an edit never undoes a `forget`.
"""

import json
import os
from zlib import crc32

from utils.errors import UserError
from utils.files import read_edited_json, write_atomically
from utils.memory.record import Memory, is_memory_record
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


def _own_file_name() -> str:
    """A copy of this state on another machine, or in another folder, gets another name."""
    import platform

    with StateEdit(state_path("memory", "machine.json")) as machine:
        place = f"{platform.node()} {state_path()}"
        # macOS changes its host name with the network, and may come back to one.
        return f"{machine.setdefault('names', {}).setdefault(place, os.urandom(6).hex())}.json"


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
        self.own_path = os.path.join(folder, _own_file_name())
        self.own: SyncEntries = {}
        self.shared: SyncEntries = {}
        for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
            if name.endswith(".json") and not name.startswith("."):
                path = os.path.join(folder, name)
                try:
                    entries = _read_sync_file(path)
                except (UserError, OSError) as error:
                    warnings.append(str(error))
                    continue
                self.shared = _joined_entries(self.shared, entries)
                self.own = entries if path == self.own_path else self.own

    def exchange(
        self, known: "SyncEntries", stored: list[Memory], forgotten: set[str]
    ) -> "tuple[SyncEntries, list[Memory], list[str]]":
        """Write what the folder lacks. Return every entry, the memories to store and the ids to remove."""
        records = {memory.id: _portable_record(memory) for memory in stored}
        local = _with_local_changes(known, records, forgotten)
        entries = _joined_entries(local, self.shared)
        if news := {id: entry for id, entry in entries.items() if entry != self.shared.get(id)}:
            self._write({id: entries[id] for id in self.own} | news)
        put = [_local_memory(e["memory"]) for id, e in entries.items() if e["memory"] and e != local.get(id)]
        return entries, put, [id for id in records if not entries[id]["memory"]]

    def _write(self, entries: "SyncEntries") -> None:
        os.makedirs(self.folder, exist_ok=True)
        document = {"version": SYNC_FILE_VERSION, "entries": entries}
        text = json.dumps(document, indent=1, sort_keys=True) + "\n"
        write_atomically(self.own_path, text, durable=True)


def sync_ledger_path(connection: str) -> str:
    """Each store has a record of its own of what it last held."""
    return state_path("memory", f"sync-{crc32(connection.encode(errors='replace')):08x}.json")
