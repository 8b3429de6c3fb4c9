"""Which failures are worth waiting for, and for how long."""

import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from advisor.errors import AdvisorError
from utils.text import printable

Result = TypeVar("Result")

# An outage may use every attempt. These kinds are often permanent, so they get three. Any other gets one.
DOUBTFUL_KINDS = ("server_lost", "runner_failed", "repeating", "empty_reply")
DOUBTFUL_TRIES = 3


def report_on_stderr(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def caller_left() -> AdvisorError:
    return AdvisorError("abandoned", "The caller has left.")


@dataclass(frozen=True)
class RetryPolicy:
    """How long one call may keep trying."""

    attempts: int = 15
    max_wait: float = 90.0  # between two attempts
    timeout: float = 900.0  # in all
    first_wait: float = 2.0
    report: Callable[[str], None] = report_on_stderr  # before each wait; it may raise to give up
    is_abandoned: Callable[[], bool] = lambda: False  # whether whoever asked has stopped waiting

    def wait_after(self, attempt: int, error: AdvisorError) -> float:
        backoff = min(self.first_wait * 2.0 ** min(attempt - 1, 30), self.max_wait)
        if error.kind in DOUBTFUL_KINDS:
            backoff /= 4
        return min(max(backoff * random.uniform(0.75, 1.0), error.retry_after), self.max_wait)


LOOKUP_POLICY = RetryPolicy(attempts=1, timeout=10)  # for asking the server what it has


def with_retries(attempt_until: Callable[[float], Result], retries: RetryPolicy) -> Result:
    """Call `attempt_until(deadline)`, on the monotonic clock, until it works or is not worth repeating."""
    deadline = time.monotonic() + retries.timeout
    seen: Counter[str] = Counter()
    while not retries.is_abandoned():
        try:
            return attempt_until(deadline)
        except AdvisorError as error:
            seen[error.kind] += 1
            attempt = seen.total()
            doubtful = error.kind in DOUBTFUL_KINDS
            if not doubtful and error.kind != "unavailable":
                raise
            wait = retries.wait_after(attempt, error)
            attempts = retries.attempts
            if doubtful:
                attempts = min(attempts, attempt + DOUBTFUL_TRIES - seen[error.kind])
            if attempt >= attempts or time.monotonic() + max(wait, error.retry_after) >= deadline:
                error.attempts = attempt
                raise
            retries.report(f"Attempt {attempt} of {attempts} failed, next in {wait:.0f} s. {error}")
            time.sleep(wait)
    raise caller_left()
