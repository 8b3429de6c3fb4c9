"""Say that you are away, so that no hook stops an agent to ask you something.

Each question becomes a refusal that tells the agent to skip that step, carry on and mention it at the end.
Nothing is approved for you. This holds for every session, running or new, until `hookrack back`.
"""

import argparse
import os

from cli.doctor.checks.away import check as phone_problems
from cli.terminal import say
from cli.wiring.scopes import visible_scopes
from cli.wiring.survey import survey
from utils.away.durations import format_moment, parse_duration
from utils.away.mode import begin_absence

EXAMPLE = 'hookrack away\nhookrack away --for 8h\nHOOKRACK_AWAY=1 claude -p "..."   # for one run only'
LONGEST_ABSENCE_DAYS = 365
WITHOUT = {
    "remote_approval": "Claude Code's own permission dialogs will still wait for you. To change that",
    "iamok_stop_guard": "An API error will still end a run. To change that",
}


def length_of_absence(text: str) -> float:
    seconds = parse_duration(text)
    if not seconds or seconds > LONGEST_ABSENCE_DAYS * 86400:
        raise argparse.ArgumentTypeError(
            f"takes a time like 8h, 90m, 1h30m or 2d, up to {LONGEST_ABSENCE_DAYS}d, not {text!r}"
        )
    return seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--for",
        dest="seconds",
        metavar="TIME",
        type=length_of_absence,
        help="end by itself after this long, such as 8h or 90m (default: at `hookrack back`)",
    )


def run(options: argparse.Namespace) -> int:
    absence = begin_absence(options.seconds)
    end = f"{format_moment(absence.until)}, or " if absence.until else ""
    say(f"Away mode is on until {end}`hookrack back`. Hooks now refuse what they would have asked you about.")
    installed = {name for wiring in survey(visible_scopes()) for name in wiring.names}
    for name, lack in WITHOUT.items():
        if name not in installed:
            say(f"  {lack}: hookrack install {name}")
    for problem in phone_problems(os.getcwd()):
        say(f"  {problem.message}", "yellow")
    return 0
