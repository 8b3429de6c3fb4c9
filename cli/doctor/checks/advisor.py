"""Whether Ollama answers and has each configured model, when anything installed depends on it."""

import os
from collections.abc import Iterator

from cli.doctor.problem import Problem
from cli.wiring.scopes import visible_scopes
from cli.wiring.settings_file import SettingsFile
from cli.wiring.skills import installed_skills
from utils.advisor_call import AdvisorUnavailable, call_advisor
from utils.errors import UserError
from utils.paths import config_dir


def in_use(cwd: str) -> bool:
    if os.path.exists(os.path.join(config_dir(), "get-advice-config.json")):
        return True
    for scope in visible_scopes(cwd):
        try:
            hooks = SettingsFile(scope.settings_path).installed
        except (UserError, OSError):  # another check reports a broken settings file
            continue
        if "advise_when_stuck" in hooks or "get-advice" in installed_skills(scope):
            return True
    return False


def check(cwd: str) -> Iterator[Problem]:
    if not in_use(cwd):
        return
    try:
        problems = call_advisor("check", timeout=10)["problems"]
    except AdvisorUnavailable as error:
        problems = [str(error)]
    for problem in problems:
        # The advisor's messages end with their remedy.
        cause, _, remedy = problem.rpartition(". ")
        yield Problem("advisor", f"{cause}.", remedy) if cause else Problem("advisor", problem, "Correct it.")
