"""What a doctor's check reports."""

from collections.abc import Iterable
from dataclasses import dataclass

from cli.terminal import say


@dataclass(frozen=True)
class Problem:
    check: str
    message: str
    fix: str


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(f"\n{problem.check}: {problem.message}", "red")
        say(f"  Fix: {problem.fix}")
