"""What in a settings file makes Claude Code drop hooks without a word, ours or anyone's."""

import os
from collections.abc import Iterator
from pathlib import Path

from cli.doctor.problem import Note, Problem
from cli.wiring.repeated_keys import repeated_keys
from cli.wiring.scopes import visible_scopes
from utils.errors import UserError
from utils.files import read_edited_json
from utils.jsontypes import JsonObject
from utils.session.settings_check import (
    ask_claude_code,
    invalid_common_settings,
    malformed_entries,
    variables_that_stop_hooks,
)
from utils.text import shorten

NOT_CHECKED = Note(
    "settings",
    "Claude Code was not found or did not answer, so only common settings were checked, and the rest were "
    "not checked. One invalid value makes it skip every hook in that file.",
    "Put `claude` on PATH, or run `claude doctor` yourself.",
)


def _check_values(path: Path, settings: JsonObject) -> Iterator[Problem]:
    malformed = list(malformed_entries(settings.get("hooks", {})))
    for problem in malformed:
        yield Problem(
            "settings",
            f"{path}: {problem}. One malformed entry can switch off every hook in the file.",
            'Delete it, or write it as {"hooks": [{"type": "command", "command": "..."}]}.',
        )
    if settings.keys() <= {"hooks"} and (malformed or not settings):
        return
    if (answer := ask_claude_code(str(path))) is None:
        yield NOT_CHECKED
    rejected, ignored = answer or (list(invalid_common_settings(settings)), [])
    for problem in rejected:
        if not (malformed and problem.startswith("hooks")):
            cause = shorten(problem, 300).rstrip(".")
            message = f"{path}: {cause}. Claude Code skips the whole file, so no hook in it runs."
            yield Problem("settings", message, "Correct it. `claude doctor` lists every invalid setting.")
    for problem in ignored:
        if not (malformed and problem.startswith("hooks")):
            yield Note("settings", f"{path}: {shorten(problem, 200)}", "Correct it. The other settings hold.")


def check(cwd: str) -> Iterator[Problem]:
    for name in variables_that_stop_hooks(os.environ):
        yield Problem("settings", f"{name} is set, so no hook runs in a session started here.", "Unset it.")
    switched_off_in = None
    for scope in visible_scopes(cwd):
        path = scope.settings_path
        try:
            settings = read_edited_json(path)
        except (UserError, OSError) as error:
            yield Problem("settings", str(error), "Mend the file. Until then no hook in it runs.")
            continue
        yield from (Problem("settings", repeat, "Join them into one.") for repeat in repeated_keys(path))
        yield from _check_values(path, settings)
        for name in variables_that_stop_hooks(settings.get("env")):
            yield Problem("settings", f"{path} sets env.{name}, so no hook runs.", "Delete that key.")
        if isinstance(settings.get("disableAllHooks"), bool):
            switched_off_in = path if settings["disableAllHooks"] else None
    if switched_off_in:
        yield Problem(
            "settings", f"{switched_off_in} sets disableAllHooks, so no hook runs.", "Delete that key."
        )
