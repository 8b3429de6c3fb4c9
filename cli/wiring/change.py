"""One step of an install or uninstall, worked out before anything is touched."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cli.terminal import say


@dataclass(frozen=True)
class Change:
    verb: str  # added, updated, removed, on, kept (the user's own) or dropped (a key of theirs)
    subject: str
    apply: Callable[[], object] | None = None


def carry_out(changes: Iterable[Change], *, dry_run: bool) -> None:
    for change in changes:
        if change.apply and not dry_run:
            change.apply()
        say(f"  {change.verb:<8}{change.subject}", "yellow" if change.verb in ("kept", "dropped") else None)
