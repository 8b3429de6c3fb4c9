"""Read and change settings, for every project or for this one alone.

A key is hooks.HOOK.NAME, or HOOK.NAME for short. Every value is stored in your own hookrack.json.
"""

import argparse
import difflib
import json
import os
import re
import shlex
import shutil

from cli.catalog import hook_name
from cli.config.declarations import declared_settings
from cli.config.user_file import edit_setting
from cli.terminal import print_json, say, warn
from utils.command import add_verb
from utils.config import Setting, Settings, config_layers, user_config_path
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.paths import project_root
from utils.redact import redact

EXAMPLE = 'hookrack config set --project verify_before_done.command "npm test"'
SWITCH_WORDS = dict.fromkeys(("true", "on", "yes"), True) | dict.fromkeys(("false", "off", "no"), False)
SOURCE_NAMES = {
    "default": "default",
    "user": "you",
    "repository": "the project's file",
    "project": "you, for this project",
}


def _unknown(what: str, typed: str, known: list[str]) -> UserError:
    close = difflib.get_close_matches(typed, known, n=1)
    hint = f"Did you mean {close[0]}?" if close else "`hookrack config list` shows what there is."
    return UserError(f"There is no {what} {typed!r}. {hint}")


def _split_key(typed: str) -> tuple[str, str]:
    section, _, key = typed.strip().lower().replace("-", "_").removeprefix("hooks.").partition(".")
    return section, key


def _find_setting(typed: str) -> tuple[Settings, str]:
    declared, (section, key) = declared_settings(), _split_key(typed)
    if section in declared and key in declared[section].keys:
        return declared[section], key
    known = [f"{name}.{key}" for name, settings in declared.items() for key in settings.keys]
    raise _unknown("setting", typed.removeprefix("hooks."), known)


def _list_items(key: str, typed: str) -> list[str]:
    """A whole list that was typed as one argument: a command line, or names with commas between."""
    if key == "command" and not shutil.which(os.path.expanduser(typed)):
        try:
            return shlex.split(typed.replace("\\", "\\\\") if os.name == "nt" else typed)
        except ValueError as error:
            raise UserError(f"That command cannot be read: {error}. Nothing was changed.") from None
    return typed.replace(",", " ").split() if re.fullmatch(r"[\w-]+(?:, ?[\w-]+)+", typed) else [typed]


def _parse_value(key: str, setting: Setting, words: list[str]) -> object:
    """What the words stand for, given the setting's type. What stands for nothing is left to validation."""
    if isinstance(setting.default, list) and not words[0].lstrip().startswith(("[", "{")):
        return words if words[1:] else _list_items(key, words[0])
    if words[1:]:
        raise UserError("This setting takes one value. Put quotes around it if it has spaces.")
    if isinstance(setting.default, str):
        return words[0]
    if isinstance(setting.default, bool):
        return SWITCH_WORDS.get(words[0].strip().lower(), words[0])
    try:
        value = json.loads(words[0])
    except (ValueError, RecursionError):
        return words[0]
    return words[0] if value is None else value


def _rows(settings: Settings) -> list[JsonObject]:
    """Each key's value in this folder, and the last place that set it."""
    cwd = os.getcwd()
    values, sources = settings.load(cwd), dict.fromkeys(settings.keys, "default")
    for layer in config_layers(cwd):
        section = layer.sections.get(settings.section)
        for key, value in section.items() if isinstance(section, dict) else ():
            if not settings.problem_with(key, value, layer.source):
                sources[key] = layer.source
    return [
        {
            "key": f"hooks.{settings.section}.{key}",
            "value": values[key],
            "source": sources[key],
            "default": setting.default,
            "purpose": setting.purpose,
        }
        for key, setting in settings.keys.items()
    ]


def _warn_of_problems(*sections: Settings) -> None:
    for problem in dict.fromkeys(p for settings in sections for p in settings.inspect(os.getcwd())[1]):
        warn(f"ignored: {problem}")


def _hide_secrets(key: str, value: object) -> object:
    """A list of all settings ends up in screenshots and conversations. `get` shows the one asked for."""
    if not isinstance(value, str):
        return value
    return "(hidden)" if value and key.endswith(("token", "password", "api_key")) else redact(value)


def _get(options: argparse.Namespace) -> int:
    settings, key = _find_setting(options.key)
    _warn_of_problems(settings)
    value = settings.load(os.getcwd())[key]
    if options.json:
        print_json(value)
    else:
        say(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return 0


def _list(options: argparse.Namespace) -> int:
    declared = declared_settings()
    if options.hook:
        name = hook_name(options.hook.removeprefix("hooks."))
        if name not in declared:
            raise _unknown("hook with settings called", name, list(declared))
        declared = {name: declared[name]}
    _warn_of_problems(*declared.values())
    wanted = (
        {"project"} if options.project else SOURCE_NAMES.keys() - ({"default"} if options.changed else set())
    )
    rows = [row for settings in declared.values() for row in _rows(settings) if row["source"] in wanted]
    for row in rows:
        row["value"] = _hide_secrets(row["key"], row["value"])
    if options.json:
        print_json(rows)
    elif not rows:
        say("Nothing is set for this project alone." if options.project else "Every setting has its default.")
    else:
        for row in rows:
            origin = "" if row["source"] == "default" else f"  (set by {SOURCE_NAMES[row['source']]})"
            say(
                f"{row['key']} = {json.dumps(row['value'], ensure_ascii=False)}{origin}",
                "bold" if origin else None,
            )
            if options.hook:
                say(f"    {row['purpose']}", "dim")
    return 0


def _report(settings: Settings, key: str, done: str, project: bool) -> None:
    scope = f" for {project_root(os.getcwd())}" if project else ""
    say(f"hooks.{settings.section}.{key} {done}{scope} in {user_config_path()}.")
    row = next(row for row in _rows(settings) if row["key"].endswith(f".{key}"))
    shown = json.dumps(_hide_secrets(key, row["value"]), ensure_ascii=False)
    origin = "the default" if row["source"] == "default" else f"set by {SOURCE_NAMES[row['source']]}"
    say(f"Here it is now {shown} ({origin}).")


def _set(options: argparse.Namespace) -> int:
    settings, key = _find_setting(options.key)
    value = _parse_value(key, settings.keys[key], options.value)
    edit_setting(settings, key, lambda _: value, os.getcwd() if options.project else None)
    _report(settings, key, "is set", options.project)
    return 0


def _unset(options: argparse.Namespace) -> int:
    project = os.getcwd() if options.project else None
    declared, (section, key) = declared_settings(), _split_key(options.key)
    settings = declared.get(section)
    if settings and key not in settings.keys and edit_setting(settings, key, lambda _: None, project):
        say(f"hooks.{section}.{key}, which is not a setting, is removed from {user_config_path()}.")
        return 0
    settings, key = _find_setting(options.key)
    removed = edit_setting(settings, key, lambda _: None, project)
    _report(settings, key, "is removed" if removed else "was not set", options.project)
    return 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND")
    get = add_verb(
        verbs,
        "get",
        "Print the value that holds in this folder.",
        "hookrack config get stop_guard.max_blocks",
        _get,
    )
    change = add_verb(verbs, "set", "Check a value, and store it.", EXAMPLE, _set)
    unset = add_verb(
        verbs, "unset", "Remove a stored value.", "hookrack config unset stop_guard.max_blocks", _unset
    )
    listing = add_verb(
        verbs,
        "list",
        "Show the settings that hold in this folder, and who set them.",
        "hookrack config list --changed",
        _list,
    )
    for verb in (get, change, unset):
        verb.add_argument("key", metavar="KEY", help="HOOK.NAME")
    change.add_argument(
        "value",
        nargs="+",
        metavar="VALUE",
        help="text, a number, true or false, JSON, or the items of a list",
    )
    for verb in (change, unset):
        verb.add_argument(
            "--project",
            action="store_true",
            help="for this project alone, where a list adds to your general one",
        )
    get.add_argument("--project", action="store_true", help=argparse.SUPPRESS)  # it always counts
    listing.add_argument("hook", nargs="?", metavar="HOOK", help="only this hook's, with what each is for")
    listing.add_argument("--changed", action="store_true", help="only those that someone has set")
    listing.add_argument("--project", action="store_true", help="only those set for this project alone")
    for verb in (get, listing):
        verb.add_argument("--json", action="store_true", help="print JSON")


def run(options: argparse.Namespace) -> int:
    options.show_help()
    return 0
