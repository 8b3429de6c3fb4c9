"""The SQLite index over a JSON file of memories: FTS5 for words, and a cache of embeddings."""

import json
import os
import sqlite3

from utils.memory.ranking import MemoryQuery, Postings, SearchableMemories
from utils.memory.record import Memory
from utils.memory.terms import memory_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from utils.memory.record import MemoryRecord

_INDEX_SCHEMA = """
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS memories (row INTEGER PRIMARY KEY, id TEXT UNIQUE, project TEXT, length INT);
    CREATE INDEX IF NOT EXISTS by_project ON memories (project);
    CREATE TABLE IF NOT EXISTS records (row INTEGER PRIMARY KEY, record TEXT);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (terms, detail=none, tokenize="ascii tokenchars '_'");
    CREATE TABLE IF NOT EXISTS vectors (id TEXT, model TEXT, vector BLOB, PRIMARY KEY (id, model));
    CREATE TABLE IF NOT EXISTS stamp (stamp TEXT);
    PRAGMA user_version = 1;
    COMMIT;
"""


def _placeholders(values: list[str]) -> str:
    return ", ".join("?" * len(values))


class MemoryIndex(SearchableMemories):
    def __init__(self, path: str, timeout: float) -> None:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
        self.db = sqlite3.connect(path, timeout=timeout, isolation_level=None)
        self.db.execute("PRAGMA mmap_size = 268435456")  # a search hops all over the file

    def stamp(self) -> str:
        """Which state of the JSON file the index reflects."""
        if self.db.execute("PRAGMA user_version").fetchone() == (0,):
            self.db.executescript(_INDEX_SCHEMA)
        return "".join(stamp for (stamp,) in self.db.execute("SELECT stamp FROM stamp"))

    def records(self) -> "list[MemoryRecord]":
        return [
            json.loads(record) for (record,) in self.db.execute("SELECT record FROM records ORDER BY row")
        ]

    def mirror(self, records: "list[MemoryRecord]", stamp: str, afresh: bool) -> None:
        """Make the index hold just these records, touching only those that changed."""
        wanted = {json.dumps(record): record for record in {r["id"]: r for r in records}.values()}
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            for row, stored in self.db.execute("SELECT row, record FROM records").fetchall():
                if afresh or wanted.pop(stored, None) is None:
                    for table in ("memories", "records", "words"):
                        self.db.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))
            if not afresh:
                self.db.execute("DELETE FROM vectors WHERE id NOT IN (SELECT id FROM memories)")
            for stored, record in wanted.items():
                terms, length = memory_terms(record["text"], record.get("triggers", []))
                row = self.db.execute("INSERT INTO records (record) VALUES (?)", (stored,)).lastrowid
                values = (row, record["id"], record["project"], length)
                self.db.execute("INSERT INTO memories VALUES (?, ?, ?, ?)", values)
                self.db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (row, " ".join(terms)))
            self.db.execute("DELETE FROM stamp")
            self.db.execute("INSERT INTO stamp VALUES (?)", (stamp,))

    def count(self, projects: list[str]) -> int:
        sql = f"SELECT count(*) FROM memories WHERE project IN ({_placeholders(projects)})"
        return int(self.db.execute(sql, projects).fetchone()[0])

    def postings(self, query: MemoryQuery) -> Postings:
        sql = (
            "SELECT id, length FROM words CROSS JOIN memories ON row = words.rowid "
            f"WHERE words MATCH ? AND project IN ({_placeholders(query.projects)})"
        )
        return {term: dict(self.db.execute(sql, [f'"{term}"', *query.projects])) for term in query.sought}

    def nearest(self, query: MemoryQuery) -> list[tuple[str, float]]:
        from operator import mul

        vector = query.meaning["vector"]
        sql = (
            "SELECT id, vector FROM vectors JOIN memories USING (id) "
            f"WHERE model = ? AND length(vector) = ? AND project IN ({_placeholders(query.projects)})"
        )
        rows = self.db.execute(sql, [query.meaning["model"], 4 * len(vector), *query.projects])
        scored = [(id, sum(map(mul, vector, memoryview(blob).cast("f")))) for id, blob in rows]
        return sorted(scored, key=lambda pair: -pair[1])[: query.limit]

    def fetch(self, ids: list[str]) -> list[Memory]:
        sql = f"SELECT record FROM memories JOIN records USING (row) WHERE id IN ({_placeholders(ids)})"
        return [Memory(**json.loads(record)) for (record,) in self.db.execute(sql, ids)]

    def unembedded(self, model: str) -> list[Memory]:
        sql = (
            "SELECT record FROM memories JOIN records USING (row) "
            "WHERE id NOT IN (SELECT id FROM vectors WHERE model = ?) ORDER BY row"
        )
        return [Memory(**json.loads(record)) for (record,) in self.db.execute(sql, (model,))]

    def save_vectors(self, model: str, vectors: dict[str, list[float]]) -> None:
        from array import array

        rows = [(id, model, array("f", vector).tobytes()) for id, vector in vectors.items()]
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            self.db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
