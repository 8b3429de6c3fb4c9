"""Giving the transcript a moment to catch up, for a hook that is about to act on what is missing from it."""

import time
from collections.abc import Callable

TRANSCRIPT_LAG_SECONDS = 1.0


def once_caught_up(is_written: Callable[[], object]) -> bool:
    """Wait until `is_written()`, or for as long as the file is known to lag, and return whether it is."""
    for pause in (0.1, 0.2, TRANSCRIPT_LAG_SECONDS - 0.3):
        if is_written():
            return True
        time.sleep(pause)
    return bool(is_written())
