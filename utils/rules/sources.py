"""Gathering the rules in force from the layers of settings and the rule folders."""

import os
from collections.abc import Iterable

from utils.config import ConfigLayer, Settings
from utils.jsontypes import JsonObject
from utils.rules.loading import RuleSet


def built_in_names() -> set[str]:
    """The ids and kinds that `disabled_rules` takes, apart from the ids of the user's rules."""
    from utils.danger.rules import GUARD_RULES

    return {*GUARD_RULES, *(kind for kind, _, _ in GUARD_RULES.values()), "custom"}


def unknown_rule_problem(names: list[str], own_ids: Iterable[str]) -> str | None:
    unknown = set(names).difference(own_ids, built_in_names())
    where = "see `hookrack explain --rules` and `hookrack rules list`"
    return f"names no rule or kind: {', '.join(sorted(unknown))} ({where})" if unknown else None


def settings_with_rules(
    settings: Settings, layers: list[ConfigLayer], folders: dict[str, str]
) -> tuple[JsonObject, list[str]]:
    """The two lists are checked here item by item, so that one mistake does not cost a whole list.

    `folders` maps each rule folder to the project that brought it. Rules only add up: none replaces another.
    """
    found, entries, disabled = RuleSet(), [], {}
    for layer in layers:
        section, place = layer.sections.get(settings.section), f"{layer.place}.{settings.section}"
        if not isinstance(section, dict):
            continue
        if isinstance(section.get("custom_rules"), list):
            entries += section["custom_rules"]
            # The place of a repository's layer begins with PROJECT/.claude/hookrack.json.
            project = os.path.dirname(os.path.dirname(layer.place)) if layer.source == "repository" else ""
            found.add_entries(section.pop("custom_rules"), f"{place}.custom_rules", project)
        names = section.get("disabled_rules")
        if layer.source != "repository" and isinstance(names, list) and all(type(n) is str for n in names):
            disabled[f"{place}.disabled_rules"] = section.pop("disabled_rules")
    distinct: dict[str, str] = {}
    for folder in folders:
        distinct.setdefault(os.path.realpath(folder), folder)
    for folder in distinct.values():
        found.add_folder(folder, folders[folder])
    values, problems = settings.merge(layers)
    values["custom_rules"] = entries
    values["disabled_rules"] = [name for names in disabled.values() for name in names]
    problems += found.problems
    for place, names in disabled.items():
        if problem := unknown_rule_problem(names, found.ids):
            problems.append(f"{place} {problem}.")
    values |= {"rule_ids": found.ids} if found.ids else {}
    return values | ({"rules": found.rules} if found.rules else {}), problems
