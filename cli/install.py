"""Wire hooks into Claude Code's settings, then try each one.

With no names it installs the recommended hooks. Hooks that are already on stay on, and their entries
are brought up to date. --fast stays in use until you give --no-fast. Some hooks and groups bring skills
and commands too.
"""

import argparse
import json
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from cli.catalog import GROUPS, ROOT, Hook, catalog, hook_name, hooks_named, known_hooks
from cli.clients.installing import install_for
from cli.clients.known import add_client_option
from cli.clients.places import place_for
from cli.config.check_suggestion import check_suggestion
from cli.doctor.checking import find_problems
from cli.doctor.problem import print_problems
from cli.terminal import say
from cli.wiring.change import Change, carry_out
from cli.wiring.entries import Entry, entries_for
from cli.wiring.launchers import COMMAND_SCRIPTS, commands_of, launcher_updates, path_advice
from cli.wiring.ownership import owners_kept
from cli.wiring.record import record_entries, vanished_hooks, was_fast
from cli.wiring.scopes import Scope, add_scope_option, scope_named
from cli.wiring.settings_file import SettingsFile, settings_lock
from cli.wiring.skills import installed_skills, scripts_of, skill_updates, skills_of
from cli.wiring.survey import wirings_in
from cli.wiring.trial import PARALLEL_STARTS, prepare_machine, probe, sample_refusal, uv_cache, warm
from utils.away.delivery import configured_topic
from utils.errors import UserError
from utils.paths import config_dir
from utils.programs import find_program
from utils.session.needs import NEEDED_VARIABLES, unset_variables

EXAMPLE = """\
hookrack install
hookrack install security_guard background --scope project
hookrack install --fast
hookrack install --for codex
hookrack install --repair"""


@dataclass(frozen=True)
class Request:
    """What one `install` is to do."""

    scope: Scope
    hooks: set[str]  # to turn on, if they are not on already
    by_hand: set[str]  # asked for, but the user wired them
    groups: set[str]
    fast: bool
    by_default: bool

    @property
    def skills(self) -> set[str]:
        return skills_of(self.groups, self.hooks | self.by_hand)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="HOOK|GROUP", help=f"groups: {', '.join(GROUPS)}")
    parser.add_argument("--all", action="store_true", help="every hook and skill")
    add_scope_option(parser)
    add_client_option(parser)
    parser.add_argument(
        "--fast",
        action=argparse.BooleanOptionalAction,
        help="run each event's hooks in one process; with no names, keep the hooks that are on",
    )
    parser.add_argument(
        "--repair", action="store_true", help="after a move, an upgrade or lost entries: add nothing new"
    )
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")


def run(options: argparse.Namespace) -> int:
    caches = [Path(config_dir(), "plugins", "cache").resolve(), *([uv_cache()] if find_program("uv") else [])]
    if not options.dry_run and any(map(ROOT.is_relative_to, caches)):
        raise UserError(f"{ROOT} is in a cache, which does not last. Use `uv tool install`, or a clone.")
    if options.client:
        return install_for(place_for(options.client, scope_named(options.scope)), options)
    request = _request(options)
    if options.dry_run:
        file = SettingsFile(request.scope.settings_path)
        say(f"A dry run, for {file.path}", "bold")
        carry_out(_plan(request, file), dry_run=True)
        say(json.dumps({"hooks": file.settings.get("hooks", {})}, indent=2, ensure_ascii=False))
        return 0
    bytecode = (ROOT / top for top in ("utils", "hooks", "cli"))
    with owners_kept(*request.scope.written_places, *caches, *bytecode):
        return _install(request)


def _request(options: argparse.Namespace) -> Request:
    scope = scope_named(options.scope)
    file = SettingsFile(scope.settings_path)
    names = [*options.names, *(GROUPS if options.all else ())]
    by_default = not names and not options.repair and (options.fast is None or not file.installed)
    hooks = [hook for hook in catalog().values() if hook.recommended] if by_default else hooks_named(names)
    asked = {hook.name for hook in hooks} | (vanished_hooks(scope) if by_default or options.repair else set())
    by_hand = {name for wiring in wirings_in(scope) if wiring.by_hand for name in wiring.names}
    in_use = file.is_fast if file.installed else was_fast(scope)
    return Request(
        scope=scope,
        hooks=asked - by_hand,
        by_hand=asked & by_hand,
        groups=set(map(hook_name, names)) & set(GROUPS),
        fast=in_use if options.fast is None else options.fast,
        by_default=by_default,
    )


def _install(request: Request) -> int:
    scope = request.scope
    say(f"Installing into {scope.settings_path}", "bold")
    before = SettingsFile(scope.settings_path).installed
    unready = _prepare(known_hooks(request.hooks | before), request)
    file = _write(replace(request, hooks=request.hooks - set(unready)), explain_idle=not unready)
    added = file.installed - before
    started = _try_entries([entry for entry in file.entries if entry.names], scope, added)
    for name, problem in unready.items():
        say(f"\nuv could not get what {name} needs. Once it can, install it again.\n  {problem}", "red")
    _offer_set_up(request)
    if request.by_default and added:
        _show_others(on=file.installed | request.by_hand)
    _warn(request)
    return 0 if started and not unready else 1


def _prepare(hooks: list[Hook], request: Request) -> dict[str, str]:
    """Fetch each script's packages, so that its first use needs no network. Returns the failures."""
    prepare_machine(request.scope)
    scripts = {hook.path for hook in hooks if hook.dependencies}
    scripts |= scripts_of(request.skills | set(installed_skills(request.scope)))
    scripts |= {ROOT / COMMAND_SCRIPTS[command] for command in commands_of(request.groups)}
    if any(hook.group == "advisor" for hook in hooks):
        scripts.add(ROOT / COMMAND_SCRIPTS["claude-advisor"])
    if not find_program("uv"):  # the commands then run with this Python, which has their packages
        scripts &= {hook.path for hook in hooks}
    if packages := sorted({package for hook in hooks for package in hook.dependencies}):
        say(f"Getting packages: {', '.join(packages)}")
    with ThreadPoolExecutor(PARALLEL_STARTS) as pool:
        problems = dict(zip(scripts, pool.map(lambda path: warm(path, request.scope), scripts), strict=True))
    if problems.pop(ROOT / COMMAND_SCRIPTS["hookrack"], None):
        say("uv could not get the skills' packages. It will try again when a skill is used.", "yellow")
    return {script.stem: problem for script, problem in sorted(problems.items()) if problem}


def _write(request: Request, *, explain_idle: bool) -> SettingsFile:
    with settings_lock():
        file = SettingsFile(request.scope.settings_path)  # Claude Code may have written it during a download
        changes = _plan(request, file)
        backup = file.save() if file.changed else None
        record_entries(request.scope, file, still_missing=vanished_hooks(request.scope))
        carry_out(changes, dry_run=False)
    if not changes and explain_idle:
        say("Nothing is installed here, so there is nothing to repair.")
    if backup:
        say(f"The file as it was: {backup}")
    return file


def _plan(request: Request, file: SettingsFile) -> list[Change]:
    return [
        *_rewire(request, file),
        *(Change("kept", f"{name}: you wired it by hand") for name in sorted(request.by_hand)),
        *skill_updates(request.scope, request.skills),
        *launcher_updates(commands_of(request.groups)),
    ]


def _rewire(request: Request, file: SettingsFile) -> list[Change]:
    """Give `file` the entries for its hooks and the new ones, and say what that means for each."""
    before = file.entries_by_hook()
    hooks = known_hooks(request.hooks | file.installed)
    lost = file.set_entries(entries_for(hooks, request.scope.shell_word, fast=request.fast))
    after = file.entries_by_hook()
    changes = [Change("removed", f"{name}: hookrack no longer has it") for name in before.keys() - after]
    for name in (hook.name for hook in hooks):
        if before.get(name) != after[name]:
            changes.append(Change("updated" if name in before else "added", name))
        elif name in request.hooks or not request.hooks:
            changes.append(Change("on", name))
    return changes + [Change("dropped", key) for key in lost]


def _try_entries(entries: list[Entry], scope: Scope, added: set[str]) -> bool:
    distinct = list({entry.shell_line(scope.project): entry for entry in entries}.values())
    with ThreadPoolExecutor(PARALLEL_STARTS) as pool:
        problems = list(pool.map(lambda entry: probe(entry, scope), distinct))
    for entry, problem in zip(distinct, problems, strict=True):
        if problem:
            say(f"{', '.join(entry.names)} does not start: {problem}", "red")
    if any(problems):
        return False
    if entries:
        say("\nEvery entry ran on a harmless sample.", "green")
    if refusal := sample_refusal(entries, scope, added):
        say(f"If the agent tries `{refusal[0]}`, it is refused:\n\n{textwrap.indent(refusal[1], '    ')}")
    return True


def _offer_set_up(request: Request) -> None:
    if "memory" in request.groups or "memory_recall" in request.hooks:
        from cli.pg.offer import offer_timers

        offer_timers(interactive=sys.stdin.isatty() and sys.stdout.isatty())
    if "verify_before_done" in request.hooks and (suggestion := check_suggestion(str(request.scope.project))):
        say(f"\n{suggestion}")
    for variable in unset_variables(request.hooks & {"notify", "remote_approval"}, ""):
        if not configured_topic(variable):
            hook = NEEDED_VARIABLES[variable]
            say(f"\n{hook} cannot reach you until {variable} is set. See docs/unattended.md.", "yellow")


def _show_others(on: set[str]) -> None:
    if others := known_hooks(set(catalog()) - on):
        say("\nThere is more. `hookrack list` says what each does, and `hookrack install NAME` adds it.")
        for group in dict.fromkeys(hook.group for hook in others):
            say(f"  {group:<12}{', '.join(hook.name for hook in others if hook.group == group)}")


def _warn(request: Request) -> None:
    """This comes last, where it is read: an entry that runs here may still be one that Claude Code skips."""
    scope = request.scope
    if commands_of(request.groups) and (advice := path_advice()):
        say(f"\n{advice}")
    if scope.name == "project" and not ROOT.is_relative_to(scope.project):
        say(f"\nWhoever shares this file needs hookrack at {scope.shell_word(ROOT)} too.", "yellow")
    print_problems(find_problems("", ("duplicates", "config", "settings")))
