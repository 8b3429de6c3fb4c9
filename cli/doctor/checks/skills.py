"""Installed skills and launchers that an upgrade or a move has left behind."""

from collections.abc import Iterator

from cli.doctor.problem import Problem
from cli.wiring.launchers import launcher_updates
from cli.wiring.scopes import visible_scopes
from cli.wiring.skills import skill_updates


def check(cwd: str) -> Iterator[Problem]:
    # The project and local scopes share their skills.
    for scope in (scope for scope in visible_scopes(cwd) if scope.name != "local"):
        changes = [*skill_updates(scope, set()), *(launcher_updates(set()) if scope.name == "user" else ())]
        if stale := [change.subject for change in changes if change.apply]:
            message = f"From another version of the rack, or another place: {', '.join(stale)}."
            yield Problem("skills", message, scope.repair_command)
