"""Judging a settings.json before it is pulled. One that stops every hook also stops the pull of its fix."""

import os
import tempfile

from utils.errors import UserError
from utils.files import read_edited_json
from utils.session.settings_check import (
    ask_claude_code,
    invalid_common_settings,
    malformed_entries,
    variables_that_stop_hooks,
)

_NO_HOOKS = "it has no entries under hooks"


def _settings_problems(text: str) -> list[str]:
    if not text.strip():
        return ["it is missing or empty"]
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "settings.json")
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(text)
        try:
            settings = read_edited_json(path, unique_keys=("hooks",))
        except UserError as error:
            return [str(error).replace(path, "it")]
        if settings.get("disableAllHooks") is True:
            return ["it sets disableAllHooks"]
        if names := variables_that_stop_hooks(settings.get("env")):
            return [f"it sets env.{names[0]}"]
        answer = ask_claude_code(path, timeout=10)
    rejected = answer[0] if answer else invalid_common_settings(settings)
    problems = [*malformed_entries(settings.get("hooks", {})), *rejected]
    return problems or ([] if any(settings.get("hooks", {}).values()) else [_NO_HOOKS])


def new_settings_problem(current: str, incoming: str) -> str | None:
    """What is wrong with the incoming text. A problem that the current one has too is no reason to wait."""
    if incoming == current or not (problems := _settings_problems(incoming)):
        return None
    known = _settings_problems(current)
    if known:  # its hooks are not running, so there are none to lose
        known.append(_NO_HOOKS)
    return next((problem for problem in problems if problem not in known), None)
