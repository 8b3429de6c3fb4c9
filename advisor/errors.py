"""Why the advisor has no answer."""

from typing import Literal

from utils.errors import UserError

# docs/advisor.md explains those that a command reports.
ErrorKind = Literal[
    "unavailable", "runner_failed", "repeating", "empty_reply", "server_lost", "overflow", "length",
    "no_server", "no_model", "unknown_model", "unauthorized", "quota", "bad_request", "timeout",
    "bad_input", "effort_spent", "busy",
    "bad_token", "no_route", "too_large", "abandoned",  # the proxy's
    "deadline",  # the council's
]  # fmt: skip
RAISE_THE_WINDOW = "Send less, or raise the window: claude-advisor set-model NAME CTX"


class AdvisorError(UserError):
    """`kind` is for programs. The remedy is kept apart from the cause, so that a caller can give its own."""

    def __init__(self, kind: ErrorKind, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.kind = kind
        self.cause = cause
        self.remedy = remedy
        self.retry_after = 0.0
        self.attempts = 1

    def __str__(self) -> str:
        return self.with_remedy(self.remedy)

    def with_remedy(self, remedy: str) -> str:
        tried = f"Gave up after {self.attempts} attempts." if self.attempts > 1 else ""
        return " ".join(filter(None, (self.cause, remedy, tried)))

    @property
    def server_is_absent(self) -> bool:
        return self.kind in ("no_server", "server_lost")
