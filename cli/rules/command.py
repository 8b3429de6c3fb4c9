"""List, test, try and switch your own rules for the security guard, and the packs that come with it."""

import argparse
import json
import os
from pathlib import Path

from cli.config.user_file import edit_setting
from cli.log.decisions import start_of_period
from cli.rules.examples import run_examples
from cli.rules.files import Draft, require_own_ids, rules_folder, shipped_packs
from cli.terminal import counted, print_json, print_table, say, warn
from cli.wiring.scopes import visible_scopes
from cli.wiring.survey import survey
from utils.command import add_verb
from utils.danger.settings import GUARD_SETTINGS
from utils.errors import UserError
from utils.files import read_edited_json, write_atomically
from utils.jsontypes import JsonObject
from utils.paths import is_within, session_root
from utils.rules.loading import CustomRule

EXAMPLE = "hookrack rules list\nhookrack rules try protect-main\nhookrack rules add protect-main"
SOURCE_HELP = "a pack, a JSON or TOML file, or - for stdin"


def _own_rules() -> tuple[list[CustomRule], list[str], list[str]]:
    """The rules that reach this folder, the ids that are switched off, and the problems."""
    settings, problems = GUARD_SETTINGS.inspect(os.getcwd())
    rules, off = settings.get("rules", []), settings["disabled_rules"]
    return rules, off + [rule.id for rule in rules if "custom" in off], problems


def _list(options: argparse.Namespace) -> int:
    rules, off, problems = _own_rules()
    ids = {rule.id for rule in rules} - set(off)
    packs = [
        {"pack": name, "on": any(rule["id"] in ids for rule in pack["rules"]), "about": pack["description"]}
        for name, pack in shipped_packs().items()
    ]
    if options.json:
        listed = [r.entry | {"action": r.action, "on": r.id in ids, "source": r.place} for r in rules]
        print_json({"rules": listed, "packs": packs, "problems": problems})
        return 0
    for rule in rules:
        state = rule.action if rule.id in ids else "off"
        say(f"{rule.id} ({state}): {rule.subject}", "bold" if rule.id in ids else "dim")
        say(f"    {rule.reason}\n    {rule.place}")
    say("" if rules else "You have no rules of your own here. In Claude Code, /rule writes one.\n")
    rows = ((pack["pack"], "on" if pack["on"] else "off", pack["about"]) for pack in packs)
    print_table(("Pack", "State", "What `hookrack rules add PACK` does"), rows)
    for problem in problems:
        warn(problem)
    return 0


def _rules_called(name: str, rules: list[CustomRule]) -> list[CustomRule]:
    """By id, or all of one file by its name."""
    by_id = [rule for rule in rules if rule.id == name]
    return by_id or [r for r in rules if os.path.isfile(r.place) and Path(r.place).stem == name]


def _show(options: argparse.Namespace) -> int:
    rules = _rules_called(options.name, _own_rules()[0]) or Draft(options.name).rules
    print_json(rules[0].entry if len(rules) == 1 else {"rules": [rule.entry for rule in rules]})
    return 0


def _failures(results: list[JsonObject]) -> list[str]:
    return [
        f"{result['rule']} should {result['expected']}: {result['example']}"
        for result in results
        if not result["ok"]
    ]


def _print_examples(rules: list[CustomRule], results: list[JsonObject]) -> None:
    for failure in _failures(results):
        say(f"FAILED  {failure}", "red")
    if untested := {rule.id for rule in rules} - {result["rule"] for result in results}:
        say(f"No examples in: {', '.join(sorted(untested))}", "yellow")
    held = sum(result["ok"] for result in results)
    say(f"{held} of {counted(len(results), 'example')} held, in {counted(len(rules), 'rule')}.")


def _test(options: argparse.Namespace) -> int:
    own, _, problems = _own_rules()
    rules, problems = ([], []) if options.names else (own, problems)
    for name in options.names:
        if found := _rules_called(name, own):
            rules += found
            continue
        for source in sorted(map(str, Path(name).glob("*.json"))) if os.path.isdir(name) else [name]:
            draft = Draft(source)
            rules, problems = rules + draft.rules, problems + draft.problems
    results = [result for rule in rules for result in run_examples(rule)]
    ok = not problems and not _failures(results)
    if options.json:
        print_json({"ok": ok, "examples": results, "problems": problems})
    else:
        for problem in problems:
            say(f"BROKEN  {problem}", "red")
        _print_examples(rules, results)
    return int(not ok)


def _try(options: argparse.Namespace) -> int:
    from cli.rules.history import print_history, replay_rules

    if not (rules := _rules_called(options.source, _own_rules()[0])):
        draft = Draft(options.source)
        draft.require_sound()
        rules = draft.rules
    results = [result for rule in rules for result in run_examples(rule)]
    history = replay_rules(rules, options.paths, start_of_period(options.since), options.project)
    if options.json:
        print_json({"ok": not _failures(results), "examples": results, "history": history})
    else:
        _print_examples(rules, results)
        print_history(history, rules)
        for warning in history["warnings"]:
            warn(warning)
        say("Nothing was changed.", "dim")
    return int(bool(_failures(results)))


def _switch(ids: list[str], off: bool, project: bool) -> bool:
    def change(old: object) -> list[object] | None:
        kept = [name for name in (old if isinstance(old, list) else []) if off or name not in ids]
        return kept + [name for name in ids if off and name not in kept] or None

    return edit_setting(GUARD_SETTINGS, "disabled_rules", change, os.getcwd() if project else None)


def _add(options: argparse.Namespace) -> int:
    draft = Draft(options.source)
    draft.require_sound()
    if failures := _failures([result for rule in draft.rules for result in run_examples(rule)]):
        raise UserError("\n".join(["Nothing was added, since these examples fail:", *failures]))
    path = rules_folder(options.project) / draft.file_name
    if options.project and not is_within(os.path.realpath(path), session_root(os.getcwd())):
        raise UserError(f"{path} is a link out of the repository.")
    if path.exists() and not options.replace and read_edited_json(path) != json.loads(draft.text):
        raise UserError(f"{path} exists and differs. Choose another id, or add --replace.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, draft.text, 0o644)
    off = _own_rules()[1]
    for rule in draft.rules:
        deed = "refuses" if rule.action == "deny" else "asks before"
        state = f"is added, but is off: see `hookrack rules enable {rule.id}`" if rule.id in off else "is on"
        say(
            f"{rule.id} {state}. It {deed} {rule.subject}"
            + (f" beside {rule.if_files[0]}." if rule.if_files else ".")
        )
    reach = "this project. Commit it to share it" if options.project else "every project"
    say(f"{path} holds for {reach}.")
    if not any("security_guard" in wiring.names for wiring in survey(visible_scopes())):
        warn("Claude Code obeys it only once the guard is on: hookrack install security_guard")
    return 0


def _enable(options: argparse.Namespace) -> int:
    rules, off, _ = _own_rules()
    ids = [rule.id for rule in _rules_called(options.name, rules)]
    if not ids and options.name in shipped_packs():
        return _add(argparse.Namespace(source=options.name, project=options.project, replace=False))
    if not ids and options.name not in off:
        raise UserError(f"{options.name!r} is not a pack, a rule of yours, or switched off.")
    ids = ids or [options.name]
    for project in (True,) if options.project else (True, False):
        _switch(ids, False, project)
    if not set(ids).isdisjoint(_own_rules()[1]):
        raise UserError(
            f"{options.name} is still off: see `hookrack config get security_guard.disabled_rules`."
        )
    say(f"{options.name} is on.")
    return 0


def _disable(options: argparse.Namespace) -> int:
    rules = _rules_called(options.name, _own_rules()[0])
    require_own_ids(rules)
    # In other projects, the id of this project's own rule would name nothing.
    home = str(rules_folder(project=False).parent / "hookrack")
    is_local = bool(rules) and all(not r.place.startswith(home) or 'projects["' in r.place for r in rules)
    project = options.project or is_local
    _switch([rule.id for rule in rules] or [options.name], True, project)
    say(f"{options.name} is off in {'this' if project else 'every'} project.")
    return 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND")
    listing, show, test, trial, add, enable, disable = (
        add_verb(verbs, name, description, f"hookrack rules {name} {example}".strip(), action)
        for name, description, example, action in (
            ("list", "Show the rules that reach this folder, and the packs.", "", _list),
            ("show", "Print a rule or a pack as JSON.", "no-verify", _show),
            ("test", "Run the rules' examples. No command in them is executed.", "", _test),
            ("try", "Show what a rule would have done in your past sessions.", "no-verify --since 30d", _try),
            ("add", "Check a rule or a pack, and switch it on.", "one-package-manager --project", _add),
            ("enable", "Switch on a rule that is off, or a pack.", "protect-main", _enable),
            (
                "disable",
                "Switch off a rule, your own or built in, or a pack.",
                "protect-main --project",
                _disable,
            ),
        )
    )
    for verb in (show, enable, disable):
        verb.add_argument("name", metavar="NAME", help="a rule's id, or a pack")
    test.add_argument(
        "names", nargs="*", metavar="NAME", help="ids, packs or files (default: all your rules)"
    )
    for verb in (trial, add):
        verb.add_argument("source", metavar="RULE", help=SOURCE_HELP)
    trial.add_argument("paths", nargs="*", metavar="PATH", help="transcripts (default: ~/.claude/projects)")
    trial.add_argument("--since", metavar="DATE", help="a date, as 2026-03-01, or an age: 12h, 30d, 2w")
    add.add_argument("--replace", action="store_true", help="overwrite a rule file of the same name")
    for verb in (trial, add, enable, disable):
        verb.add_argument("--project", action="store_true", help="for this project alone")
    for verb in (listing, test, trial):
        verb.add_argument("--json", action="store_true", help="print JSON")


def run(options: argparse.Namespace) -> int:
    options.show_help()
    return 0
