"""Check that the installed hooks can run, and say how to mend what is wrong.

It starts every entry on an event that does nothing. The exit status is 1 if there is a problem.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

from cli.doctor.checking import find_problems
from cli.doctor.problem import print_problems
from cli.terminal import print_json, say
from cli.wiring.scopes import visible_scopes
from cli.wiring.survey import survey
from utils.journal import journal_paths

EXAMPLE = """\
hookrack doctor
hookrack doctor --clear-errors"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="for a program to read")
    parser.add_argument("--clear-errors", action="store_true", help="first empty the log of hooks' errors")


def run(options: argparse.Namespace) -> int:
    if options.clear_errors:
        for path in journal_paths("errors"):
            Path(path).unlink(missing_ok=True)
    cwd = str(Path.cwd())
    problems = find_problems(cwd)
    on = sorted({name for wiring in survey(visible_scopes(cwd)) for name in wiring.names})
    if options.json:
        print_json({"ok": not problems, "hooks": on, "problems": [asdict(problem) for problem in problems]})
    elif problems:
        say(f"{len(problems)} problem{'s' * (len(problems) > 1)} found.", "bold")
        print_problems(problems)
    elif on:
        say(f"No problems found. On: {', '.join(on)}.", "green")
    else:
        say("No problems found, but no hook is on. `hookrack install` adds the recommended ones.")
    return 1 if problems else 0
