#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["httpx>=0.27,<1", "rich>=13.7,<16", "tomlkit>=0.13,<1"]
# ///
"""Put a hard question to a council of Ollama models that reads the project itself.

A planner splits it, researchers work in parallel, a critic may send them back, and a synthesizer answers.
Each consultation is kept in .claude-hooks/consultants/. The server is $OLLAMA_HOST.
"""

import argparse
import json
import os
import sqlite3
import sys
from collections.abc import Callable
from functools import partial

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from advisor.claude_advisor import amount, count
from advisor.council import verbs
from advisor.council.config import ROLES
from advisor.council.tiers import TIERS
from advisor.errors import AdvisorError
from utils.command import add_verb, build_command, run_command
from utils.errors import UserError
from utils.jsontypes import JsonObject

Verb = Callable[[argparse.Namespace], JsonObject]

NAME = "claude-consultants"
SID = "20260314-091500-3fa9c1"
EFFORTS = ", ".join(TIERS)


def run_verb(verb: Verb, options: argparse.Namespace) -> int:
    try:
        try:
            answer = {"ok": True, **verb(options)}
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"transcript.db cannot be used: {error}. `follow-up` can do without it."
            ) from None
    except (UserError, OSError) as error:
        if not options.json:
            raise
        kind = error.kind if isinstance(error, AdvisorError) else "bad_input"
        answer = {"ok": False, "kind": kind, "error": str(error)}
    if options.json:
        print(json.dumps(answer))
    return 0 if answer["ok"] else 1


def add(
    commands: "argparse._SubParsersAction[argparse.ArgumentParser]", verb: Verb, example: str, purpose: str
) -> argparse.ArgumentParser:
    name = example.removeprefix("config ").split()[0]
    command = add_verb(commands, name, purpose, f"{NAME} {example}", partial(run_verb, verb))
    command.add_argument("--json", action="store_true", help='print one JSON object with "ok"')
    return command


def add_consultation_verbs(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    consult = add(
        commands,
        verbs.consult,
        'consult --message "Can jobs run twice?" --wait',
        "Start a consultation, and print its SID.",
    )
    follow_up = add(
        commands,
        verbs.follow_up,
        'follow-up --message "And on a restart?" --wait',
        "Ask more, with every role remembering its work.",
    )
    status = add(commands, verbs.status, f"status {SID}", "Show how far a consultation is, by role and lane.")
    result = add(commands, verbs.result, f"result {SID} --wait", "Print a consultation's answer.")
    listing = add(
        commands, verbs.list_all, "list --limit 5", "List this project's consultations, newest first."
    )
    show = add(commands, verbs.show, f"show {SID} --raw --filter kind=tool_call", "Print what each role did.")
    cancel = add(commands, verbs.cancel, f"cancel {SID}", "Stop a consultation. It can be resumed.")
    resume = add(
        commands,
        verbs.resume,
        f"resume {SID} --wait",
        "Go on with a consultation, repeating no finished call.",
    )
    cleanup = add(commands, verbs.cleanup, "cleanup --days 30", "Remove this project's old consultations.")
    cleanup.add_argument("--days", type=amount, default=7, metavar="N", help="that ended this long ago (7)")
    cleanup.add_argument("--dry-run", action="store_true", help="only say which")

    for command in (follow_up, status, result, show, cancel, resume):
        command.add_argument(
            "sid", nargs="?", metavar="SID", help="a consultation (the latest, of any status)"
        )
    for command, default in ((consult, "the configured one"), (follow_up, "the parent's")):
        command.add_argument("--message", metavar="TEXT", help="or on stdin")
        command.add_argument("--effort", metavar="TIER", help=f"{EFFORTS} ({default})")
    for command in (consult, follow_up, result, resume):
        command.add_argument("--wait", action="store_true", help="show progress, then the answer")
    for command in (consult, follow_up, status, result, listing, show, cancel, resume, cleanup):
        command.add_argument("--cwd", default=".", metavar="DIR", help="the project's folder (this one)")
    follow_up.add_argument(
        "--research",
        action="store_true",
        help="after a degraded run, use every role, not just the synthesizer",
    )
    listing.add_argument("--limit", type=count, default=20, metavar="N", help="at most this many (20)")
    show.add_argument("--raw", action="store_true", help="the database's rows, as JSON lines")
    show.add_argument(
        "--filter",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"by {', '.join(verbs.FILTER_KEYS)}",
    )
    show.add_argument("--limit", type=count, metavar="N", help="only the first N rows")


def add_config_verbs(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    config = add_verb(commands, "config", "Show or change the effort and the models.", f"{NAME} config show")
    actions = config.add_subparsers(title="commands", metavar="COMMAND")
    add(actions, verbs.config_show, "config show", "Show the effort and each role's models.")
    add(actions, verbs.config_check, "config check", "Check the file, the server and every model.")
    effort = add(actions, verbs.config_set_effort, "config set-effort high", "Choose the default effort.")
    effort.add_argument("tier", metavar="TIER", help=EFFORTS)
    role = add(
        actions,
        verbs.config_set_role,
        "config set-role critic --add-model gemma3:12b",
        "Choose a role's models.",
    )
    role.add_argument("role", metavar="ROLE", help=", ".join(ROLES))
    role.add_argument("--model", metavar="M", help="`auto` is the advisor's; a cloud model gets your files")
    role.add_argument("--add-model", action="append", default=[], metavar="M", help="add an extra model")
    role.add_argument(
        "--remove-model", action="append", default=[], metavar="M", help="remove an extra model"
    )
    role.add_argument("--clear-extras", action="store_true", help="remove them all, before adding any")


def build_parser() -> argparse.ArgumentParser:
    parser = build_command(NAME, __doc__, f'{NAME} consult --message "Can jobs run twice?" --wait')
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    add_consultation_verbs(commands)
    add_config_verbs(commands)
    evaluate = add(
        commands,
        verbs.evaluate,
        "eval qwen3:8b gemma3:12b",
        "Grade models in each role, on a small sample project.",
    )
    evaluate.add_argument("models", nargs="+", metavar="MODEL")
    evaluate.add_argument("--role", action="append", default=[], help="only this role; may be repeated")
    evaluate.add_argument("--questions", type=count, metavar="N", help="only the first N, for a quick look")
    return parser


def main() -> int:
    return run_command(build_parser())


if __name__ == "__main__":
    sys.exit(main())
