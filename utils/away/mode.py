"""Whether the person is away: `hookrack away` for every session, or HOOKRACK_AWAY=1 for one run."""

import os
import time

from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.state import StateEdit, read_state, state_path

AWAY_VARIABLE = "HOOKRACK_AWAY"


class Absence:
    """The latest time away, in epoch seconds. `since` is 0 if there was none, `until` if it has no end."""

    def __init__(self, stored: JsonObject) -> None:
        times = {key: value for key, value in stored.items() if isinstance(value, int | float)}
        self.since: float = times.get("since", 0)
        self.until: float = times.get("until", 0)
        self.back_at: float = times.get("back_at", 0)  # the latest `hookrack back`

    @property
    def active(self) -> bool:
        return self.since > 0 and (not self.until or time.time() < self.until)

    @property
    def report_start(self) -> float:
        """Where a report begins: with this absence, if that is recent or unreported, or else a day ago."""
        day_ago = time.time() - 86400
        return self.since if self.back_at < self.since or self.until > day_ago else day_ago


def latest_absence() -> Absence:
    try:
        stored = read_state(state_path("away.json"))
    except (OSError, UserError):  # a guard that crashed here would let its call through
        stored = {}
    return Absence(stored)


def away_for_this_run() -> bool:
    """The variable only ever switches away mode on, because a cloned project's settings can set it too."""
    return os.environ.get(AWAY_VARIABLE, "").strip().lower() not in ("", "0", "false", "no", "off")


def is_away() -> bool:
    return away_for_this_run() or latest_absence().active


def begin_absence(seconds: float | None) -> Absence:
    """Start away mode. If it is on already, only its end moves."""
    with StateEdit(state_path("away.json")) as stored:
        now, before = time.time(), Absence(stored)
        stored.update(since=before.since if before.active else now, until=now + seconds if seconds else 0)
    return Absence(stored)


def end_absence() -> Absence:
    """End away mode, and return it as it was."""
    with StateEdit(state_path("away.json")) as stored:
        before = Absence(stored)
        if before.active:
            stored["until"] = time.time()
        stored["back_at"] = time.time()
    return before
