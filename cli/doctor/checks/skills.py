"""Skills and launchers that a move or an upgrade has left behind. Each is held to the copy that it runs."""

from collections.abc import Iterator

from cli.doctor.problem import Note, Problem
from cli.wiring.launchers import COMMAND_SCRIPTS, launched_script
from cli.wiring.scopes import Scope, launcher_folder, visible_scopes
from cli.wiring.skills import installed_skills, matches_source, source_folder


def _check_scope(scope: Scope) -> Iterator[Problem]:
    broken, older = [], []
    for name, skill in installed_skills(scope).items():
        if skill.is_edited:
            continue
        if not (skill.folder / "SKILL.md").is_file() or not (source := source_folder(skill)):
            broken.append(f"skill /{name}")
        elif not matches_source(name, skill, scope, source):
            older.append(f"skill /{name}")
    for command in COMMAND_SCRIPTS if scope.name == "user" else ():
        if script := launched_script(command):
            if not script.exists():
                broken.append(f"launcher {launcher_folder() / command}")
            elif script.suffix == ".py":  # as 0.1.0 wrote it
                older.append(f"launcher {launcher_folder() / command}")
    if broken:
        message = f"These run a hookrack folder that has moved or is gone: {', '.join(broken)}."
        yield Problem("skills", message, scope.repair_command)
    if older:
        yield Note(
            "skills",
            f"You can update these from an earlier version: {', '.join(older)}.",
            scope.repair_command,
        )


def check(cwd: str) -> Iterator[Problem]:
    for scope in visible_scopes(cwd):
        if scope.name != "local":  # it shares the project's skills
            yield from _check_scope(scope)
