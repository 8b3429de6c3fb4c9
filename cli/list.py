"""Show every hook, what it does and whether it is on."""

import argparse

from cli.support.catalog import catalog
from cli.support.output import print_json, print_table, say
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
    hooks = catalog().values()
    places = {h.name: list(dict.fromkeys(w.where for w in wirings if h.name in w.names)) for h in hooks}
    if options.json:
        print_json(
            [
                {
                    "name": hook.name,
                    "group": hook.group,
                    "summary": hook.summary,
                    "events": [trigger.event for trigger in hook.triggers],
                    "recommended": hook.recommended,
                    "on": bool(places[hook.name]),
                    "where": places[hook.name],
                }
                for hook in hooks
            ]
        )
        return 0
    rows = []
    for group in dict.fromkeys(hook.group for hook in hooks):
        rows.append((f"{group}:", "", ""))
        for hook in (hook for hook in hooks if hook.group == group):
            state = f"on ({'; '.join(places[hook.name])})" if places[hook.name] else "off"
            rows.append((f"  {hook.name}{' *' * hook.recommended}", state, hook.summary))
    print_table(("Hook", "State", "What it does"), rows)
    say("\n* is recommended. `hookrack install HOOK|GROUP` turns on, `hookrack uninstall` off.")
    return 0
