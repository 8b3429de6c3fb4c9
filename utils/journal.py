"""Bounded logs under state: `errors` for `hookrack doctor`, `decisions` for `hookrack log`."""

import json
import os
import time

from utils.jsontypes import JsonObject
from utils.lock import FileLock
from utils.state import prepare_state_folder, state_path

JOURNAL_BYTES = 2 * 2**20  # per file; the one before it is kept too
JOURNAL_FIELD_LENGTH = 2000


def journal_paths(journal: str) -> tuple[str, str]:
    """The older file and the current one."""
    return state_path("logs", f"{journal}.1.jsonl"), state_path("logs", f"{journal}.jsonl")


def _without_secrets(text: str) -> str:
    from utils.redact import redact

    # Cut generously, redact, then cut to size: the last cut must not halve a secret before it is seen.
    return redact(text[: 8 * JOURNAL_FIELD_LENGTH])[:JOURNAL_FIELD_LENGTH]


def append_to_journal(journal: str, **fields: str) -> None:
    """Add a redacted line. A log that cannot be written is no reason to lose the hook's answer."""
    kept = {key: _without_secrets(text) for key, text in fields.items() if text}
    line = json.dumps({"version": 1, "at": round(time.time(), 3), **kept})
    older, current = journal_paths(journal)
    try:
        prepare_state_folder(os.path.dirname(current))
        with FileLock(current + ".lock", timeout=1):
            if os.path.exists(current) and os.path.getsize(current) > JOURNAL_BYTES:
                os.replace(current, older)
            with open(os.open(current, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as file:
                # The line end comes first, so that a line torn by a kill does not spoil the next.
                file.write(b"\n" + line.encode())
    except OSError:
        return


def log_decision(**fields: str) -> None:
    from utils.away.mode import is_away

    append_to_journal("decisions", **fields, away="yes" if is_away() else "")


def log_error(hook: str, message: str, fix: str = "") -> None:
    """Record a failure that nobody was there to see. With `notify`, the grave kinds reach the person."""
    from utils.away.dispatch import notify_of_failure

    append_to_journal("errors", hook=hook, message=message, fix=fix)
    notify_of_failure(hook, message, fix)


def read_journal(journal: str) -> list[JsonObject]:
    """Every whole line, oldest first."""
    entries = []
    for path in filter(os.path.exists, journal_paths(journal)):
        with open(path, "rb") as file:
            for line in file:
                try:
                    entry = json.loads(line)
                except ValueError:
                    continue
                if isinstance(entry, dict) and "at" in entry:
                    entries.append(entry)
    return entries
