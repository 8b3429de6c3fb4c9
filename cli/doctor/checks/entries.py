"""Whether each entry can start: its script is there, uv is there, and it answers a probe."""

import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cli.catalog import catalog, hooks_in_rack
from cli.doctor.problem import Problem
from cli.wiring.entries import MARK, RUNNER, Entry, entries_for
from cli.wiring.scopes import Scope, visible_scopes
from cli.wiring.settings_file import MANAGED_KEYS, entries_in
from cli.wiring.survey import Wiring, missing_scripts, readable_settings, shell_line, survey
from cli.wiring.trial import GET_UV, PARALLEL_STARTS, probe

# What exit status 2 does. uv and Python exit with it when they fail.
EXIT_2_EFFECTS = {
    "PreToolUse": "every tool call is blocked",
    "UserPromptSubmit": "every prompt is dropped",
    "PreCompact": "every compaction is cancelled",
    "Stop": "the agent is sent back each time it stops",
}
# A script with no arguments, and nothing else: no pipe, no redirection, no second command.
ONLY_A_SCRIPT = re.compile(r"""[^;&|<>`(\n]*\.py["']?( *\|\| *(exit \d|true|:))?\s*""")


def scripts_gone(scope: Scope) -> Iterator[Problem]:
    """A moved rack is one finding, however many entries it breaks."""
    ours: list[Path] = []
    others: list[Path] = []
    for entry in entries_in(readable_settings(scope.settings_path)):
        (ours if entry.names else others).extend(missing_scripts(entry, scope))
    start = f"{scope.settings_path} runs what is missing:"
    if ours:
        more = f" and {len(set(ours)) - 1} more" if len(set(ours)) > 1 else ""
        yield Problem("entries", f"{start} {ours[0]}{more}. Those hooks do nothing.", scope.repair_command)
    for script in dict.fromkeys(others):
        yield Problem("entries", f"{start} {script}", "Correct the path, or delete the entry.")


def _expected(wirings: list[Wiring], scope: Scope, *, fast: bool) -> list[Entry]:
    names = {name for wiring in wirings for name in wiring.names}
    return entries_for(hooks_in_rack(names), scope.shell_word, fast=fast)


def _shape(entry: Entry) -> str:
    """When an entry's hooks are called, wherever the rack is."""
    members = entry.command.partition(f'/{RUNNER.name}"')[2]
    return repr((entry.event, entry.matcher, members, [entry.handler.get(key) for key in MANAGED_KEYS]))


def _outdated(scope: Scope, wirings: list[Wiring]) -> Iterator[Problem]:
    """After an upgrade, a hook may listen to other events than its entries send it."""

    def shapes(entries: list[Entry]) -> set[tuple[str, str]]:
        return {(name, _shape(entry)) for entry in entries for name in entry.names if name in catalog()}

    ours = [w for w in wirings if w.scope == scope and not w.by_hand and not w.plugin_root]
    expected = _expected(ours, scope, fast=any(wiring.entry.is_fast for wiring in ours))
    if names := sorted({name for name, _ in shapes([w.entry for w in ours]) ^ shapes(expected)}):
        message = (
            f"{scope.settings_path}: not wired to the events that this version needs: {', '.join(names)}."
        )
        yield Problem("entries", message, scope.repair_command)


def _half_wired(wirings: list[Wiring]) -> Iterator[Problem]:
    """A hook wired by hand to the wrong event, or to only some of its events."""
    by_hand = {name: w for w in wirings if w.by_hand for name in w.names if name in catalog()}
    for name, wiring in by_hand.items():
        wired = {w.entry.event for w in wirings if name in w.names}
        if lacking := [on.event for on in catalog()[name].triggers if on.event not in wired]:
            message = f"{name} ({wiring.where}) also needs an entry under {', '.join(lacking)}."
            yield Problem("entries", message, _fix(wiring))


def _fix(wiring: Wiring) -> str:
    if wiring.plugin_root:
        return "Reinstall the plugin."
    if wiring.by_hand:
        return f"Delete the entry and run: hookrack install {' '.join(wiring.names)}{wiring.scope.flag}"
    return wiring.scope.repair_command


def _may_run(wiring: Wiring) -> bool:
    """Only a hook alone is run. A project's settings come with a clone, so there it must be this rack's."""
    line = MARK.sub("", shell_line(wiring.entry, wiring.scope))
    if wiring.scope.name == "user" and (not wiring.by_hand or ONLY_A_SCRIPT.fullmatch(line)):
        return True
    own = _expected([wiring], wiring.scope, fast=False) + _expected([wiring], wiring.scope, fast=True)
    return any(MARK.sub("", entry.command) == line for entry in own)


def _start(wiring: Wiring) -> Problem | None:
    label, line = f"{', '.join(wiring.names)} ({wiring.where})", shell_line(wiring.entry, wiring.scope)
    fix, may_run = _fix(wiring), _may_run(wiring)
    if not may_run and not wiring.by_hand:
        return Problem("entries", f"{label} was not tried: it is not a command that this rack writes.", fix)
    if may_run and (fault := probe(line, wiring.scope, wiring.plugin_root)):
        return Problem("entries", f"{label} does not start: {fault}", fix)
    if (effect := EXIT_2_EFFECTS.get(wiring.entry.event)) and "||" not in line:
        message = f"{label} has no `|| exit 1`: if its script moves or uv fails, {effect}."
        return Problem("entries", message, fix)
    return None


def check(cwd: str) -> Iterator[Problem]:
    scopes = visible_scopes(cwd)
    wirings = survey(scopes)
    for scope in scopes:
        yield from _outdated(scope, wirings)
        yield from scripts_gone(scope)
    yield from _half_wired(wirings)
    wirings = [wiring for wiring in wirings if not missing_scripts(wiring.entry, wiring.scope)]
    through_uv = [wiring for wiring in wirings if "uv run" in shell_line(wiring.entry, wiring.scope)]
    if through_uv and not shutil.which("uv"):
        wirings = [wiring for wiring in wirings if wiring not in through_uv]
        yield Problem("entries", "uv is not on PATH, so the hooks cannot start.", GET_UV)
    with ThreadPoolExecutor(PARALLEL_STARTS) as pool:
        # A command that several events share is started once, and judged where exit 2 matters.
        wirings.sort(key=lambda wiring: wiring.entry.event in EXIT_2_EFFECTS)
        distinct = {(wiring.where, shell_line(wiring.entry, wiring.scope)): wiring for wiring in wirings}
        yield from filter(None, pool.map(_start, distinct.values()))
