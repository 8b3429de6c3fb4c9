"""Running the checks in cli/doctor/checks: all of them for `doctor`, and a few for `install` and `list`."""

import importlib
import pkgutil
from collections.abc import Iterable

from cli.doctor import checks
from cli.doctor.problem import Note, Problem
from utils.errors import UserError

ALL_CHECKS = tuple(module.name for module in pkgutil.iter_modules(checks.__path__))


def find_problems(cwd: str, names: Iterable[str] = ALL_CHECKS) -> list[Problem]:
    return [problem for problem in run_checks(cwd, names) if not isinstance(problem, Note)]


def run_checks(cwd: str, names: Iterable[str] = ALL_CHECKS) -> list[Problem]:
    """Problems and notes. A check that fails is a problem, and the others still run."""
    problems: list[Problem] = []
    for name in names:
        try:
            problems.extend(importlib.import_module(f"cli.doctor.checks.{name}").check(cwd))
        except (UserError, OSError) as error:
            problems.append(Problem(name, str(error), "Put that right, then run `hookrack doctor` again."))
        except Exception as error:
            problems.append(
                Problem(name, f"The check failed: {error!r}", "Report this as a bug in hookrack.")
            )
    return list(dict.fromkeys(problems))
