"""Wire hooks into Claude Code's settings, then try each one.

With no names it installs the recommended hooks. Hooks that are already on stay on, and their entries
are repaired. The groups `advisor` and `memory` bring their skills and commands too.
"""

import argparse
import json
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

from cli.checks.settings import check as settings_problems
from cli.checks.twice import check as double_wirings
from cli.support.catalog import GROUPS, RACK, Hook, catalog, hook_name, hooks_named
from cli.support.output import say
from cli.support.problem import print_problems
from cli.wiring.change import Change, carry_out
from cli.wiring.entries import Entry, entries_for
from cli.wiring.launchers import commands_of, launcher_updates, path_advice
from cli.wiring.scopes import Scope, add_scope_option, scope_named
from cli.wiring.settings_file import SettingsFile, settings_lock
from cli.wiring.skills import skill_updates
from cli.wiring.survey import wirings_in
from cli.wiring.trial import PARALLEL_STARTS, compile_rack, probe, sample_refusal, uv_cache, warm
from utils.errors import UserError

EXAMPLE = """\
hookrack install
hookrack install security_guard background --scope project
hookrack install --fast"""

ADVISOR_SCRIPT = RACK / "advisor" / "claude_advisor.py"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="HOOK|GROUP", help=f"groups: {', '.join(GROUPS)}")
    parser.add_argument("--all", action="store_true", help="every hook and skill")
    add_scope_option(parser)
    parser.add_argument(
        "--fast",
        action=argparse.BooleanOptionalAction,
        help="run each event's hooks in one process; with no names, keep the hooks that are on",
    )
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")


def run(options: argparse.Namespace) -> int:
    scope = scope_named(options.scope)
    names = [*options.names, *(GROUPS if options.all else ())]
    groups = set(map(hook_name, names)) & set(GROUPS)
    file = SettingsFile(scope.settings_path)
    asked = hooks_named(names)
    if not names and (options.fast is None or not file.installed):
        asked = [hook for hook in catalog().values() if hook.recommended]
    by_hand = {name for wiring in wirings_in(scope) if wiring.by_hand for name in wiring.names}
    new = {hook.name for hook in asked} - by_hand
    extras = [
        *(Change("kept", f"{hook.name}: you wired it by hand") for hook in asked if hook.name in by_hand),
        *skill_updates(scope, groups),
        *launcher_updates(commands_of(groups)),
    ]
    if options.dry_run:
        say(f"A dry run, for {file.path}")
        carry_out([*_rewire(file, scope, new, bool(options.fast)), *extras], dry_run=True)
        say(json.dumps({"hooks": file.settings.get("hooks", {})}, indent=2, ensure_ascii=False))
        return 0

    if RACK.is_relative_to(uv_cache()):
        raise UserError("This copy is in uv's cache, which does not last. Use `uv tool install`, or a clone.")
    say(f"Installing into {file.path}", "bold")
    unready = _prepare(_hooks(new | file.installed), scope, bool(options.fast), groups)
    with settings_lock():
        file = SettingsFile(scope.settings_path)  # the client may have written it during a download
        changes = _rewire(file, scope, new - set(unready), bool(options.fast))
        backup = file.save() if file.changed else None
        carry_out([*changes, *extras], dry_run=False)
    if backup:
        say(f"The file as it was: {backup}")
    for name, fault in unready.items():
        say(f"uv could not get what {name} needs, so it is not ready: {fault}", "red")
    started = _try_entries([entry for entry in file.entries if entry.names], scope)
    if "memory" in groups or "memory_recall" in new:
        from cli.pg_tools.offer import offer_timers

        offer_timers(interactive=sys.stdin.isatty() and sys.stdout.isatty())
    _advise(groups, on=file.installed | by_hand, show_others=not names)
    return 0 if started and not unready else 1


def _hooks(names: set[str]) -> list[Hook]:
    return [hook for hook in catalog().values() if hook.name in names]


def _prepare(hooks: list[Hook], scope: Scope, fast: bool, groups: set[str]) -> dict[str, str]:
    """Build each script's environment, so that its first event needs no network. Returns the failures."""
    # The first fetches a Python, if need be. Any other without packages is ready as it is.
    scripts = [hook.path for hook in hooks if hook.dependencies or hook is hooks[0]]
    if "advisor" in groups or any(hook.group == "advisor" for hook in hooks):
        scripts.append(ADVISOR_SCRIPT)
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
    hooks = _hooks(new | file.installed)
    file.set_entries(entries_for(hooks, scope.shell_word, fast=fast))
    after = entries_by_hook()
    changes = [Change("removed", f"{name}: it is no longer in the rack") for name in before.keys() - after]
    for hook in hooks:
        verb = (
            "added"
            if hook.name not in before
            else "on"
            if before[hook.name] == after[hook.name]
            else "updated"
        )
        changes.append(Change(verb, hook.name))
    if was_fast and not fast:
        changes.append(Change("updated", "back to one entry for each hook; add --fast to keep one process"))
    return changes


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


def _advise(groups: set[str], on: set[str], show_others: bool) -> None:
    print_problems([*settings_problems(""), *double_wirings("")])
    if commands_of(groups) and (advice := path_advice()):
        say(f"\n{advice}")
    others = [hook for hook in catalog().values() if hook.name not in on]
    if show_others and others:
        say("\nThere is more. `hookrack list` says what each does, and `hookrack install NAME` adds it.")
        for group in dict.fromkeys(hook.group for hook in others):
            say(f"  {group:<12}{', '.join(hook.name for hook in others if hook.group == group)}")
