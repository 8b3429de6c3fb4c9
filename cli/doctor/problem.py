"""What a doctor's check reports."""

from collections.abc import Iterable
from dataclasses import dataclass

from cli.terminal import say


@dataclass(frozen=True)
class Problem:
    check: str
    message: str
    fix: str


@dataclass(frozen=True)
class Note(Problem):
    """An offer, or something that could not be checked. All works, so `doctor` still exits 0."""


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        if isinstance(problem, Note):
            say(f"\nNote on {problem.check}: {problem.message}\n  {problem.fix}", "yellow")
        else:
            say(f"\n{problem.check}: {problem.message}", "red")
            say(f"  Fix: {problem.fix}")
