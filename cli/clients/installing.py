"""`install --for` and `uninstall --for`."""

import argparse
import json
import sys
from contextlib import nullcontext
from pathlib import Path

from cli.catalog import GROUPS, Hook, catalog, hook_name, hooks_named, known_hooks
from cli.clients.entries import client_entries
from cli.clients.known import Client
from cli.clients.places import Place
from cli.terminal import say
from cli.wiring.change import Change, carry_out
from cli.wiring.ownership import owners_kept
from cli.wiring.settings_file import SettingsFile, settings_lock
from cli.wiring.trial import prepare_machine, probe
from utils.errors import UserError
from utils.state import state_path


def _chosen_hooks(client: Client, options: argparse.Namespace) -> list[Hook]:
    """A hook that is named must work there. A group gives those of its hooks that do."""
    names = [*options.names, *(GROUPS if options.all else ())]
    if not names:
        return [] if options.repair else [h for h in catalog().values() if h.recommended and client.runs(h)]
    hooks = hooks_named(names)
    usable = [hook for hook in hooks if client.runs(hook)]
    for hook in hooks:
        if hook.name in map(hook_name, names) or not usable:
            client.require(hook)
    return usable


def _rewire(client: Client, file: SettingsFile, names: set[str], *, refresh: bool = True) -> list[Change]:
    """Leave exactly these hooks in the file. Entries keep their places, by which Codex knows them."""
    before = file.entries_by_hook()
    if refresh:
        wanted = [entry for hook in known_hooks(names) for entry in client_entries(client, hook)]
    else:
        wanted = [entry for entry in file.entries if names.intersection(entry.names)]
    changes = [Change("dropped", key) for key in file.set_entries(wanted)]
    after = file.entries_by_hook()
    for name in sorted(before | after):
        verb = "added" if name not in before else "on" if after.get(name) == before[name] else "updated"
        changes.append(Change(verb if name in after else "removed", name))
    return changes


def _save(file: SettingsFile) -> None:
    if file.changed:
        is_spent = file.path.stem == "hookrack" and not file.entries
        if backup := file.save():
            say(f"The file as it was: {backup}")
        if is_spent:
            file.path.unlink()


def install_for(place: Place, options: argparse.Namespace) -> int:
    client = place.client
    if sys.platform == "win32" and not client.is_bridged:
        raise UserError(
            f"How {client.title} starts a hook on Windows is untested, so nothing was changed. "
            f"`hookrack export HOOK --for {client.name} -o FILE` prints an entry to try."
        )
    if options.fast:
        raise UserError("--fast is for Claude Code alone. Leave it out.")
    names = {hook.name for hook in _chosen_hooks(client, options)}
    say(f"{'A dry run, for' if options.dry_run else 'Installing into'} {place.path}", "bold")
    names |= place.open().installed | (set() if options.names else place.recorded())
    if not names:
        say("Nothing is installed here, so there is nothing to repair.")
        return 0
    if options.dry_run:
        file = place.open()
        carry_out(_rewire(client, file, names), dry_run=True)
        say(json.dumps({"hooks": file.stored().get("hooks", {})}, indent=2, ensure_ascii=False))
        return 0
    with owners_kept(place.path, Path(state_path())), settings_lock():
        prepare_machine(place.scope)
        file = place.open()
        changes = _rewire(client, file, names)
        _save(file)
        carry_out(changes, dry_run=False)
        place.record(place.installed() | (place.recorded() - names))  # lost entries stay known to doctor
    entries = {entry.names[0]: entry for entry in place.open().entries if entry.names}.values()
    problems = [
        f"{e.names[0]} does not start: {problem}" for e in entries if (problem := probe(e, place.scope))
    ]
    say("\n".join(problems) or "\nEvery entry ran on a harmless sample.", "red" if problems else "green")
    if others := [hook.name for hook in catalog().values() if client.runs(hook) and hook.name not in names]:
        say(f"These also work in {client.title}: {', '.join(others)}.")
    for advice in (client.advice, client.project_advice * (place.scope.name == "project")):
        if advice:
            say(advice, "yellow")
    return int(bool(problems))


def uninstall_for(place: Place, typed: list[str], *, dry_run: bool) -> int:
    installed = place.open().installed
    names = set(map(hook_name, typed))
    leaving = names | {hook.name for hook in hooks_named(names - installed)} if typed else installed
    say(f"{'A dry run, for' if dry_run else 'Uninstalling from'} {place.path}", "bold")
    with owners_kept(place.path, Path(state_path())), nullcontext() if dry_run else settings_lock():
        file = place.open()
        changes = _rewire(place.client, file, installed - leaving, refresh=False)
        if not dry_run:
            _save(file)
            place.record(place.recorded() - leaving if typed else set())
    removals = [change for change in changes if change.verb != "on"]
    carry_out(removals, dry_run=dry_run)
    if not removals:
        say(f"Nothing to remove: {', '.join(sorted(names)) or 'hookrack'} is not installed here.")
    elif place.client.name == "codex" and place.open().entries:
        say("Codex knows a hook by its place in the file. Start `codex` to trust those that moved.", "yellow")
    return 0
