"""Serve your memories to any MCP client over stdio, with the tools search, add, list and forget."""

import argparse
import shlex
import shutil
import subprocess

from cli.terminal import say
from cli.wiring.entries import LAUNCH, START, has_shell
from utils.companion import companion_command, companion_environment
from utils.errors import UserError
from utils.programs import lasting_python

EXAMPLE = (
    "hookrack mcp install    # register it with Claude Code\nhookrack mcp            # what a client runs"
)
SERVER_SCRIPT = "cli/mcp/server.py"
SERVER_NAME = "hookrack"
SETUP_SECONDS = 300


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("install", "uninstall"),
        help="register the server with Claude Code for all your projects, or remove it",
    )


def run_quietly(command: list[str]) -> str | None:
    """What it said, if it failed."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=companion_environment(),
            timeout=SETUP_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"It did not finish in {SETUP_SECONDS} s."
    return (done.stderr + done.stdout).strip()[-500:] or "It gave no reason." if done.returncode else None


def register(claude: str | None) -> None:
    starter = ["sh", LAUNCH.as_posix()] if has_shell() else [lasting_python(), "-I", "-S", START.as_posix()]
    start = [*starter, SERVER_SCRIPT]
    adding = ["mcp", "add", "--scope", "user", SERVER_NAME, "--", *start]
    if not claude:
        raise UserError(f"claude is not on PATH. Where it is, run: {shlex.join(['claude', *adding])}")
    say("Starting the server once, so that its packages are there when Claude Code needs them...")
    if problem := run_quietly([*start, "--help"]):
        raise UserError(f"The server does not start, so it was not registered. {problem}")
    run_quietly([claude, "mcp", "remove", "--scope", "user", SERVER_NAME])  # it may name an old folder
    if problem := run_quietly([claude, *adding]):
        raise UserError(f"Claude Code did not register the server: {problem}")
    say(f"Registered the MCP server {SERVER_NAME} for all your projects. New sessions will have it.")


def unregister(claude: str | None) -> None:
    removing = ["mcp", "remove", "--scope", "user", SERVER_NAME]
    if not claude:
        raise UserError(f"claude is not on PATH. Where it is, run: {shlex.join(['claude', *removing])}")
    if problem := run_quietly([claude, *removing]):
        raise UserError(f"Claude Code did not remove the server: {problem}")
    say(f"Removed the MCP server {SERVER_NAME}. Your memories stay.")


def run(options: argparse.Namespace) -> int:
    if options.action is None:
        # It needs `mcp` too, but beside cli/main.py that is the name of this package.
        server = companion_command(SERVER_SCRIPT, needs="mcp_types")
        return subprocess.call(server, env=companion_environment())
    (register if options.action == "install" else unregister)(shutil.which("claude"))
    return 0
