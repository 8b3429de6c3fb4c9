"""Show the security guard's verdict on a command, and why.

The command is only read, never run, and nothing is saved.
It is judged as if typed in this folder, with your settings.
"""

import argparse
import os
import sys

from cli.log.offers import offer_for_call
from cli.terminal import print_json, print_table, say
from utils.danger.answer import gravest_first, guard_reply
from utils.danger.rules import GUARD_RULES
from utils.danger.settings import GUARD_SETTINGS
from utils.danger.verdict import judge_tool_call
from utils.errors import UserError
from utils.protocol import Event
from utils.text import printable

EXAMPLE = "hookrack explain 'cd .. && rm -rf *'\nhookrack explain --rules"
FINDING_FIELDS = ("rule", "kind", "loss", "safer", "command", "uncertain", "passes_once_saved")
VERDICTS = {
    "deny": ("Refused.", "bold red"),
    "ask": ("The user is asked.", "bold yellow"),
    "saved": ("Saved first, then passes.", "bold cyan"),
    "pass": ("Passes.", "bold green"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("command", nargs="?", metavar="COMMAND", help="in single quotes, or - for stdin")
    parser.add_argument("--rules", action="store_true", help="list every rule instead")
    parser.add_argument("--json", action="store_true", help="print JSON")


def list_rules(as_json: bool) -> None:
    rules = [
        {"rule": rule, "kind": kind, "loss": loss.replace(" ({})", "").format("…"), "safer": safer}
        for rule, (kind, loss, safer) in GUARD_RULES.items()
    ]
    for own in GUARD_SETTINGS.load().get("rules", ()):
        rules.append(
            {"rule": own.id, "kind": "custom", "loss": own.reason, "safer": own.entry.get("safer", "")}
        )
    if as_json:
        print_json(rules)
    else:
        print_table(("Rule", "Kind", "Why"), ((rule["rule"], rule["kind"], rule["loss"]) for rule in rules))


def run(options: argparse.Namespace) -> int:
    if options.rules:
        list_rules(options.json)
        return 0
    if options.command is None:
        raise UserError("give a command to explain, as in: hookrack explain 'git reset --hard'")
    command = sys.stdin.read() if options.command == "-" else options.command
    event = Event({"cwd": os.getcwd(), "tool_name": "Bash", "tool_input": {"command": command}})
    settings, problems = GUARD_SETTINGS.inspect(event.cwd)
    for problem in problems:
        print(f"Ignored: {printable(problem)}", file=sys.stderr)
    context = judge_tool_call(event, settings)
    reply, findings = guard_reply(event, context, dry_run=True), gravest_first(context.findings)
    verdict = reply.action if reply and reply.action in VERDICTS else "pass"
    allow = offer_for_call(event, context) if verdict in ("deny", "ask") else ""
    if options.json:
        listed = [{field: getattr(finding, field) for field in FINDING_FIELDS} for finding in findings]
        print_json(
            {"verdict": verdict, "reason": reply.text if reply else "", "findings": listed, "allow": allow}
        )
        return 0
    say(*VERDICTS[verdict])
    if context.excused:
        say("`hookrack allow` has excused it.")
    elif reply is None:
        asked = any(answer is not None for answer in context.git_answers.values())
        say("A rule covers it, but git found nothing to lose." if asked else "No rule applies to it.")
    if reply is None:
        return 0
    say(reply.text or f"It breaks {reply.rule}, but it has the opt-out tag and tag_passes is on.")
    say()
    print_table(("Rule", "What would run"), ((finding.rule, finding.command) for finding in findings))
    if allow:
        say(f"\nTo allow just this: {allow}")
    return 0
