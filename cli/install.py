"""Wire hooks into Claude Code's settings."""

import argparse

from cli.support.catalog import catalog, hooks_named
from cli.support.output import say
from cli.wiring.entries import entries_for
from cli.wiring.scopes import SCOPE_NAMES, scope_named
from cli.wiring.settings_file import SettingsFile
from cli.wiring.trial import probe, warm
from utils.errors import UserError

EXAMPLE = "hookrack install"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="HOOK|GROUP")
    parser.add_argument("--scope", choices=SCOPE_NAMES, default="user")


def run(options: argparse.Namespace) -> int:
    scope = scope_named(options.scope)
    asked = hooks_named(options.names) if options.names else [h for h in catalog().values() if h.recommended]
    file = SettingsFile(scope.settings_path)
    hooks = [hook for hook in catalog().values() if hook in asked or hook.name in file.installed]
    entries = entries_for(hooks, scope.shell_word)
    file.set_entries(entries)
    file.save()
    for fault in [warm(hook.path, scope) for hook in hooks] + [probe(entry, scope) for entry in entries]:
        if fault:
            raise UserError(fault)
    say(f"Wired {len(hooks)} hooks into {file.path}")
    return 0
