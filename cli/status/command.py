"""Show what each session is doing, and what happened while you were away."""

import argparse
import json
import time

from rich.live import Live

from cli.catalog import ROOT
from cli.status.line import status_line
from cli.status.tokens import TokenCounter
from cli.status.view import gather_status, render_status
from cli.terminal import plain_console, print_json
from cli.wiring.entries import launch_line
from cli.wiring.scopes import scope_named

EXAMPLE = "hookrack status\nhookrack status --watch\nhookrack status --line-setting"
REFRESH_SECONDS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--watch", action="store_true", help="keep it up to date, until Ctrl-C")
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--json", action="store_true", help="for a program; with --watch, an object on each line"
    )
    form.add_argument("--line", action="store_true", help="in one line")
    form.add_argument(
        "--line-setting",
        action="store_true",
        help="print what to add to settings.json to have that line in Claude Code's status line",
    )


def line_setting() -> dict[str, object]:
    command = launch_line(ROOT / "cli" / "status" / "line.py", scope_named("user").shell_word)
    return {"statusLine": {"type": "command", "command": command, "refreshInterval": 10}}


def watch_on_screen(tokens: TokenCounter) -> None:
    with Live(console=plain_console(), auto_refresh=False) as screen:
        while True:
            screen.update(render_status(gather_status(tokens)), refresh=True)
            time.sleep(REFRESH_SECONDS)


def show_once(options: argparse.Namespace, tokens: TokenCounter) -> None:
    if options.line:
        print(status_line(), flush=True)
    elif options.json:
        print(json.dumps(gather_status(tokens), indent=None if options.watch else 2), flush=True)
    else:
        plain_console().print(render_status(gather_status(tokens)), soft_wrap=True)


def run(options: argparse.Namespace) -> int:
    tokens = TokenCounter()
    if options.line_setting:
        print_json(line_setting())
        return 0
    if options.watch and plain_console().is_terminal and not (options.json or options.line):
        watch_on_screen(tokens)
    show_once(options, tokens)
    while options.watch:
        time.sleep(REFRESH_SECONDS)
        show_once(options, tokens)
    return 0
