"""Whether each entry can start: it is still there, so is its script, and it answers a probe."""

import re
import shlex
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cli.catalog import ROOT, catalog, known_hooks
from cli.doctor.problem import Note, Problem
from cli.wiring.entries import MARK, RUNNER, Entry, entries_for
from cli.wiring.record import vanished_hooks
from cli.wiring.scopes import Scope, visible_scopes
from cli.wiring.settings_file import entries_in
from cli.wiring.survey import Wiring, missing_scripts, readable_settings, survey
from cli.wiring.trial import PARALLEL_STARTS, probe
from utils.paths import config_dir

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
    """A moved hookrack folder is one finding, however many entries it breaks."""
    ours: list[Path] = []
    others: list[Path] = []
    for entry in entries_in(readable_settings(scope.settings_path)):
        (ours if entry.names else others).extend(missing_scripts(entry, scope))
    start = f"{scope.settings_path} runs what is missing:"
    if ours:
        more = f" and {len(set(ours)) - 1} more" if len(set(ours)) > 1 else ""
        yield Problem("entries", f"{start} {ours[0]}{more}. Those hooks do nothing.", scope.repair_command)
    for script in dict.fromkeys(others):
        is_short_path = script.parent == Path(config_dir(), "hooks") and script.stem in catalog()
        fix = short_path_fix(script.name) if is_short_path else "Correct the path, or delete the entry."
        yield Problem("entries", f"{start} {script}", fix)


def short_path_fix(file_name: str) -> str:
    """How to make ~/.claude/hooks/NAME.py work."""
    short, beside = Path(config_dir(), "hooks"), Path(config_dir(), "hookrack")
    if short.resolve() == ROOT:
        steps = [["mv", short, beside], ["ln", "-s", "hookrack/hooks", short]]
        then = f" && {shlex.join(['sh', str(beside / 'cli/launch.sh')])} cli/main.py install --repair"
        return " && ".join(shlex.join(map(str, step)) for step in steps) + then
    if short.exists():
        return shlex.join(["ln", "-s", str(ROOT / "hooks" / file_name), str(short / file_name)])
    return shlex.join(["ln", "-s", str(ROOT / "hooks"), str(short)])


def entries_gone(scope: Scope) -> Iterator[Problem]:
    """Another program, an editor or a sync may write the file without them."""
    if names := sorted(vanished_hooks(scope)):
        yield Problem(
            "entries",
            f"{scope.settings_path} has lost entries that hookrack installed, so these hooks are off: "
            f"{', '.join(names)}. If you meant that, run `hookrack uninstall {' '.join(names)}{scope.flag}`.",
            scope.repair_command,
        )


def _expected(wirings: list[Wiring], scope: Scope, *, fast: bool) -> list[Entry]:
    names = {name for wiring in wirings for name in wiring.names}
    return entries_for(known_hooks(names), scope.shell_word, fast=fast)


def _outdated(scope: Scope, wirings: list[Wiring]) -> Iterator[Problem]:
    """After an upgrade, a hook may listen to other events than its entries send it."""

    def calls(entries: list[Entry], name: str) -> set[tuple[str, str]]:
        return {call for entry in entries if name in entry.names for call in entry.calls_of(name)}

    ours = [w for w in wirings if w.scope == scope and not w.by_hand and not w.plugin_root]
    entries = [wiring.entry for wiring in ours]
    expected = _expected(ours, scope, fast=any(entry.is_fast for entry in entries))
    old = {name for entry in entries if entry.is_old_form for name in entry.names}
    wrong, gaining = [], []
    for name in sorted({name for entry in expected for name in entry.names} - vanished_hooks(scope)):
        have, want = calls(entries, name), calls(expected, name)
        had_events, events = {event for event, _ in have}, {event for event, _ in want}
        # What 0.1.0 wrote keeps working, as long as the hook still listens to one of its events.
        if had_events.isdisjoint(events) or (name not in old and have - want):
            wrong.append(name)
        elif gained := sorted({event for event, _ in want - have}):
            gaining.append(f"{name} ({', '.join(gained)})")
    path, repair = scope.settings_path, scope.repair_command
    if wrong:
        message = f"{path}: not wired to the events that this version needs: {', '.join(wrong)}."
        yield Problem("entries", message, repair)
    if gaining:
        yield Note("entries", f"{path}: you can add new entries for {', '.join(gaining)}.", repair)
    if old:
        message = (
            f"{path}: you can upgrade the entries of 0.1.0, which are off whenever uv or their Python fails."
        )
        yield Note("entries", message, repair)


def _half_wired(wirings: list[Wiring]) -> Iterator[Problem]:
    """A hook wired by hand to the wrong event, or to only some of its events."""
    by_hand = {name: w for w in wirings if w.by_hand for name in w.names if name in catalog()}
    for name, wiring in by_hand.items():
        wired = {w.entry.event for w in wirings if name in w.names}
        events = dict.fromkeys(on.event for on in catalog()[name].triggers)
        if lacking := [event for event in events if event not in wired]:
            if next(iter(events)) in lacking:
                message = f"{name} ({wiring.where}) also needs an entry under {', '.join(lacking)}."
                yield Problem("entries", message, _fix(wiring))
            else:
                message = f"You can also give {name} ({wiring.where}) an entry under {', '.join(lacking)}."
                yield Note("entries", message, _fix(wiring))


def _fix(wiring: Wiring) -> str:
    if wiring.plugin_root:
        return "Reinstall the plugin."
    if wiring.by_hand:
        return f"Delete the entry and run: hookrack install {' '.join(wiring.names)}{wiring.scope.flag}"
    return wiring.scope.repair_command


def _may_run(wiring: Wiring) -> bool:
    """Only a hook alone is run. A project's settings come with a clone, so there we must know the line."""
    line = MARK.sub("", wiring.line)
    if wiring.scope.name == "user" and (not wiring.by_hand or ONLY_A_SCRIPT.fullmatch(line)):
        return True
    own = _expected([wiring], wiring.scope, fast=False) + _expected([wiring], wiring.scope, fast=True)
    return any(MARK.sub("", entry.shell_line(wiring.scope.project)) == line for entry in own)


def _start(wiring: Wiring) -> Problem | None:
    label, fix, may_run = f"{', '.join(wiring.names)} ({wiring.where})", _fix(wiring), _may_run(wiring)
    if not may_run and not wiring.by_hand:
        message = f"{label} was not tried: it is not a command that this copy of hookrack writes."
        return None if _is_older_entry(wiring) else Problem("entries", message, fix)
    if may_run and (problem := probe(wiring.entry, wiring.scope, wiring.plugin_root)):
        return Problem("entries", f"{label} does not start: {problem}", fix)
    if wiring.by_hand and (effect := EXIT_2_EFFECTS.get(wiring.entry.event)) and "||" not in wiring.line:
        message = f"{label} has no `|| exit 1`: if its script moves or uv fails, {effect}."
        return Problem("entries", message, fix)
    return None


def _is_older_entry(wiring: Wiring) -> bool:
    """One that an earlier version wrote for this folder. It is not run, and its upgrade is on offer."""
    script = RUNNER if wiring.entry.is_fast else ROOT / "hooks" / f"{wiring.names[0]}.py"
    return wiring.scope.shell_word(script) in wiring.line and (
        wiring.entry.is_old_form or wiring.entry.is_fast
    )


def check(cwd: str) -> Iterator[Problem]:
    scopes = visible_scopes(cwd)
    wirings = survey(scopes)
    for scope in scopes:
        yield from _outdated(scope, wirings)
        yield from entries_gone(scope)
        yield from scripts_gone(scope)
    yield from _half_wired(wirings)
    if Path(config_dir(), "hooks").resolve() == ROOT:
        short = Path(config_dir(), "hooks", "security_guard.py")
        message = f"The hooks are in {ROOT / 'hooks'}. You can make the short path {short} work."
        yield Note("entries", message, short_path_fix(short.name))
    wirings = [wiring for wiring in wirings if not missing_scripts(wiring.entry, wiring.scope)]
    through_uv = [wiring for wiring in wirings if "uv run" in wiring.line]
    if through_uv and not shutil.which("uv"):
        wirings = [wiring for wiring in wirings if wiring not in through_uv]
        names = ", ".join(sorted({name for wiring in through_uv for name in wiring.names}))
        yield Problem("entries", f"uv is not on PATH, so these cannot start: {names}.", _fix(through_uv[0]))
    with ThreadPoolExecutor(PARALLEL_STARTS) as pool:
        # A command that several events share is started once, and judged where exit 2 matters.
        wirings.sort(key=lambda wiring: wiring.entry.event in EXIT_2_EFFECTS)
        distinct = {(wiring.where, wiring.line): wiring for wiring in wirings}
        yield from filter(None, pool.map(_start, distinct.values()))
