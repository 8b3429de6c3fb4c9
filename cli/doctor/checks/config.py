"""What hooks ignore in hookrack.json: broken JSON, unknown sections and keys, values of the wrong kind."""

import difflib
import os
from collections.abc import Iterator

from cli.catalog import catalog, hook_name
from cli.config.declarations import declared_settings
from cli.doctor.problem import Problem
from cli.wiring.repeated_keys import repeated_keys
from utils.config import config_paths, config_sections, user_config_path
from utils.errors import UserError
from utils.files import read_edited_json


def _stray_keys(path: str, known: set[str]) -> Iterator[Problem]:
    for key in read_edited_json(path):
        if key not in ("hooks", "$schema") and (key, path) != ("projects", user_config_path()):
            yield Problem(
                "config", f'{path}: "{key}" is ignored.', 'Settings go in {"hooks": {"NAME": {...}}}.'
            )
    for section, values in config_sections(path).items():
        if section in known or (section in catalog() and not values):
            continue
        close = [] if section in catalog() else difflib.get_close_matches(hook_name(section), known, n=1)
        fix = (
            f"Rename it to {close[0]}."
            if close
            else f"Delete it. The sections are: {', '.join(sorted(known))}."
        )
        yield Problem("config", f"{path}: nothing reads hooks.{section}.", fix)


def check(cwd: str) -> Iterator[Problem]:
    paths = list(filter(os.path.exists, config_paths(cwd)))
    if not paths:
        return
    declared = declared_settings()
    unreadable = []
    for path in paths:
        try:
            yield from _stray_keys(path, set(declared))
        except (UserError, OSError) as error:
            unreadable.append(str(error))
            yield Problem("config", str(error), "Mend the file. Until then every setting in it is ignored.")
        else:
            yield from (Problem("config", repeat, "Join them into one.") for repeat in repeated_keys(path))
    for problem in (problem for settings in declared.values() for problem in settings.inspect(cwd)[1]):
        if problem not in unreadable:
            yield Problem("config", problem, "Correct the key or delete it. Until then it is ignored.")
