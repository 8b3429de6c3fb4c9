"""Rules that their own examples contradict, and broken rule files where there is no hookrack.json."""

import os
from collections.abc import Iterator

from cli.doctor.problem import Problem
from cli.rules.examples import run_examples
from utils.config import config_paths
from utils.danger.settings import GUARD_SETTINGS


def check(cwd: str) -> Iterator[Problem]:
    settings, problems = GUARD_SETTINGS.inspect(cwd)
    if not any(map(os.path.exists, config_paths(cwd))):  # or else the config check reports them
        yield from (Problem("rules", problem, "Correct the file, or delete it.") for problem in problems)
    for rule in settings.get("rules", ()):
        if rule.id not in settings["disabled_rules"] and not all(one["ok"] for one in run_examples(rule)):
            message = f'{rule.place}: rule "{rule.id}" does not do what its examples say.'
            yield Problem("rules", message, "See which with `hookrack rules test`, and correct the rule.")
