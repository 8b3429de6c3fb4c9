"""Show what the installed hooks did: each refusal, snapshot, rewrite, block and resume, and each opt-out."""

import argparse
import os

from cli.catalog import GROUPS, catalog, hook_name, unknown_name
from cli.log.decisions import (
    add_filters,
    gist_of,
    local_time,
    start_of_period,
    to_the_minute,
    whole_number,
)
from cli.log.offers import decision_id, offer_for_logged
from cli.log.stats import decision_stats, print_stats
from cli.log.wording import ACTION_NAMES
from cli.terminal import print_json, say
from utils.journal import read_journal
from utils.jsontypes import JsonObject
from utils.text import shorten
from utils.transcript.entries import text_at

EXAMPLE = "hookrack log\nhookrack log --hooks security_guard --since 2d --full\nhookrack log --stats"
TEXT_FIELDS = ("hook", "rule", "action", "event", "tool", "subject", "reason", "cwd", "session_id", "client")
FLAG_FIELDS = ("opt_out", "away", "unasked")
SHOWN_BY_DEFAULT = 30
ITEMS_SHOWN = 5
ACTION_STYLES = {"deny": "red", "ask": "yellow", "saved": "green", "opt-out": "magenta"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stats", action="store_true", help="sum by hook and day, and find overridden rules")
    add_filters(parser)
    parser.add_argument("--rule", metavar="RULE", default="", help="only this rule, such as git-clean")
    parser.add_argument("--session", metavar="ID", default="", help="only the session whose id starts so")
    parser.add_argument(
        "-n",
        "--limit",
        metavar="N",
        type=whole_number,
        help=f"the latest N, or 0 for all (default: {SHOWN_BY_DEFAULT}; all with --json or --stats)",
    )
    parser.add_argument("--full", action="store_true", help="whole commands, and what the agent was told")


def logged_decisions(since: float) -> list[JsonObject]:
    """Oldest first, each with every field. The file leaves the empty ones out."""
    # A hook runs once for each of its `if` rules that a call matches.
    distinct = {
        (text_at(line, "hook"), text_at(line, "event"), text_at(line, "tool_use_id") or position): line
        for position, line in enumerate(read_journal("decisions"))
    }
    decisions: list[JsonObject] = [
        {"id": decision_id(line), "time": time}
        | {key: text_at(line, key) for key in TEXT_FIELDS}
        | {key: key in line for key in FLAG_FIELDS}
        for line in distinct.values()
        if isinstance(line["at"], int | float) and line["at"] >= since and (time := local_time(line["at"]))
    ]
    return [decision | {"allow": offer_for_logged(decision)} for decision in decisions]


def hooks_meant(names: list[str]) -> set[str]:
    """The log also knows hooks that were retired, or exported under another name."""
    known = {*catalog(), *(decision["hook"] for decision in logged_decisions(0))}
    wanted = {hook_name(typed): typed for typed in names}
    for name, typed in wanted.items():
        if name not in {*map(hook_name, known), *GROUPS}:
            raise unknown_name(typed, [*known, *GROUPS])
    in_groups = {hook.name for hook in catalog().values() if hook.group in wanted}
    return in_groups | {name for name in known if hook_name(name) in wanted}


def told_in_brief(decision: JsonObject) -> list[str]:
    """What the agent was told, where that is the point: how to get work back, or the memories recalled."""
    if decision["action"] == "saved":  # uncut, since it ends in commands to paste
        return [f"> {line}" for line in decision["reason"].splitlines()]
    if decision["action"] not in ("context", "notice") or not decision["reason"]:
        return []
    items = [shorten(line, 200) for line in decision["reason"].splitlines() if line.startswith("- ")]
    if not items:
        return [f"> {shorten(decision['reason'], 400)}"] if decision["subject"] else []
    more = len(items) - ITEMS_SHOWN
    return items[:ITEMS_SHOWN] + [f"and {more} more"] * (more > 0)


def print_decision(decision: JsonObject, full: bool) -> None:
    action: str = ACTION_NAMES.get(decision["action"]) or decision["action"]
    if decision["opt_out"] and decision["action"] != "opt-out":
        action += " after an opt-out"
    if decision["unasked"]:
        action += ", since nobody could be asked"
    where = decision["cwd"] if full else os.path.basename(decision["cwd"])
    heading = (to_the_minute(decision["time"]), decision["hook"], f"{action} [{decision['rule']}]", where)
    say("  ".join(shorten(part, 200) for part in heading), ACTION_STYLES.get(decision["action"], "cyan"))
    if full:
        told = [f"> {line}" for line in decision["reason"].splitlines()]
        subject = f"{decision['tool'] or decision['event']}: {decision['subject']}"
        lines = [
            *subject.splitlines(),
            *told,
            f"{decision['client']} session {decision['session_id'] or 'unknown'}".lstrip(),
        ]
    else:
        lines = [gist_of(decision), *told_in_brief(decision)]
    for line in filter(None, lines):
        say(f"    {line}")
    if decision["allow"]:
        say(f"    to allow it: {decision['allow']}", "dim")


def run(options: argparse.Namespace) -> int:
    hooks = hooks_meant(options.hooks) if options.hooks else None
    matching = [
        decision
        for decision in logged_decisions(start_of_period(options.since))
        if (hooks is None or decision["hook"] in hooks)
        and decision["session_id"].startswith(options.session)
        and options.rule.lower() in ("", decision["rule"].lower())
    ]
    default = 0 if options.json or options.stats else SHOWN_BY_DEFAULT
    decisions = matching[-(default if options.limit is None else options.limit) :]
    if options.json:
        print_json(decision_stats(decisions) if options.stats else decisions)
    elif not decisions and (hooks or options.rule or options.since or options.session):
        say("No logged decision matches.")
    elif not decisions:
        say("No hook has stepped in yet. `hookrack replay` shows what they would have done in past sessions.")
    elif options.stats:
        print_stats(decision_stats(decisions))
    else:
        for decision in decisions:
            print_decision(decision, options.full)
        if len(decisions) < len(matching):
            say(f"\nThese are the latest {len(decisions):,} of {len(matching):,}. `-n 0` shows all.", "dim")
    return 0
