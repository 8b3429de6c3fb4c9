"""Whether each entry can start: its script is there, uv is there, and it answers a probe."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from cli.support.catalog import catalog
from cli.support.problem import Problem
from cli.wiring.entries import MARK, Entry, entries_for
from cli.wiring.scopes import Scope, visible_scopes
from cli.wiring.settings_file import MANAGED_KEYS, entries_in
from cli.wiring.survey import Wiring, readable_settings, scripts_of, shell_line, survey
from cli.wiring.trial import GET_UV, PARALLEL_STARTS, probe


def _repair(scope: Scope, names: list[str]) -> str:
    """The command that rewrites a scope's entries, and changes neither the choice of hooks nor the mode."""
    if not (known := [name for name in names if name in catalog()]):
        return f"hookrack uninstall {' '.join(names)}{scope.flag}"
    is_fast = any(entry.is_fast for entry in entries_in(readable_settings(scope.settings_path)))
    return f"hookrack install {'--fast' if is_fast else ' '.join(known)}{scope.flag}"


def _missing_scripts(scope: Scope) -> Iterator[tuple[list[Entry], Problem]]:
    """A moved rack is one finding, however many entries it breaks."""
    kinds = defaultdict(list)
    for entry in entries_in(readable_settings(scope.settings_path)):
        for script in (script for script in scripts_of(entry, scope) if not script.exists()):
            kinds[None if entry.names else script].append((entry, str(script)))
    for found in kinds.values():
        entries, scripts = zip(*found, strict=True)
        names = list(dict.fromkeys(name for entry in entries for name in entry.names))
        message = f"{scope.settings_path} runs what is missing: {', '.join(dict.fromkeys(scripts))}"
        fix = _repair(scope, names) if names else "Correct the path, or delete the entry."
        yield list(entries), Problem("entries", message, fix)


def _expected(wirings: list[Wiring], scope: Scope, *, fast: bool) -> list[Entry]:
    names = {name for wiring in wirings for name in wiring.names}
    return entries_for(
        (hook for hook in catalog().values() if hook.name in names), scope.shell_word, fast=fast
    )


def _outdated(scope: Scope, wirings: list[Wiring]) -> Iterator[Problem]:
    """After an upgrade, a hook may listen to other events than its entries send it."""

    def shapes(entries: list[Entry]) -> set[tuple[str, str]]:
        return {
            (name, repr((entry.event, entry.matcher, [entry.handler.get(key) for key in MANAGED_KEYS])))
            for entry in entries
            for name in entry.names
            if name in catalog()
        }

    ours = [w for w in wirings if w.scope == scope and not w.by_hand and not w.plugin_root]
    expected = _expected(ours, scope, fast=any(wiring.entry.is_fast for wiring in ours))
    if names := sorted({name for name, _ in shapes([w.entry for w in ours]) ^ shapes(expected)}):
        message = (
            f"{scope.settings_path}: not wired to the events that this version needs: {', '.join(names)}."
        )
        yield Problem("entries", message, _repair(scope, names))


def _may_run(wiring: Wiring) -> bool:
    """A project's settings come with a clone, so only a command that this rack would write is run."""
    if wiring.scope.name == "user":
        return True
    own = _expected([wiring], wiring.scope, fast=False) + _expected([wiring], wiring.scope, fast=True)
    line = MARK.sub("", shell_line(wiring.entry, wiring.scope))
    return any(MARK.sub("", entry.command) == line for entry in own)


def _start(wiring: Wiring) -> Problem | None:
    label, line = f"{', '.join(wiring.names)} ({wiring.where})", shell_line(wiring.entry, wiring.scope)
    if wiring.plugin_root:
        fix = "Reinstall the plugin."
    elif wiring.by_hand:
        fix = f"Delete the entry and run: hookrack install {' '.join(wiring.names)}{wiring.scope.flag}"
    else:
        fix = _repair(wiring.scope, wiring.names)
    may_run = _may_run(wiring)
    if not may_run and not wiring.by_hand:
        return Problem("entries", f"{label} was not tried: it is not a command that this rack writes.", fix)
    if may_run and (fault := probe(line, wiring.scope, wiring.plugin_root)):
        return Problem("entries", f"{label} does not start: {fault}", fix)
    if wiring.entry.event == "PreToolUse" and "||" not in line:
        message = f"{label} has no `|| exit 1`: if its script moves or uv fails, every tool call is blocked."
        return Problem("entries", message, fix)
    return None


def check(cwd: str) -> Iterator[Problem]:
    scopes = visible_scopes(cwd)
    wirings = survey(scopes)
    for scope in scopes:
        yield from _outdated(scope, wirings)
    for broken, problem in (found for scope in scopes for found in _missing_scripts(scope)):
        wirings = [wiring for wiring in wirings if wiring.entry not in broken]
        yield problem
    through_uv = [wiring for wiring in wirings if "uv run" in shell_line(wiring.entry, wiring.scope)]
    if through_uv and not shutil.which("uv"):
        wirings = [wiring for wiring in wirings if wiring not in through_uv]
        yield Problem("entries", "uv is not on PATH, so the hooks cannot start.", GET_UV)
    with ThreadPoolExecutor(PARALLEL_STARTS) as pool:
        distinct = {
            (w.where, shell_line(w.entry, w.scope), w.entry.event == "PreToolUse"): w for w in wirings
        }
        yield from filter(None, pool.map(_start, distinct.values()))
