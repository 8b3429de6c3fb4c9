#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["psycopg[binary]>=3.2,<4"]
# ///
"""The memory store in PostgreSQL with pgvector. It answers one JSON request on stdin, and exits.

hookrack runs this itself. To use the store, set hooks.memory.postgres and run `hookrack memory`.
"""

import json
import os
import sys
import threading
from typing import Any

import psycopg

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__)))))

from utils.command import build_command
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.memory.ranking import MemoryQuery, Postings, SearchableMemories
from utils.memory.record import MEMORY_FIELDS, Memory, merge_additions
from utils.memory.terms import TERMS_VERSION, memory_terms

# Only ever appended to: a database records how many of them it has had.
MIGRATIONS = (
    """
    CREATE EXTENSION IF NOT EXISTS vector;
    CREATE TABLE hookrack_versions (schema_version integer NOT NULL, terms_version integer NOT NULL);
    INSERT INTO hookrack_versions VALUES (0, 0);
    CREATE TABLE hookrack_memories (
        id text PRIMARY KEY,
        text text NOT NULL,
        project text NOT NULL,
        created timestamptz NOT NULL,
        source text NOT NULL,
        terms text[] NOT NULL,
        position bigint GENERATED ALWAYS AS IDENTITY
    );
    CREATE INDEX ON hookrack_memories (project);
    CREATE INDEX ON hookrack_memories USING gin (terms);
    CREATE TABLE hookrack_vectors (
        id text REFERENCES hookrack_memories ON DELETE CASCADE,
        model text,
        embedding vector NOT NULL,
        PRIMARY KEY (id, model)
    );
    """,
    """
    ALTER TABLE hookrack_memories
        ADD details jsonb NOT NULL DEFAULT '{}',
        ADD length integer NOT NULL DEFAULT 0;
    """,
)
WRITE_LOCK = int.from_bytes(b"hookrack")


class PostgresMemories(SearchableMemories):
    def __init__(self, db: psycopg.Connection[tuple[Any, ...]]) -> None:
        self.db = db

    def _versions(self) -> tuple[int, int]:
        visible = "tablename = 'hookrack_versions' AND schemaname = ANY(current_schemas(false))"
        if self.db.execute(f"SELECT FROM pg_tables WHERE {visible}").rowcount == 0:
            return 0, 0
        [(schema, terms)] = self.db.execute("SELECT schema_version, terms_version FROM hookrack_versions")
        if schema > len(MIGRATIONS) or terms > TERMS_VERSION:
            raise UserError("The database was written by a newer hookrack. Upgrade to read it.")
        return schema, terms

    def migrate(self) -> None:
        current = (len(MIGRATIONS), TERMS_VERSION)
        if self._versions() == current:
            return
        self.db.execute("SELECT pg_advisory_xact_lock(%s)", [WRITE_LOCK])
        for migration in MIGRATIONS[self._versions()[0] :]:
            self.db.execute(migration)
        self.put(self.memories(None))  # with their terms made anew
        self.db.execute("UPDATE hookrack_versions SET schema_version = %s, terms_version = %s", current)

    def _select(self, condition: str, *values: object) -> list[Memory]:
        created = """to_char(created AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')"""
        sql = f"SELECT id, text, project, {created}, source, details FROM hookrack_memories m"
        rows = self.db.execute(f"{sql} WHERE {condition} ORDER BY position", values)
        return [Memory(*row[:-1], **row[-1]) for row in rows]

    def add(self, records: list[JsonObject]) -> tuple[list[Memory], list[str]]:
        if not records:
            return [], []
        self.db.execute("SELECT pg_advisory_xact_lock(%s)", [WRITE_LOCK])
        projects, ids = ([*{record[key] for record in records}] for key in ("project", "id"))
        stored = self._select("project = ANY(%s) OR id = ANY(%s)", projects, ids)
        merged, fresh = merge_additions(stored, [Memory(**record) for record in records])
        self.put(merged)
        return merged, fresh

    def put(self, memories: list[Memory]) -> None:
        """Store each in place of the one with its id."""
        rows = {}
        for memory in memories:
            terms, length = memory_terms(memory.text, memory.triggers)
            rows[memory.id] = vars(memory) | {"details": memory.details(), "terms": terms, "length": length}
        self.db.execute(
            """
            WITH given AS (
                SELECT * FROM json_to_recordset(%s::json) AS (
                    id text, text text, project text, created timestamptz, source text,
                    terms text[], details jsonb, length integer
                )
            ), outdated AS (
                DELETE FROM hookrack_vectors v USING hookrack_memories m, given
                WHERE v.id = m.id AND m.id = given.id AND m.text <> given.text
            )
            INSERT INTO hookrack_memories (id, text, project, created, source, terms, details, length)
            SELECT * FROM given
            ON CONFLICT (id) DO UPDATE SET (text, project, created, source, terms, details, length) = (
                excluded.text, excluded.project, excluded.created, excluded.source,
                excluded.terms, excluded.details, excluded.length
            )
            """,
            [json.dumps(list(rows.values()))],
        )

    def remove(self, ids: list[str]) -> None:
        self.db.execute("DELETE FROM hookrack_memories WHERE id = ANY(%s)", [ids])

    def memories(self, projects: list[str] | None) -> list[Memory]:
        return self._select("true") if projects is None else self._select("project = ANY(%s)", projects)

    def fetch(self, ids: list[str]) -> list[Memory]:
        return self._select("id = ANY(%s)", ids)

    def count(self, projects: list[str]) -> int:
        sql = "SELECT count(*) FROM hookrack_memories WHERE project = ANY(%s)"
        [(total,)] = self.db.execute(sql, [projects])
        return int(total)

    def postings(self, query: MemoryQuery) -> Postings:
        rows = self.db.execute(
            """
            SELECT term, id, length FROM hookrack_memories, unnest(terms) AS term
            WHERE terms && %(terms)s::text[] AND term = ANY(%(terms)s::text[]) AND project = ANY(%(projects)s)
            """,
            {"terms": query.sought, "projects": query.projects},
        )
        found: Postings = {}
        for term, id, length in rows:
            found.setdefault(term, {})[id] = length
        return found

    def nearest(self, query: MemoryQuery) -> list[tuple[str, float]]:
        # An exact scan: an HNSW index needs one fixed size of vector, and loses rows to the project filter.
        vector = query.meaning["vector"]
        return self.db.execute(
            """
            SELECT id, -(embedding <#> %s::vector) AS similarity
            FROM hookrack_vectors JOIN hookrack_memories USING (id)
            WHERE model = %s AND vector_dims(embedding) = %s AND project = ANY(%s)
            ORDER BY similarity DESC LIMIT %s
            """,
            [json.dumps(vector), query.meaning["model"], len(vector), query.projects, query.limit],
        ).fetchall()

    def unembedded(self, model: str) -> list[Memory]:
        return self._select("NOT EXISTS (SELECT FROM hookrack_vectors WHERE id = m.id AND model = %s)", model)

    def save_vectors(self, model: str, vectors: dict[str, list[float]]) -> None:
        self.db.cursor().executemany(
            """
            INSERT INTO hookrack_vectors SELECT id, %s, %s::vector FROM hookrack_memories WHERE id = %s
            ON CONFLICT (id, model) DO UPDATE SET embedding = excluded.embedding
            """,
            [(model, json.dumps(vector), id) for id, vector in vectors.items()],
        )


def perform(store: PostgresMemories, request: JsonObject) -> JsonObject:
    found: list[Memory] = []
    fresh: list[str] = []
    match request["operation"]:
        case "add":
            found, fresh = store.add(request["memories"])
        case "change" | "remove":
            store.put([Memory(**record) for record in request.get("memories", [])])
            store.remove(request["ids"])
        case "save_vectors":
            store.save_vectors(request["model"], request["vectors"])
        case "memories":
            found = store.memories(request["projects"])
        case "search":
            found = store.search(MemoryQuery(**request["query"]))
        case "unembedded":
            found = store.unembedded(request["model"])
    if request["version"] == 1:  # from a hook that was exported by 0.1.0, which knows no other fields
        return {"ids": fresh, "memories": [{key: vars(m)[key] for key in MEMORY_FIELDS} for m in found]}
    return {"ids": fresh, "memories": [memory.as_json() for memory in found]}


def describe_server(db: psycopg.Connection[tuple[Any, ...]]) -> JsonObject:
    """Whether the store could work here, found without changing anything."""
    extension = db.execute("SELECT installed_version FROM pg_available_extensions WHERE name = 'vector'")
    row = extension.fetchone()
    if row is None:
        raise UserError("The PostgreSQL server lacks pgvector. Install it there.")
    if row[0] is None and db.info.parameter_status("is_superuser") != "on":
        raise UserError("pgvector is not enabled in the database. As a superuser: CREATE EXTENSION vector;")
    return {"server_version": db.info.server_version}


def answer(request: JsonObject) -> JsonObject:
    if request["version"] not in (1, 2):
        raise UserError(f"{__file__} is older than the hook that runs it. Upgrade it.")
    try:
        psycopg.conninfo.conninfo_to_dict(request["connection"])
    except psycopg.Error:  # its message would quote the password
        raise UserError("hooks.memory.postgres must look like postgresql://user@host/database.") from None
    with psycopg.connect(request["connection"], client_encoding="utf8", application_name="hookrack") as db:
        # Or the server would go on waiting for a lock long after the hook has given up.
        milliseconds = str(max(1, round(request["timeout"] * 1000)))
        db.execute("SELECT set_config('statement_timeout', %s, true)", [milliseconds])
        if request["operation"] == "describe":
            return describe_server(db)
        store = PostgresMemories(db)
        try:
            store.migrate()
        except psycopg.Error:
            db.rollback()
            describe_server(db)  # it names the usual causes better
            raise
        store.add(request["riders"])
        return perform(store, request)


def main() -> int:
    parser = build_command("hookrack-postgres-store", __doc__, "hookrack memory list")
    parser.parse_args()
    if sys.stdin.isatty() or not (given := sys.stdin.buffer.read().strip()):
        parser.print_help()
        return 1
    request = json.loads(given)
    # At its deadline the caller kills uv, which would leave this process behind.
    watchdog = threading.Timer(request["timeout"] + 1, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    try:
        print(json.dumps(answer(request)))
    except UserError as error:
        print(json.dumps({"error": str(error)}))
    except psycopg.Error as error:
        print(json.dumps({"error": f"PostgreSQL: {str(error).strip().splitlines()[0].rstrip('.')}."}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
