"""A count of the times a hook has continued a turn. Claude Code's own cap resets at each tool call."""

import os

from utils.state import StateEdit


def spend_continuation(path: str, occasion: str, limit: int, *, afresh: bool = False) -> bool:
    """Take one of the `limit` that each `occasion` has, or return False when none is left."""
    with StateEdit(path) as budget:
        spent = budget.get("spent")
        if afresh or budget.get("occasion") != occasion or not isinstance(spent, int):
            spent = 0
        budget.update(occasion=occasion, spent=min(spent + 1, limit))
    return spent < limit


def refill_budget(path: str) -> None:
    if os.path.exists(path):
        with StateEdit(path) as budget:
            budget["spent"] = 0
