"""Take out hooks, skills and launchers that `install` put in.

With no names it takes out all of them, from other agents too. Your other settings, your hookrack.json
and the state stay.
"""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext

from cli.catalog import GROUPS, hook_name, hooks_named, known_hooks
from cli.clients.installing import uninstall_for
from cli.clients.known import add_client_option
from cli.clients.places import place_for, places_in_use
from cli.pg.timers import our_units
from cli.terminal import say
from cli.wiring.change import Change, carry_out
from cli.wiring.entries import entries_for
from cli.wiring.launchers import commands_of, launcher_removals
from cli.wiring.ownership import owners_kept
from cli.wiring.record import record_entries, vanished_hooks
from cli.wiring.scopes import Scope, add_scope_option, scope_named, visible_scopes
from cli.wiring.settings_file import SettingsFile, settings_lock
from cli.wiring.skills import installed_skills, skill_removals, skills_of
from cli.wiring.survey import survey

EXAMPLE = """\
hookrack uninstall
hookrack uninstall stop_guard advisor"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="HOOK|GROUP")
    add_scope_option(parser)
    add_client_option(parser)
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")


def run(options: argparse.Namespace) -> int:
    scope = scope_named(options.scope)
    if options.client:
        return uninstall_for(place_for(options.client, scope), options.names, dry_run=options.dry_run)
    for place in places_in_use():
        if place.scope == scope and not options.names:
            uninstall_for(place, [], dry_run=options.dry_run)
    typed = set(map(hook_name, options.names))
    with owners_kept(*scope.written_places), nullcontext() if options.dry_run else settings_lock():
        file = SettingsFile(scope.settings_path)
        vanished = vanished_hooks(scope)
        # An installed hook may have left hookrack since.
        names = typed | {hook.name for hook in hooks_named(typed - file.installed)}
        leaving = names if typed else file.installed | vanished
        changes = [
            *_unwire(file, scope, leaving),
            *(Change("removed", f"{name}: its entries were gone") for name in sorted(vanished & leaving)),
            *_skill_removals(scope, typed & set(GROUPS) if typed else set(GROUPS), leaving),
        ]
        say(f"{'A dry run, for' if options.dry_run else 'Uninstalling from'} {file.path}", "bold")
        backup = file.save() if file.changed and not options.dry_run else None
        if not options.dry_run:
            record_entries(scope, file, still_missing=vanished - leaving)
        carry_out(changes, dry_run=options.dry_run)
    if not changes:
        say(f"Nothing to remove: {', '.join(sorted(typed)) or 'hookrack'} is not installed here.")
    if backup:
        say(f"The file as it was: {backup}")
    _say_what_stays(scope, names)
    return 0


def _unwire(file: SettingsFile, scope: Scope, names: set[str]) -> list[Change]:
    leaving, staying = file.installed & names, file.installed - names
    if not leaving:
        return []
    if file.is_fast:
        entries = entries_for(known_hooks(staying), scope.shell_word, fast=True)
    else:
        entries = [entry for entry in file.entries if staying.intersection(entry.names)]
    lost = file.set_entries(entries)
    return [Change("removed", name) for name in sorted(leaving)] + [Change("dropped", key) for key in lost]


def _say_what_stays(scope: Scope, names: set[str]) -> None:
    """No names stand for everything."""
    elsewhere = {
        f"{name} ({wiring.where})": None
        for wiring in survey(visible_scopes())
        if wiring.scope != scope or wiring.by_hand or wiring.plugin_root
        for name in wiring.names
        if name in names or not names
    }
    for place in places_in_use():
        elsewhere |= {f"{name} ({place.where})": None for name in sorted(place.installed() & names)}
    if elsewhere:
        say(f"Still on, from elsewhere: {', '.join(elsewhere)}", "yellow")
    if (not names or "memory" in names) and our_units():
        say("The PostgreSQL backup timers still run. To remove them: hookrack pg timers --remove", "yellow")


def _skill_removals(scope: Scope, groups: set[str], hooks: set[str]) -> Iterator[Change]:
    """The skills of these groups and hooks, and the launchers that no other installed group has a use for."""
    here = installed_skills(scope)
    of_groups = {name for name, skill in here.items() if skill.group in groups}
    yield from skill_removals(scope, of_groups | skills_of(set(), hooks))
    remaining = {
        skill.group
        for other in visible_scopes()
        for skill in installed_skills(other).values()
        if other.folder != scope.folder or skill.group not in groups
    }
    if scope.name != "user":  # a project that never had the group must not take another's launchers
        groups = groups & {skill.group for skill in here.values()}
    yield from launcher_removals(commands_of(groups) - commands_of(remaining))
