"""What a doctor's check reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    check: str
    message: str
    fix: str
