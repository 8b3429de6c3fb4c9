"""End away mode, and show what happened while you were away."""

import argparse

from cli.status.tokens import TokenCounter
from cli.status.view import gather_status, render_status
from cli.terminal import plain_console, print_json, warn
from utils.away.mode import AWAY_VARIABLE, away_for_this_run, end_absence

EXAMPLE = "hookrack back"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="for a program to read")


def run(options: argparse.Namespace) -> int:
    status = gather_status(TokenCounter(), end_absence())
    if options.json:
        print_json(status)
    else:
        plain_console().print(render_status(status), soft_wrap=True)
    if away_for_this_run():
        warn(f"{AWAY_VARIABLE} is set here, so sessions started from this shell stay in away mode.")
    return 0
