"""Wire hooks into Claude Code's settings, then try each one.

With no names it installs the recommended hooks. Hooks that are already on stay on, and their entries
are repaired. Naming hooks keeps --fast if it is in use. The groups `advisor` and `memory` bring their
skills and commands too.
"""

import argparse
import json
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cli.catalog import GROUPS, RACK, Hook, catalog, hook_name, hooks_in_rack, hooks_named
from cli.doctor.checking import find_problems
from cli.doctor.problem import print_problems
from cli.terminal import say
from cli.wiring.change import Change, carry_out
from cli.wiring.entries import Entry, entries_for
from cli.wiring.launchers import COMMAND_SCRIPTS, commands_of, launcher_updates, path_advice
from cli.wiring.scopes import Scope, add_scope_option, scope_named
from cli.wiring.settings_file import SettingsFile, settings_lock
from cli.wiring.skills import installed_skills, skill_updates
from cli.wiring.survey import wirings_in
from cli.wiring.trial import PARALLEL_STARTS, compile_rack, probe, sample_refusal, uv_cache, warm
from utils.errors import UserError
from utils.paths import config_dir

EXAMPLE = """\
hookrack install
hookrack install security_guard background --scope project
hookrack install --fast
hookrack install --repair"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="HOOK|GROUP", help=f"groups: {', '.join(GROUPS)}")
    parser.add_argument("--all", action="store_true", help="every hook and skill")
    add_scope_option(parser)
    parser.add_argument(
        "--fast",
        action=argparse.BooleanOptionalAction,
        help="run each event's hooks in one process; with no names, keep the hooks that are on",
    )
    parser.add_argument("--repair", action="store_true", help="after a move or an upgrade: add nothing")
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")


def run(options: argparse.Namespace) -> int:
    scope = scope_named(options.scope)
    names = [*options.names, *(GROUPS if options.all else ())]
    groups = set(map(hook_name, names)) & set(GROUPS)
    file = SettingsFile(scope.settings_path)
    by_default = not names and not options.repair and (options.fast is None or not file.installed)
    asked = [hook for hook in catalog().values() if hook.recommended] if by_default else hooks_named(names)
    by_hand = {name for wiring in wirings_in(scope) if wiring.by_hand for name in wiring.names}
    new = {hook.name for hook in asked} - by_hand
    kept = [Change("kept", f"{hook.name}: you wired it by hand") for hook in asked if hook.name in by_hand]

    def plan(file: SettingsFile, new: set[str]) -> list[Change]:
        rewiring = _rewire(file, scope, new, _is_fast(options, file))
        return [*rewiring, *kept, *skill_updates(scope, groups), *launcher_updates(commands_of(groups))]

    if options.dry_run:
        say(f"A dry run, for {file.path}", "bold")
        carry_out(plan(file, new), dry_run=True)
        say(json.dumps({"hooks": file.settings.get("hooks", {})}, indent=2, ensure_ascii=False))
        return 0

    if any(map(RACK.is_relative_to, (uv_cache(), Path(config_dir(), "plugins", "cache").resolve()))):
        raise UserError(f"{RACK} is in a cache, which does not last. Use `uv tool install`, or a clone.")
    say(f"Installing into {file.path}", "bold")
    unready = _prepare(hooks_in_rack(new | file.installed), scope, _is_fast(options, file), groups)
    with settings_lock():
        file = SettingsFile(scope.settings_path)  # the client may have written it during a download
        changes = plan(file, new - set(unready))
        backup = file.save() if file.changed else None
        carry_out(changes, dry_run=False)
    if not changes and not unready:
        say("Nothing is installed here, so there is nothing to repair.")
    if backup:
        say(f"The file as it was: {backup}")
    started = _try_entries([entry for entry in file.entries if entry.names], scope)
    for name, fault in unready.items():
        say(f"\nuv could not get what {name} needs. Once it can, install it again.\n  {fault}", "red")
    if "memory" in groups or "memory_recall" in new:
        from cli.pg.offer import offer_timers

        offer_timers(interactive=sys.stdin.isatty() and sys.stdout.isatty())
    if by_default:
        _show_others(on=file.installed | by_hand)
    _warn(scope, groups)
    return 0 if started and not unready else 1


def _is_fast(options: argparse.Namespace, file: SettingsFile) -> bool:
    """Adding a hook or repairing keeps the mode. A plain `install`, or `--all`, gives the default."""
    if options.fast is None:
        return file.is_fast and bool(options.names or options.repair)
    return bool(options.fast)


def _prepare(hooks: list[Hook], scope: Scope, fast: bool, groups: set[str]) -> dict[str, str]:
    """Build each script's environment, so that its first event needs no network. Returns the failures."""
    # The first fetches a Python, if need be. Any other without packages is ready as it is.
    scripts = [hook.path for hook in hooks if hook.dependencies or hook is hooks[0]]
    has_skills = "advisor" in groups | {skill.group for skill in installed_skills(scope).values()}
    if has_skills or any(hook.group == "advisor" for hook in hooks):
        scripts.append(RACK / COMMAND_SCRIPTS["claude-advisor"])
    if has_skills:
        scripts.append(RACK / COMMAND_SCRIPTS["claude-consultants"])
    if packages := sorted({package for hook in hooks for package in hook.dependencies}):
        say(f"Getting packages: {', '.join(packages)}")
    with ThreadPoolExecutor(PARALLEL_STARTS) as pool:
        faults = list(pool.map(lambda script: warm(script, scope), scripts))
    if hooks:
        compile_rack(hooks[0].path, scope, fast=fast)
    return {script.stem: fault for script, fault in zip(scripts, faults, strict=True) if fault}


def _rewire(file: SettingsFile, scope: Scope, new: set[str], fast: bool) -> list[Change]:
    """Give `file` the entries for its hooks and the new ones, and say what that means for each."""

    def entries_by_hook() -> dict[str, str]:
        return {name: repr([e for e in file.entries if name in e.names]) for name in file.installed}

    before, was_fast = entries_by_hook(), file.is_fast
    hooks = hooks_in_rack(new | file.installed)
    lost = file.set_entries(entries_for(hooks, scope.shell_word, fast=fast))
    after = entries_by_hook()
    changes = [Change("removed", f"{name}: it is no longer in the rack") for name in before.keys() - after]
    for name in (hook.name for hook in hooks):
        verb = "updated" if name in before else "added"
        changes.append(Change("on" if before.get(name) == after[name] else verb, name))
    if was_fast and not fast:
        changes.append(Change("dropped", "one process for each event. `hookrack install --fast` restores it"))
    return changes + [Change("dropped", key) for key in lost]


def _try_entries(entries: list[Entry], scope: Scope) -> bool:
    distinct = list({entry.command: entry for entry in entries}.values())
    with ThreadPoolExecutor(PARALLEL_STARTS) as pool:
        faults = list(pool.map(lambda entry: probe(entry.command, scope), distinct))
    for entry, fault in zip(distinct, faults, strict=True):
        if fault:
            say(f"{', '.join(entry.names)} does not start: {fault}", "red")
    if any(faults):
        return False
    if entries:
        say("\nEvery entry ran on a harmless sample.", "green")
    if refusal := sample_refusal(entries, scope):
        say(f"If the agent tries `{refusal[0]}`, it is refused:\n\n{textwrap.indent(refusal[1], '    ')}")
    return True


def _show_others(on: set[str]) -> None:
    if others := hooks_in_rack(set(catalog()) - on):
        say("\nThere is more. `hookrack list` says what each does, and `hookrack install NAME` adds it.")
        for group in dict.fromkeys(hook.group for hook in others):
            say(f"  {group:<12}{', '.join(hook.name for hook in others if hook.group == group)}")


def _warn(scope: Scope, groups: set[str]) -> None:
    """This comes last, where it is read: an entry that runs here may still be one that the client skips."""
    if commands_of(groups) and (advice := path_advice()):
        say(f"\n{advice}")
    if scope.name == "project" and not RACK.is_relative_to(scope.project):
        say(f"\nWhoever shares this file needs hookrack at {scope.shell_word(RACK)} too.", "yellow")
    print_problems(find_problems("", ("duplicates", "config", "settings")))
