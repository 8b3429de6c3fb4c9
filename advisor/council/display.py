"""What a person sees: tables, and live progress by role and lane. Models' words stay plain text."""

import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from advisor.council.ledger import Ledger, in_reading_order
from advisor.council.record import Record
from advisor.retry import report_on_stderr
from utils.jsontypes import JsonObject
from utils.text import printable, shorten

if TYPE_CHECKING:
    from rich.table import Table

POLL_SECONDS = 0.05
PROGRESS_COLUMNS = ("role", "round", "lane", "model", "state", "calls", "tools", "seconds", "note")


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> "Table":
    from rich.table import Table
    from rich.text import Text

    built = Table(box=None, pad_edge=False)
    for column in columns:
        built.add_column(column.replace("_", " ").capitalize(), overflow="fold")
    for row in rows:
        built.add_row(*(Text(printable(str(cell))) for cell in row))
    return built


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console

    # In a pipe, a row stays on one line.
    Console(width=None if sys.stdout.isatty() else 400).print(table(columns, rows))


class Progress:
    """The state of each node, kept up to date from the ledger."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.nodes: dict[str, JsonObject] = {}
        self._last_id = 0

    def update(self) -> list[str]:
        """Take in what is new, and return a line for each piece of it."""
        lines = []
        for event in self.ledger.outline(self._last_id):
            self._last_id = event["id"]
            if news := self._apply(event):
                lines.append(f"{event['node']} ({event['model']}): {news}")
        return lines

    def _apply(self, event: JsonObject) -> str:
        node = self.nodes.setdefault(event["node"], {"calls": 0, "tools": 0})
        node |= {key: event[key] for key in ("role", "round", "lane", "model")}
        node |= {"state": "working", "note": shorten(event["error"] or event["tool"] or "", 200)}
        if event["kind"] == "node_enter":
            node["started_at"] = event["at"]
        node["seconds"] = round(event["at"] - node["started_at"], 1)
        match event["kind"]:
            case "node_enter":
                return "started"
            case "model_call":
                node["calls"] += 1
                return ""
            case "tool_call":
                node["tools"] += 1
            case "retry":
                node["state"] = "waiting"
            case _:
                node["state"] = {"ok": "done", "deadline": "out of time"}.get(event["status"], "failed")
                return f"{node['state']} after {node['seconds']} s. {node['note']}".strip()
        return str(node["note"])

    def states(self, is_running: bool) -> list[JsonObject]:
        def current(node: JsonObject) -> JsonObject:
            if node["state"] not in ("working", "waiting"):
                return {}
            return (
                {"seconds": round(time.time() - node["started_at"])} if is_running else {"state": "stopped"}
            )

        return [node | current(node) for node in in_reading_order(list(self.nodes.values()))]


def progress_rows(states: list[JsonObject]) -> list[list[object]]:
    rows = [state | {"round": state["round"] or "", "note": shorten(state["note"], 60)} for state in states]
    return [[row[column] for column in PROGRESS_COLUMNS] for row in rows]


def follow(record: Record) -> None:
    """Show progress on stderr until the run ends: a live table at a terminal, else a line for each step."""

    def is_running() -> bool:
        time.sleep(POLL_SECONDS)
        return bool(record.metadata()["status"] == "running")

    if record.metadata()["status"] != "running":
        return
    progress, running = Progress(Ledger.open(record.database)), True
    if not sys.stderr.isatty():
        while running:
            running = is_running()
            for line in progress.update():
                report_on_stderr(line)
        return
    from rich.console import Console
    from rich.live import Live

    with Live(console=Console(stderr=True), auto_refresh=False) as live:
        while running:
            running = is_running()
            progress.update()
            live.update(table(PROGRESS_COLUMNS, progress_rows(progress.states(running))), refresh=True)
    report_on_stderr("")
