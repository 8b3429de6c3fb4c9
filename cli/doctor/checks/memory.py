"""The memory store: its file, its server, its embedding model and its backups."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path

from cli.doctor.problem import Problem
from cli.pg.dump_folder import TIER_DAYS, DumpFolder
from cli.pg.server import Server
from cli.pg.settings import backup_settings
from cli.pg.timers import our_units
from utils.advisor_call import embed
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.memory.local import LocalMemories
from utils.memory.remote import RemoteMemories
from utils.memory.settings import MEMORY_SETTINGS
from utils.state import read_state

TIMEOUT_SECONDS = 20


def file_problems() -> Iterator[Problem]:
    for name in ("memories", "outbox"):
        file = LocalMemories(name)
        try:
            if file.records_in_file() is not None:
                continue
            if held := len(file.records_in_index()):
                message = f"{file.path} is missing or cannot be read. Memories in its index: {held:,}."
                yield Problem("memory", message, "To restore them, run: hookrack memory list")
            elif Path(file.path).exists():
                fix = (
                    "Repair its JSON, or restore it from a backup. Nothing is stored or recalled until then."
                )
                yield Problem("memory", f"{file.path} cannot be read as memories.", fix)
        except UserError as error:
            yield Problem("memory", str(error), "Nothing is stored in it or recalled from it until then.")
    if Path(LocalMemories().path).exists():
        with closing(sqlite3.connect(":memory:")) as db:
            if ("ENABLE_FTS5",) not in db.execute("PRAGMA compile_options").fetchall():
                yield Problem("memory", "This Python's SQLite lacks FTS5.", "Run: uv python install")


def server_problems(settings: JsonObject) -> Iterator[Problem]:
    try:
        RemoteMemories(settings["postgres"].strip(), settings["postgres_script"], TIMEOUT_SECONDS).call(
            "describe"
        )
    except UserError as error:
        waiting = len(read_state(LocalMemories("outbox").path).get("memories", []))
        message = f"{error} Memories waiting to be sent: {waiting}." if waiting else str(error)
        fix = "Start the server or correct hooks.memory.postgres, then run: hookrack install memory"
        yield Problem("memory", message, fix)


def backup_problems() -> Iterator[Problem]:
    try:
        dump_folder = DumpFolder(Server(backup_settings()))
    except UserError as error:
        yield Problem("pg", str(error), "Correct hookrack.json.")
        return
    if not any(map(dump_folder.dumps, TIER_DAYS)):
        # In a team, someone else may do the backups. Timers here should have run within a day, though.
        ages = (datetime.now().timestamp() - unit.stat().st_mtime for unit in our_units())
        if max(ages, default=0) < 36 * 3600:
            return
    for tier in filter(dump_folder.keep.get, TIER_DAYS):
        if not (verdict := dump_folder.freshness(tier, datetime.now())).ok:
            fix = "Run `hookrack pg backup`, and see why it stopped: journalctl --user -u hookrack-pg-backup"
            yield Problem("pg", f"The {tier} backup is {verdict.detail}.", fix)


def check(cwd: str) -> Iterator[Problem]:
    settings = MEMORY_SETTINGS.load(cwd)
    yield from file_problems()
    if settings["postgres"].strip():
        yield from server_problems(settings)
    if settings["postgres"].strip() or our_units():
        yield from backup_problems()
    if model := settings["embedding_model"]:
        try:
            embed(["ready"], model=model, timeout=TIMEOUT_SECONDS)
        except UserError as error:
            fix = f"Start Ollama and run `ollama pull {model}`, or empty hooks.memory.embedding_model."
            yield Problem("memory", f"Recall is going by words alone: {error}", fix)
