"""Failures that hooks logged while nobody was looking."""

import time
from collections import defaultdict
from collections.abc import Iterator

from cli.doctor.problem import Problem
from utils.journal import journal_paths, read_journal
from utils.text import shorten

CLEAR = "`hookrack doctor --clear-errors` empties the log."


def check(cwd: str) -> Iterator[Problem]:
    """One finding for each hook and remedy, with its latest message."""
    kinds = defaultdict(list)
    for error in read_journal("errors"):
        kinds[error.get("hook", "a hook"), error.get("fix")].append(error)
    for (hook, fix), errors in kinds.items():
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(errors[-1]["at"]))
        count = f"{len(errors)} errors, the last" if len(errors) > 1 else "an error"
        remedy = fix or f"If it recurs, report it with {journal_paths('errors')[1]}"
        message = shorten(errors[-1].get("message", ""), 400)
        yield Problem("errors", f"{hook} logged {count} at {when}: {message}", f"{remedy}\n  Then {CLEAR}")
