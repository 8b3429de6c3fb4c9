#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["rich>=13.7,<16"]
# ///
"""Install, inspect and try Claude Code hooks, one by one."""

import argparse
import importlib
import os
import pkgutil
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from utils.command import add_verb, build_command, run_command


def build_parser(only: str | None = None) -> argparse.ArgumentParser:
    """Every module beside this one is a verb, with a docstring, `EXAMPLE`, `add_arguments` and `run`."""
    parser = build_command("hookrack", __doc__, "hookrack install")
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND")
    modules = pkgutil.iter_modules([os.path.dirname(__file__)])
    names = [module.name for module in modules if not module.ispkg and module.name != "main"]
    for name in [only] if only in names else names:
        module = importlib.import_module(f"cli.{name}")
        module.add_arguments(add_verb(verbs, str(name), module.__doc__ or "", module.EXAMPLE, module.run))
    return parser


def main() -> int:
    return run_command(build_parser(only=sys.argv[1] if sys.argv[1:] else None))


if __name__ == "__main__":
    sys.exit(main())
