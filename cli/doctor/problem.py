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
        is_note = isinstance(problem, Note)
        say(f"\n{problem.check}: {problem.message}", "yellow" if is_note else "red")
        say(f"  {'To do so' if is_note else 'Fix'}: {problem.fix}")
