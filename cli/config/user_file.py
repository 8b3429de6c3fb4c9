"""Changing one value in the user's hookrack.json, and nothing else in it."""

import os
from collections.abc import Callable
from pathlib import Path

from cli.wiring.ownership import owners_kept
from cli.wiring.settings_file import SettingsFile, settings_lock
from utils.config import Settings, is_project_key, user_config_path
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.paths import project_root
from utils.state import state_path


def _project_key(config: JsonObject, cwd: str) -> str:
    """The key in use, or a new one. Written from `~`, it also holds on another machine."""
    root, projects = project_root(cwd), config.get("projects")
    known = [key for key in projects if is_project_key(key, root)] if isinstance(projects, dict) else []
    if known:
        return str(known[-1])
    home = Path.home().resolve()
    return f"~/{Path(root).relative_to(home).as_posix()}" if home in Path(root).parents else root


def _objects_along(config: JsonObject, names: list[str]) -> list[JsonObject]:
    objects = [config]
    for name in names:
        objects.append(objects[-1].setdefault(name, {}))
        if not isinstance(objects[-1], dict):
            raise UserError(f'{user_config_path()}: "{name}" must be an object. Nothing was changed.')
    return objects


def edit_setting(
    settings: Settings, key: str, change: Callable[..., object], project: str | None = None
) -> bool:
    """Store `change(the stored value, or None)`; None removes the key. Returns whether anything changed.

    With `project`, a folder in one, the value holds for that project alone. A bad value is a UserError.
    """
    with owners_kept(Path(user_config_path()), Path(state_path())), settings_lock():
        file = SettingsFile(Path(user_config_path()))
        scope = [] if project is None else ["projects", _project_key(file.settings, project)]
        names = [*scope, "hooks", settings.section]
        objects = _objects_along(file.settings, names)
        old = objects[-1].get(key)
        new = change(old)
        if new is None:
            if key not in objects[-1]:
                return False
            del objects[-1][key]
            for outer, name in reversed(list(zip(objects, names, strict=False))):
                if not outer[name]:
                    del outer[name]
        elif problem := settings.problem_with(key, new):
            raise UserError(f"hooks.{settings.section}.{key} {problem}. Nothing was changed.")
        elif repr(new) == repr(old):
            return False
        else:
            objects[-1][key] = new
        if file.path.exists() and not (os.access(file.path, os.W_OK) and file.path.stat().st_mode & 0o222):
            raise UserError(f"{file.path} is read-only. Nothing was changed.")
        file.save()
    return True
