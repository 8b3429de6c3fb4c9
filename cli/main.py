#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["rich>=13.7,<16"]
# ///
"""Install, inspect and try Claude Code hooks, one by one."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

# Everything else is imported where it is needed, because `status --line` runs every few seconds.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse

NOT_VERBS = ("catalog", "clients", "main", "stores", "terminal", "wiring")


def verb_modules() -> dict[str, str]:
    """Each verb's module: one beside this file, or `command` in a package beside it."""
    import pkgutil

    return {
        found.name: f"cli.{found.name}.command" if found.ispkg else f"cli.{found.name}"
        for found in pkgutil.iter_modules([os.path.dirname(__file__)])
        if found.name not in NOT_VERBS
    }


def build_parser(only: str | None = None) -> "argparse.ArgumentParser":
    """A verb's module has a docstring, `EXAMPLE`, `add_arguments` and `run`."""
    import importlib

    from utils.command import add_verb, build_command
    from utils.hookrack_version import VERSION

    parser = build_command("hookrack", __doc__, "hookrack install")
    parser.add_argument("--version", action="version", version=f"hookrack {VERSION}")
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND")
    modules = verb_modules()
    for name in [only] if only in modules else modules:
        module = importlib.import_module(modules[name])
        module.add_arguments(add_verb(verbs, name, module.__doc__ or "", module.EXAMPLE, module.run))
    return parser


def main() -> int:
    if sys.argv[1:] == ["status", "--line"]:
        from cli.status.line import print_status_line

        return print_status_line()
    from utils.command import run_command

    return run_command(build_parser(only=sys.argv[1] if sys.argv[1:] else None))


if __name__ == "__main__":
    sys.exit(main())
