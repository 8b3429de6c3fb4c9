"""Shared argparse set-up and error handling: help with an example, UTF-8, no needless traceback."""

import argparse
import io
import os
import re
import sys
import textwrap
from collections.abc import Callable

from utils.errors import UserError
from utils.text import printable


def _example_section(example: str) -> str:
    return "example:\n" + textwrap.indent(example, "  ")


def build_command(name: str, description: str, example: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=name,
        description=description,
        epilog=_example_section(example),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def add_verb(
    verbs: "argparse._SubParsersAction[argparse.ArgumentParser]",
    name: str,
    description: str,
    example: str,
    run: Callable[[argparse.Namespace], int] | None = None,
) -> argparse.ArgumentParser:
    """A subcommand. One with no `run` only groups further verbs, and shows its help."""
    parser = verbs.add_parser(
        name,
        help=description.partition("\n")[0].replace("%", "%%"),
        description=description,
        epilog=_example_section(example),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=run, show_help=parser.print_help)
    return parser


def confirmed(question: str) -> bool:
    try:
        return input(f"{printable(question)} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False


def run_command(parser: argparse.ArgumentParser) -> int:
    """Parse the command line, call its `run`, and return the exit status."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    options = parser.parse_args()
    if getattr(options, "run", None) is None:
        getattr(options, "show_help", parser.print_help)()
        return 0
    try:
        status: int = options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # `| head`: keep Python from complaining again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError) as error:
        message = re.sub(r"^\[Errno \d+\] ", "", str(error))
        print(f"{parser.prog}: {printable(message)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
