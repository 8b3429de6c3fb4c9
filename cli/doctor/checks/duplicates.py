"""A hook that is wired twice: in two scopes, by hand as well, or through the plugin as well."""

from collections.abc import Iterator
from itertools import combinations

from cli.doctor.problem import Problem
from cli.wiring.entries import PLAIN_MATCHER
from cli.wiring.scopes import visible_scopes
from cli.wiring.survey import Wiring, survey


def _overlap(first: Wiring, second: Wiring) -> bool:
    if first.where == second.where and first.entry.handler.get("if") != second.entry.handler.get("if"):
        return False
    matchers = [str(wiring.entry.matcher or "*") for wiring in (first, second)]
    if all(map(PLAIN_MATCHER.fullmatch, matchers)) and set(matchers[0].split("|")).isdisjoint(
        matchers[1].split("|")
    ):
        return False
    return first.entry.event == second.entry.event


def _fix(names: str, first: Wiring, second: Wiring) -> str:
    ours = [wiring.scope for wiring in (first, second) if not wiring.by_hand and not wiring.plugin_root]
    if len(ours) == 2 and ours[0] == ours[1]:
        return ours[0].repair_command
    if ours:
        return f"hookrack uninstall {names}{ours[-1].flag}"
    return f"Delete the entry that you wrote in {first.scope.settings_path}."


def check(cwd: str) -> Iterator[Problem]:
    doubles: dict[tuple[str, str], tuple[Wiring, Wiring, set[str]]] = {}
    for first, second in combinations(survey(visible_scopes(cwd)), 2):
        if (names := set(first.names) & set(second.names)) and _overlap(first, second):
            doubles.setdefault((first.where, second.where), (first, second, set()))[2].update(names)
    for first, second, names in doubles.values():
        yield Problem(
            "twice",
            f"Wired twice ({first.where}; {second.where}): {', '.join(sorted(names))}. "
            "Unless the two commands are identical, both run.",
            _fix(" ".join(sorted(names)), first, second),
        )
