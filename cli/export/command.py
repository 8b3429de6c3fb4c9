"""Write a hook as one file that needs nothing beside it.

The file holds the hook and the parts of utils/ that it uses. Run it with `uv run --script`.
"""

import argparse
import sys
from pathlib import Path

from cli.catalog import RACK, catalog, hook_in, hook_name, unknown_name
from cli.export.flatten import flatten
from cli.terminal import say
from utils.errors import UserError
from utils.files import write_atomically

EXAMPLE = "hookrack export no_tail_head_pipes -o no_tail_head_pipes.py"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hook", metavar="HOOK")
    parser.add_argument("-o", "--output", metavar="FILE", help="or a folder; by default, stdout")


def run(options: argparse.Namespace) -> int:
    hook = catalog().get(hook_name(options.hook))
    if hook is None:
        raise unknown_name(options.hook, catalog())
    source = flatten(hook.path, RACK)
    if options.output in (None, "-"):
        sys.stdout.write(source)
        return 0
    target = Path(options.output)
    if target.is_dir() or options.output.endswith("/"):
        target /= hook.path.name
    if target.resolve().parent == hook.path.parent:
        raise UserError(f"{target} is among the rack's own hooks. Choose another folder.")
    if target.exists() and not (hook_in(target) or (target.is_file() and not target.stat().st_size)):
        raise UserError(f"{target} exists, and is not an exported hook. Choose another name, or delete it.")
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, source, 0o755)
    say(f"Wrote {target}")
    return 0
