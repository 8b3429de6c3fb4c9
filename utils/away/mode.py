"""Whether the person is away: `hookrack away` for every session, or HOOKRACK_AWAY=1 for one run."""

import os
import time

from utils.errors import UserError
from utils.state import StateEdit, read_state, state_path

AWAY_VARIABLE = "HOOKRACK_AWAY"


class Absence:
    """The latest time away, in epoch seconds. `since` is 0 if there was none, `until` if it has no end."""

    def __init__(self, since: object = 0, until: object = 0) -> None:
        self.since = since if isinstance(since, int | float) else 0
        self.until = until if isinstance(until, int | float) else 0

    @property
    def active(self) -> bool:
        return self.since > 0 and (not self.until or time.time() < self.until)


def latest_absence() -> Absence:
    try:
        stored = read_state(state_path("away.json"))
    except (OSError, UserError):  # a guard that crashed here would let its call through
        return Absence()
    return Absence(stored.get("since"), stored.get("until"))


def away_for_this_run() -> bool:
    """The variable only ever switches away mode on, because a cloned project's settings can set it too."""
    return os.environ.get(AWAY_VARIABLE, "").strip().lower() not in ("", "0", "false", "no", "off")


def is_away() -> bool:
    return away_for_this_run() or latest_absence().active


def begin_absence(seconds: float | None) -> Absence:
    """Start away mode. If it is on already, only its end moves."""
    with StateEdit(state_path("away.json")) as stored:
        now, before = time.time(), Absence(stored.get("since"), stored.get("until"))
        stored.update(since=before.since if before.active else now, until=now + seconds if seconds else 0)
    return Absence(stored["since"], stored["until"])


def end_absence() -> Absence:
    """End away mode, and return it as it was."""
    with StateEdit(state_path("away.json")) as stored:
        before = Absence(stored.get("since"), stored.get("until"))
        if before.active:
            stored["until"] = time.time()
    return before
