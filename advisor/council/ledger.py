"""transcript.db: all that happened in a consultation, which is also its checkpoint."""

import json
import os
import sqlite3
import threading
import time
from dataclasses import dataclass
from typing import Literal, get_args

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.text import printable

SCHEMA_VERSION = 1
SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    node TEXT NOT NULL,
    role TEXT NOT NULL,
    round INTEGER NOT NULL,
    lane TEXT NOT NULL,
    model TEXT NOT NULL,
    number INTEGER,
    tool TEXT,
    status TEXT,
    error TEXT,
    prompt_tokens INTEGER,
    output_tokens INTEGER,
    seconds REAL,
    superseded INTEGER NOT NULL DEFAULT 0,
    input TEXT,
    output TEXT
);
CREATE INDEX events_by_node ON events (node, kind);
CREATE TABLE inherited (name TEXT PRIMARY KEY, value TEXT NOT NULL);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
EventKind = Literal["node_enter", "model_call", "retry", "tool_call", "node_exit"]
KINDS: tuple[EventKind, ...] = get_args(EventKind)
JSON_COLUMNS = ("input", "output")
LIGHT_COLUMNS = "id, at, kind, node, role, round, lane, model, tool, status, error, seconds"


@dataclass(frozen=True)
class Node:
    """One turn of one role. A role and a lane together name a message thread."""

    role: str
    model: str
    round: int = 0
    lane: str = ""
    variant: str = ""  # tells apart the tries at one turn

    @property
    def name(self) -> str:
        return "/".join(
            filter(None, (self.role, f"r{self.round}" if self.round else "", self.lane, self.variant))
        )


def in_reading_order(nodes: list[JsonObject]) -> list[JsonObject]:
    """Stage by stage as they began, and by lane within a stage, since parallel lanes start in any order."""
    stages = list(dict.fromkeys((node["role"], node["round"]) for node in nodes))
    return sorted(nodes, key=lambda node: (stages.index((node["role"], node["round"])), node["lane"]))


class Ledger:
    """Safe to share between threads: each gets its own connection, and each row is its own commit."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._local = threading.local()
        self._writing = threading.Lock()  # SQLite's own waiting is by sleeping

    @classmethod
    def create(cls, path: str, inherited: JsonObject) -> "Ledger":
        ledger = cls(path)
        ledger.connection.executescript(SCHEMA)
        rows = [(name, json.dumps(value)) for name, value in inherited.items()]
        ledger.connection.executemany("INSERT INTO inherited VALUES (?, ?)", rows)
        return ledger

    @classmethod
    def open(cls, path: str) -> "Ledger":
        if not os.path.isfile(path):
            raise UserError(f"{path} is missing.")
        ledger = cls(path)
        if (version := ledger.connection.execute("PRAGMA user_version").fetchone()[0]) != SCHEMA_VERSION:
            cause = "was written by a newer hookrack. Upgrade to read it" if version else "is empty"
            raise UserError(f"{path} {cause}.")
        return ledger

    @property
    def connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._local.connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            self._local.connection.row_factory = sqlite3.Row
            self._local.connection.execute("PRAGMA synchronous = NORMAL")
        connection: sqlite3.Connection = self._local.connection
        return connection

    def add(self, kind: EventKind, node: Node, **fields: object) -> None:
        row: JsonObject = {
            "at": time.time(),
            "kind": kind,
            "node": node.name,
            "role": node.role,
            "round": node.round,
        }
        row |= {"lane": node.lane, "model": node.model}
        for column, value in fields.items():
            text = printable(value) if isinstance(value, str) and column not in JSON_COLUMNS else value
            row[column] = json.dumps(value) if column in JSON_COLUMNS else text
        marks = ", ".join("?" * len(row))
        with self._writing:
            self.connection.execute(
                f"INSERT INTO events ({', '.join(row)}) VALUES ({marks})", [*row.values()]
            )

    def select(self, query: str, *values: object) -> list[JsonObject]:
        return [
            {
                key: json.loads(cell) if key in JSON_COLUMNS and cell else cell
                for key, cell in dict(row).items()
            }
            for row in self.connection.execute(query, values)
        ]

    def events(self, limit: int = -1, **equal: object) -> list[JsonObject]:
        """Rows in order. The keywords are column names, never a user's text."""
        tests = " AND ".join(["1", *(f"{column} = ? COLLATE NOCASE" for column in equal)])
        values = [printable(value) if isinstance(value, str) else value for value in equal.values()]
        return self.select(
            f"SELECT * FROM events WHERE {tests} ORDER BY id LIMIT ?", *values, min(limit, 2**62)
        )

    def checkpoint(self, node: Node, kind: EventKind) -> list[JsonObject]:
        query = "SELECT * FROM events WHERE node = ? AND kind = ? AND NOT superseded ORDER BY id"
        return self.select(query, node.name, kind)

    def outline(self, after: int = 0) -> list[JsonObject]:
        """Rows without their messages, for following progress."""
        return self.select(f"SELECT {LIGHT_COLUMNS} FROM events WHERE id > ? ORDER BY id", after)

    def inherited(self) -> JsonObject:
        return {row["name"]: json.loads(row["value"]) for row in self.select("SELECT * FROM inherited")}

    def usage(self) -> list[JsonObject]:
        return self.select(
            """SELECT role, model, count(*) AS calls, sum(status != 'ok') AS failed,
                coalesce(sum(prompt_tokens), 0) AS prompt_tokens,
                coalesce(sum(output_tokens), 0) AS output_tokens, round(total(seconds), 2) AS seconds
            FROM events WHERE kind = 'model_call' GROUP BY role, model ORDER BY min(id)"""
        )

    def consolidate(self) -> None:
        """Move the write-ahead log into the file, so that a copy of that file alone is whole."""
        self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def reopen_failures(self, role: str = "%") -> None:
        """Let a resumed run try again where a node ended badly. What it had read still stands.

        The calls after its last tool run led nowhere, even those that got a reply, so they are made again.
        """
        reopened = """SELECT spent.id FROM events AS ending JOIN events AS spent USING (node)
            WHERE ending.kind = 'node_exit' AND ending.status != 'ok' AND NOT ending.superseded
            AND ending.role LIKE ? AND (spent.id = ending.id OR spent.kind = 'model_call' AND spent.id > (
                SELECT coalesce(max(id), 0) FROM events WHERE node = ending.node AND kind = 'tool_call'))"""
        self.connection.execute(f"UPDATE events SET superseded = 1 WHERE id IN ({reopened})", [role])
