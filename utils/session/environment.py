"""Choosing this machine's environment by env-configs/rules.json, and reading its values."""

import glob
import os
import re
import socket
import sys
from fnmatch import fnmatchcase

from utils.errors import UserError
from utils.files import read_edited_json
from utils.jsontypes import JsonObject
from utils.paths import config_dir

DEFAULT_ENVIRONMENT = "default"
_SYSTEM_NAMES = {"linux": "linux", "macos": "darwin", "darwin": "darwin", "windows": "win32"}


class MachineEnvironment:
    def __init__(self, lineage: list[str], values: JsonObject) -> None:
        self.name = lineage[0]
        self.lineage = lineage  # itself, then what it extends, and so on
        self.values = values


def env_config_path(file_name: str) -> str:
    return os.path.join(config_dir(), "env-configs", file_name)


def _hostname_matches(pattern: str) -> bool:
    host = socket.gethostname().lower()
    return any(fnmatchcase(name, pattern.lower()) for name in (host, host.partition(".")[0]))


def _path_matches(pattern: str) -> bool:
    path = os.path.join(config_dir(), os.path.expanduser(pattern))
    return os.path.exists(path) or any(glob.iglob(path))


def _variable_matches(pattern: str) -> bool:
    name, _, wanted = pattern.partition("=")
    return fnmatchcase(os.environ.get(name.strip(), ""), wanted.strip() or "?*")


_RULE_CONDITIONS = {
    "hostname": _hostname_matches,
    "path": _path_matches,
    "variable": _variable_matches,
    "os": lambda system: _SYSTEM_NAMES[system.lower()] == sys.platform,
}


def _environment_name(name: object, where: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w .-]*", name.strip()) or name == "rules":
        raise UserError(f'{where} must name an environment, such as "laptop" for laptop.json.')
    return name.strip()


def _rule_conditions(rule: JsonObject, where: str) -> dict[str, list[str]]:
    conditions = {}
    for key, value in rule.items():
        if key in ("env", "comment"):
            continue
        if key not in _RULE_CONDITIONS:
            raise UserError(
                f'{where}: "{key}" is not a condition (there are: {", ".join(_RULE_CONDITIONS)}).'
            )
        choices = value if isinstance(value, list) else [value]
        if not all(isinstance(choice, str) and choice.strip() for choice in choices):
            raise UserError(f'{where}: "{key}" must be some text, or a list of texts.')
        conditions[key] = [choice.strip() for choice in choices]
        if key == "os" and not all(choice.lower() in _SYSTEM_NAMES for choice in conditions[key]):
            raise UserError(f'{where}: "os" must be linux, macos or windows.')
    return conditions


def _chosen_environment() -> str:
    """The first rule that matches wins. All are checked, so that a typo shows on the machine that made it."""
    path = env_config_path("rules.json")
    content = read_edited_json(path)
    if unknown := sorted(content.keys() - {"rules", "default", "comment"}):
        raise UserError(f'{path}: "{unknown[0]}" is not known here (there are: rules, default).')
    rules = content.get("rules", [])
    if not isinstance(rules, list) or not all(isinstance(rule, dict) for rule in rules):
        raise UserError(f'{path}: "rules" must be a list of objects.')
    checked = [
        (
            _environment_name(rule.get("env"), f'{path}: rule {number}: "env"'),
            _rule_conditions(rule, f"{path}: rule {number}"),
        )
        for number, rule in enumerate(rules, 1)
    ]
    default = _environment_name(content.get("default", DEFAULT_ENVIRONMENT), f'{path}: "default"')
    for name, conditions in checked:
        if all(any(map(_RULE_CONDITIONS[key], choices)) for key, choices in conditions.items()):
            return name
    return default


def _merged_deeply(base: JsonObject, over: JsonObject) -> JsonObject:
    merged = dict(base)
    for key, value in over.items():
        both_objects = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged_deeply(base[key], value) if both_objects else value
    return merged


def detect_environment() -> MachineEnvironment:
    lineage = [_chosen_environment()]
    values: JsonObject = {}
    while True:
        name = lineage[-1]
        path = env_config_path(f"{name}.json")
        if not (
            name == DEFAULT_ENVIRONMENT
            or os.path.exists(path)
            or os.path.exists(env_config_path(f"{name}.md"))
        ):
            named_by = env_config_path(f"{lineage[-2] if lineage[1:] else 'rules'}.json")
            raise UserError(f'{named_by} names "{name}", but there is no {name}.json or {name}.md beside it.')
        own = read_edited_json(path)
        parent = own.pop("extends", None)
        values = _merged_deeply(own, values)
        if parent is None:
            return MachineEnvironment(lineage, values)
        lineage.append(_environment_name(parent, f'{path}: "extends"'))
        if lineage[-1] in lineage[:-1]:
            raise UserError(f'{path}: "extends" makes a cycle: {" -> ".join(lineage)}.')
