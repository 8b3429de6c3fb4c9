"""The decision log summed up, for `hookrack log --stats`."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Callable

from cli.log.decisions import line_that_disables
from cli.log.wording import ACTION_PLURALS, silence_effect
from cli.terminal import counted, print_table, say
from utils.config import user_config_path
from utils.jsontypes import JsonObject

# An opt-out usually answers one earlier intervention, so their ratio is the share that was overridden.
OFTEN_OPT_OUTS = 3
OFTEN_SHARE = 1 / 3


def _sums(decisions: list[JsonObject], key: Callable[[JsonObject], JsonObject]) -> list[JsonObject]:
    """A row for each key. A question that an opt-out led to counts as the opt-out."""
    groups: defaultdict[tuple[tuple[str, str], ...], Counter[str]] = defaultdict(Counter)
    for decision in decisions:
        groups[tuple(key(decision).items())]["opt-out" if decision["opt_out"] else decision["action"]] += 1
    return [
        {
            **dict(names),
            "interventions": actions.total() - actions["opt-out"],
            "opt_outs": actions["opt-out"],
            "actions": dict(actions),
        }
        for names, actions in sorted(groups.items())
    ]


def decision_stats(decisions: list[JsonObject]) -> JsonObject:
    rules = _sums(decisions, lambda decision: {"hook": decision["hook"], "rule": decision["rule"]})
    return {
        "version": 1,
        "decisions": len(decisions),
        "hooks": _sums(decisions, lambda decision: {"hook": decision["hook"]}),
        "days": _sums(decisions, lambda decision: {"day": decision["time"][:10], "hook": decision["hook"]}),
        "rules": rules,
        "often_overridden": [
            row | {"silence": line_that_disables(row["hook"], row["rule"])}
            for row in sorted(rules, key=lambda row: -row["opt_outs"])
            if row["opt_outs"] >= max(OFTEN_OPT_OUTS, OFTEN_SHARE * row["interventions"])
        ],
    }


def _print_sums(title: str, rows: list[JsonObject], *keys: str) -> None:
    actions = [action for action in ACTION_PLURALS if any(action in row["actions"] for row in rows)]
    columns = [*map(str.capitalize, keys), *(ACTION_PLURALS[action].capitalize() for action in actions)]
    cells = ([*(row[key] for key in keys), *(row["actions"].get(a, "") for a in actions)] for row in rows)
    print_table(columns, cells, title)
    say()


def print_stats(stats: JsonObject) -> None:
    _print_sums("By day", stats["days"], "day", "hook")
    _print_sums("By hook", stats["hooks"], "hook")
    rules = (
        (row["hook"], row["rule"], row["interventions"], row["opt_outs"] or "") for row in stats["rules"]
    )
    print_table(("Hook", "Rule", "Interventions", "Opt-outs"), rules, "By rule")
    if not stats["often_overridden"]:
        say("\nNo rule is overridden often.")
        return
    say("\nOften overridden: these may be crying wolf", "bold yellow")
    for row in stats["often_overridden"]:
        hook, opt_outs = row["hook"], counted(row["opt_outs"], "opt-out")
        say(f"{hook} [{row['rule']}]: {opt_outs} to {counted(row['interventions'], 'intervention')}")
        say(f"    look: {shlex.join(['hookrack', 'log', '--full', '--hooks', hook, '--rule', row['rule']])}")
        say(f"    silence: {row['silence'] or f'hookrack uninstall {hook}'}")
        say(f"    {silence_effect(row['silence']) or 'That removes the whole hook.'}")
    if any(row["silence"] for row in stats["often_overridden"]):
        say(f"To silence a rule, merge its line of JSON into {user_config_path()}")
