"""Show what the hooks would have done in your past sessions, before you install any.

It only reads: no command is run, nothing is contacted, and no state changes.
"""

import argparse
import os
import sys

from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from cli.log.decisions import add_filters, start_of_period, whole_number
from cli.replay.page import render_page
from cli.replay.selection import chosen_hooks
from cli.replay.sources import find_transcripts
from cli.replay.terminal import print_report
from cli.replay.workers import replay_all
from cli.terminal import plain_console, print_json
from utils.errors import UserError
from utils.files import write_atomically
from utils.text import printable

EXAMPLE = "hookrack replay --since 30d\nhookrack replay --hooks security_guard,stop_guard --html replay.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="transcripts or folders (default: ~/.claude/projects)"
    )
    add_filters(parser)
    parser.add_argument("--html", metavar="FILE", help="also write a page with a timeline and filters")
    parser.add_argument(
        "--examples", metavar="N", type=whole_number, default=3, help="how many to show per rule (default: 3)"
    )


def page_path(given: str) -> str:
    """Checked before the long read, not after it."""
    path = os.path.abspath(os.path.expanduser(given))
    if path.lower().endswith(".jsonl") or (os.path.exists(path) and not os.path.isfile(path)):
        raise UserError(f"--html names the page to write, such as replay.html. {path} cannot be that page.")
    if not os.access(os.path.dirname(path), os.W_OK):
        raise UserError(f"{path} cannot be written: its folder is missing or read-only.")
    return path


def run(options: argparse.Namespace) -> int:
    hooks, since = chosen_hooks(options.hooks), start_of_period(options.since)
    page = None if options.html is None else page_path(options.html)
    paths = find_transcripts(options.paths, since)
    console = plain_console(stderr=True)
    columns = ("Replaying", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=sum(path.stat().st_size for path in paths))
        report = replay_all(hooks, since, paths, lambda size: bar.advance(task, size)).as_json()
    if not report["hooks"]:
        raise UserError(" ".join(report["warnings"]))
    if page:
        write_atomically(page, render_page(report))
    if options.json:
        print_json(report)
    else:
        print_report(report, options.examples, suggest_page=not page)
    sys.stdout.flush()
    for note in [*report["warnings"], *([f"Wrote {page}"] if page else [])]:
        print(printable(note), file=sys.stderr)
    return 0
