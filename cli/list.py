"""Show every hook, what it does and whether it is on."""

import argparse
import sys
from contextlib import redirect_stdout

from cli.catalog import Hook, catalog, known_hooks
from cli.clients.places import places_in_use
from cli.doctor.checking import find_problems
from cli.doctor.checks.entries import entries_gone, scripts_gone
from cli.doctor.problem import print_problems
from cli.terminal import print_json, print_table, say
from cli.wiring.scopes import visible_scopes
from cli.wiring.settings_file import SettingsFile
from cli.wiring.survey import survey

EXAMPLE = "hookrack list"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="for a program to read")


def run(options: argparse.Namespace) -> int:
    scopes = visible_scopes()
    for scope in scopes:
        SettingsFile(scope.settings_path)  # broken JSON is an error, not a list with everything off
    wirings = survey(scopes)
    places = {
        hook: list(dict.fromkeys(wiring.where for wiring in wirings if hook.name in wiring.names))
        for hook in catalog().values()
    }
    for place in places_in_use():
        for hook in known_hooks(place.installed()):
            places[hook].append(place.where)
    if options.json:
        print_json([_as_json(hook, where) for hook, where in places.items()])
    else:
        _print_groups(places)
    # What makes "on" less than true. Nothing is started to find it.
    gone = (problem for scope in scopes for problem in (*entries_gone(scope), *scripts_gone(scope)))
    with redirect_stdout(sys.stderr):
        print_problems([*gone, *find_problems("", ("config", "settings"))])
    return 0


def _as_json(hook: Hook, where: list[str]) -> dict[str, object]:
    return {
        "name": hook.name,
        "group": hook.group,
        "summary": hook.summary,
        "events": [trigger.event for trigger in hook.triggers],
        "recommended": hook.recommended,
        "clients": list(hook.clients),
        "on": bool(where),
        "where": where,
    }


def _print_groups(places: dict[Hook, list[str]]) -> None:
    rows = []
    for group in dict.fromkeys(hook.group for hook in places):
        rows.append((f"{group}:", "", ""))
        for hook in (hook for hook in places if hook.group == group):
            state = f"on ({'; '.join(places[hook])})" if places[hook] else "off"
            rows.append((f"  {hook.name}{' *' * hook.recommended}", state, hook.summary))
    print_table(("Hook", "State", "What it does"), rows)
    say("\n* is recommended. `hookrack install HOOK|GROUP` turns on, `hookrack uninstall` off.")
