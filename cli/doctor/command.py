"""Check that the installed hooks can run, and say how to mend what is wrong.

It starts every entry on an event that does nothing, asks Claude Code about your settings, and shows when
each hook last ran. The exit status is 1 if there is a problem. An offer to upgrade is no problem.
"""

import argparse
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from cli.clients.places import places_in_use
from cli.doctor.checking import run_checks
from cli.doctor.problem import Note, Problem, print_problems
from cli.terminal import counted, print_json, print_table, say
from cli.wiring.scopes import visible_scopes
from cli.wiring.survey import survey
from utils.journal import journal_paths
from utils.last_run import last_run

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
    found = run_checks(cwd)
    notes = [note for note in found if isinstance(note, Note)]
    problems = [problem for problem in found if not isinstance(problem, Note)]
    wired = {name for wiring in survey(visible_scopes(cwd)) for name in wiring.names}
    on = sorted(wired.union(*(place.installed() for place in places_in_use(cwd))))
    runs = {name: datetime.fromtimestamp(at).astimezone() if (at := last_run(name)) else None for name in on}
    if options.json:
        print_json(
            {
                "ok": not problems,
                "hooks": on,
                "problems": [asdict(problem) for problem in problems],
                "notes": [asdict(note) for note in notes],
                "last_ran": {name: at and at.isoformat(timespec="seconds") for name, at in runs.items()},
            }
        )
    else:
        _print_report(runs, [*notes, *problems], len(problems))
    return 1 if problems else 0


def _print_report(runs: dict[str, datetime | None], found: list[Problem], problems: int) -> None:
    if problems:
        say(f"{counted(problems, 'problem')} found.", "bold")
    elif runs:
        say(f"No problems found. On: {', '.join(runs)}.", "green")
    else:
        say("No problems found, but no hook is on. `hookrack install` adds the recommended ones.")
    if runs:
        say()
        rows = ((name, f"{at:%Y-%m-%d %H:%M}" if at else "no run recorded") for name, at in runs.items())
        print_table(("Hook", "Last ran"), rows)
    print_problems(found)
