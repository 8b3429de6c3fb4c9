"""End away mode, and show what happened while you were away."""

import argparse

from cli.terminal import say
from utils.away.mode import end_absence

EXAMPLE = "hookrack back"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(options: argparse.Namespace) -> int:
    end_absence()
    say("Away mode is off.")
    return 0
