"""Starting, continuing and stopping consultations."""

import os
import sqlite3
import sys
import time
from collections.abc import Callable

from advisor.client import is_cloud_entry
from advisor.council.briefs import EARLIER_QUESTION
from advisor.council.config import load_config
from advisor.council.ledger import Ledger
from advisor.council.model_pool import ModelPool
from advisor.council.record import Record
from advisor.council.threads import final_threads
from advisor.council.tiers import Tier, cost_warning, parse_tier
from advisor.errors import AdvisorError
from advisor.project import Project
from advisor.retry import RetryPolicy
from advisor.verbs import CLOUD_NOTICE
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.process import spawn_detached

WORKER = os.path.join(os.path.dirname(os.path.realpath(__file__)), "worker.py")
QUESTION_LIMIT = 200_000  # characters
HANDOVER_SECONDS = 60.0
FIRST_LOOK = RetryPolicy(attempts=3, timeout=10, max_wait=1)
LASTING_FIELDS = ("sid", "parent", "question", "effort", "created_at", "warnings")


def choose_models(tier: Tier) -> tuple[dict[str, list[str]], list[str]]:
    """The models by role, and which of them are in the cloud. What waiting cannot fix is refused now."""
    pool = ModelPool(load_config(), FIRST_LOOK)
    models = pool.at(tier)
    pool.client.retries = RetryPolicy(attempts=1, timeout=5)
    try:
        entries = {entry["name"]: entry for entry in pool.client.installed()}
    except AdvisorError as error:
        if error.server_is_absent:
            raise
        entries = {}  # the run itself waits out an outage
    names = dict.fromkeys(name for names in models.values() for name in names)
    return models, [n for n in names if pool.client.is_cloud or is_cloud_entry(n, entries.get(n, {}))]


def start(
    cwd: str, question: str, tier: Tier, parent: Record | None = None, *, research: bool = True
) -> Record:
    if len(question) > QUESTION_LIMIT:
        raise UserError(
            f"The message is over the limit of {QUESTION_LIMIT:,} characters. Name files instead."
        )
    Project(cwd)
    models, cloud_models = choose_models(tier)
    inherited, warnings = inherited_from(parent, research) if parent else ({}, [])
    warnings += [f"{name} {CLOUD_NOTICE}" for name in cloud_models]
    if tier.every_researcher and "unanswered" not in inherited:
        warnings.append(cost_warning(tier, len(models["researcher"]), len(models["critic"])))
    record = Record.create(cwd)
    Ledger.create(record.database, inherited)
    metadata = {"sid": record.sid, "parent": parent and parent.sid, "question": question, "effort": tier.name}
    with record.lock("launch.lock"):
        hand_over(record, metadata | {"created_at": time.time(), "warnings": warnings, "models": models})
    return record


def inherited_from(parent: Record, research: bool) -> tuple[JsonObject, list[str]]:
    """All that a follow-up takes from its parent. It is copied, so that the parent may be deleted."""
    metadata, warnings = parent.metadata(), []
    earlier = [(EARLIER_QUESTION, metadata["question"])]
    inherited: JsonObject = {"earlier": earlier}
    if outcome := metadata.get("answer") or parent.read("summary.md"):
        earlier.append(("What the council made of it", outcome))
    try:
        ledger = Ledger.open(parent.database)
        inherited["threads"] = final_threads(ledger)
        before = ledger.inherited()
        # A run that only recovered an answer, or gave none, says too little by itself.
        if "unanswered" in before or not metadata.get("answer"):
            earlier[:0] = [section for section in before.get("earlier", ()) if section[0] == EARLIER_QUESTION]
    except (UserError, sqlite3.DatabaseError) as error:
        cause = error if isinstance(error, UserError) else f"{parent.database}: {error}."
        warnings.append(f"{cause} The roles start from the parent's text files instead of their threads.")
        if text := parent.read("transcript.md"):
            earlier.append(("The earlier transcript", text))
    if metadata["status"] == "degraded" and not research:
        inherited["unanswered"] = {"sections": metadata["unanswered"], "missing": metadata["missing"]}
        warnings.append(
            f"{parent.sid} lacks only its answer, so just the synthesizer runs. For more, use --research."
        )
    elif metadata["status"] != "completed":
        warnings.append(
            f"The parent, {parent.sid}, has the status {metadata['status']}. Its work so far is used."
        )
    return inherited, warnings


def resume(record: Record) -> None:
    """The models are today's, never the record's: one may have been replaced because it failed."""
    with record.lock("launch.lock"):
        metadata = record.stored()
        if metadata["status"] == "running" and record.is_locked("worker.lock"):
            raise UserError(f"{record.sid} is still running. Follow it: {record.command('result', '--wait')}")
        if (metadata := record.stored())["status"] == "completed":
            raise UserError(f"{record.sid} is complete. Read it: {record.command('result')}")
        try:
            ledger = Ledger.open(record.database)
        except UserError as error:
            raise UserError(
                f"{error} There is no checkpoint, but `follow-up` can use the text files."
            ) from None
        models, cloud_models = choose_models(parse_tier(metadata["effort"]))
        if metadata["status"] == "degraded":
            ledger.reopen_failures("synthesizer")
        elif metadata["status"] == "failed":
            ledger.reopen_failures()
        for stale in ("cancel", "summary.md", "transcript.md"):
            record.remove(stale)
        warnings = [f"{name} {CLOUD_NOTICE}" for name in cloud_models]
        hand_over(
            record,
            {key: metadata.get(key) for key in LASTING_FIELDS} | {"models": models, "warnings": warnings},
        )


def hand_over(record: Record, metadata: JsonObject) -> None:
    """Called under launch.lock, which stands for the worker until it has a lock of its own."""

    def has_started() -> bool:
        stored = record.stored()
        return bool(stored["pid"]) or stored["status"] != "running"

    record.save(metadata | {"status": "running", "pid": None})
    # -P keeps this folder off sys.path, where its modules could hide those of the library.
    spawn_detached([sys.executable, "-P", WORKER, record.cwd, record.sid])
    if not comes_true(has_started):
        raise UserError(f"The consultation's process did not start. Try: {record.command('resume')}")


def cancel(record: Record) -> bool:
    """Whether there was a run to stop. The worker is asked by a file, so no reused pid is ever signalled."""
    if record.metadata()["status"] != "running":
        return False
    record.write("cancel", "")
    if not comes_true(lambda: record.metadata()["status"] != "running"):
        raise UserError(f"Process {record.stored()['pid']} does not respond. It stops as soon as it does.")
    record.remove("cancel")
    return bool(record.metadata()["status"] == "cancelled")


def comes_true(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + HANDOVER_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True
