"""Excuse the security guard's last refusal, or one from the log, as narrowly as possible.

Only that exact command, or that tool on that file, is let past only the rules that stopped it.
A command that could mean something else in another folder is excused in this one alone.
"""

import argparse
import os
import textwrap

from cli.config.user_file import edit_setting
from cli.log.command import logged_decisions
from cli.log.offers import never_excused, offer_for_logged, why_not_excusable
from cli.terminal import print_json, say
from utils.command import confirmed
from utils.config import config_layers, user_config_path
from utils.danger.answer import gravest_first
from utils.danger.rules import ALWAYS_ASKED_RULES
from utils.danger.settings import GUARD_SETTINGS
from utils.danger.verdict import judge_tool_call
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.paths import project_root
from utils.protocol import Event
from utils.rules.exceptions import exception_call, exception_for, exception_in_folder
from utils.rules.sources import unknown_rule_problem

EXAMPLE = "hookrack allow --project\nhookrack allow 3fa9c1e --yes\nhookrack allow --command 'dropdb scratch'"
FILE_TOOLS = ("Read", "Grep", "Edit", "MultiEdit", "Write", "NotebookEdit")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("id", nargs="?", metavar="ID", help="a refusal in `hookrack log` (default: the last)")
    what.add_argument("--command", help="excuse this command instead")
    what.add_argument("--path", help="excuse --tool on this file instead")
    what.add_argument("--list", action="store_true", help="show what is excused here, with numbers")
    what.add_argument("--remove", metavar="N", type=int, help="take back number N of that list")
    parser.add_argument("--project", action="store_true", help="only in the project where it was refused")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask first")
    parser.add_argument("--tool", choices=FILE_TOOLS, default="Edit", help="with --path (default: Edit)")
    parser.add_argument("--cwd", metavar="FOLDER", help="where --command or --path applies (default: here)")
    parser.add_argument("--rule", default="", help="the rule to excuse, even if it would not fire now")
    parser.add_argument("--json", action="store_true", help="with --list, print JSON")


def _last_refusal() -> JsonObject:
    """This project's, if it has any: another session may have been refused since."""
    refusals = [
        decision
        for decision in logged_decisions(0)
        if decision["action"] in ("deny", "ask")
        # The agent's own attempt at this command is not what the person means to excuse.
        and not (decision["rule"] == "guard-config" and " allow" in decision["subject"])
    ]
    if not refusals:
        raise UserError("The log holds no refusal, so there is nothing to excuse.")
    root = project_root(os.getcwd())
    here = {cwd for cwd in {d["cwd"] for d in refusals} if cwd and project_root(cwd) == root}
    refusals = [decision for decision in refusals if decision["cwd"] in here] or refusals
    if why := why_not_excusable(refusals[-1]):
        earlier = next(filter(None, map(offer_for_logged, reversed(refusals))), "")
        raise UserError(
            f"The last refusal was not excused. {why}" + f" For the one before: {earlier}" * bool(earlier)
        )
    return refusals[-1]


def _logged_refusal(wanted: str) -> JsonObject:
    found = [decision for decision in logged_decisions(0) if decision["id"] == wanted.strip().lower()]
    if not found:
        raise UserError(
            f"The log has no entry {wanted!r}. `hookrack log` prints the command for each refusal."
        )
    if why := why_not_excusable(found[-1]):
        raise UserError(why)
    return found[-1]


def _chosen_call(options: argparse.Namespace) -> tuple[Event, str]:
    """The call, and the rule known to have stopped it."""
    if options.command is None and options.path is None:
        found = _logged_refusal(options.id) if options.id is not None else _last_refusal()
        tool, subject, cwd, rule = found["tool"], found["subject"], found["cwd"], found["rule"]
    else:
        tool, subject = ("Bash", options.command) if options.path is None else (options.tool, options.path)
        cwd, rule = os.path.abspath(os.path.expanduser(options.cwd or ".")), options.rule
    given = {"file_path" if tool in FILE_TOOLS else "command": subject}
    given |= {"output_mode": "content", "pattern": "."} if tool == "Grep" else {}
    return Event({"cwd": cwd or os.getcwd(), "tool_name": tool, "tool_input": given}), rule


def _needed_exceptions(event: Event, rule: str) -> tuple[list[JsonObject], list[str]]:
    """One for each thing that stops the call today, and what the guard says of each."""
    settings = GUARD_SETTINGS.load(event.cwd)
    context, call = judge_tool_call(event, settings), exception_call(event)
    rules = [found.rule for found in context.findings + context.excused]
    if grave := ALWAYS_ASKED_RULES.intersection([*rules, rule]):
        raise UserError(never_excused(min(grave)))
    stopping = [
        found
        for found in gravest_first(context.findings)
        if found.rule == rule or not (found.passes_once_saved and settings["save_and_pass"])
    ]
    needed = [exception_for(call, found, event.cwd) for found in stopping]
    if rule and rule not in rules:  # the files or the branch have changed since
        if problem := unknown_rule_problem([rule], settings.get("rule_ids", ())):
            raise UserError(f"The refusal {problem}.")
        needed.append(exception_in_folder(call, rule, event.cwd))
    needed = [one for i, one in enumerate(needed) if one not in needed[:i] + settings["exceptions"]]
    return needed, [f"[{found.rule}] {found.loss}" for found in stopping]


def _described(exception: JsonObject) -> str:
    call = exception.get("command") or f"{exception.get('tool')} {exception.get('path')}"
    return textwrap.indent(str(call), "    ")


def _reach(exceptions: list[JsonObject], project: str | None) -> str:
    rules = ", ".join(dict.fromkeys(str(exception.get("rule")) for exception in exceptions))
    targets = ", ".join(dict.fromkeys(str(one["target"]) for one in exceptions if "target" in one))
    where = f"in {project_root(project)}" if project else "in every project"
    if folder := next((one["folder"] for one in exceptions if "folder" in one), ""):
        where = f"when it is run in {folder}"
    return f"past {rules}, {where}" + f", when it is aimed at {targets}" * bool(targets)


def _stored() -> list[tuple[JsonObject, str | None]]:
    """Each exception that holds here, with this folder if it is for this project alone."""
    stored = []
    for layer in config_layers(os.getcwd()):
        exceptions = GUARD_SETTINGS.merge([layer])[0]["exceptions"]
        stored += [(one, os.getcwd() if layer.source == "project" else None) for one in exceptions]
    return stored


def _list(as_json: bool) -> None:
    stored = _stored()
    if as_json:
        print_json([one | {"project": project and project_root(project)} for one, project in stored])
    elif not stored:
        say("Nothing is excused here.")
    else:
        for number, (exception, project) in enumerate(stored, 1):
            say(f"{number}. Let {_reach([exception], project)}:\n{_described(exception)}")


def _remove(number: int) -> None:
    stored = _stored()
    if not 0 < number <= len(stored):
        raise UserError(f"There is no number {number} in `hookrack allow --list`.")
    gone, project = stored[number - 1]
    edit_setting(
        GUARD_SETTINGS, "exceptions", lambda old: [one for one in old if one != gone] or None, project
    )
    say(f"This is no longer excused:\n{_described(gone)}")


def _excuse(options: argparse.Namespace) -> int:
    event, rule = _chosen_call(options)
    needed, objections = _needed_exceptions(event, rule)
    if not needed:
        say(f"The guard already lets this through. Nothing was changed.\n{_described(exception_call(event))}")
        return 0
    # Another repository's rule of the same id is another rule.
    local = {own.id for own in GUARD_SETTINGS.load(event.cwd).get("rules", []) if own.folder}
    project = event.cwd if options.project or local.issuperset(one["rule"] for one in needed) else None
    what = "exactly this command" if "command" in needed[0] else "this tool on this one file"
    summary = f"{what} {_reach(needed, project)}:\n{_described(needed[0])}"
    if not options.yes:
        say("\n".join([*objections, f"This would let {summary}"]))
        if not project and not any("folder" in one for one in needed):
            say("Add --project to keep it to this project.", "dim")
        if not confirmed("Allow it?"):
            say("Nothing was changed. Add --yes to allow it without being asked.")
            return 1
    edit_setting(
        GUARD_SETTINGS, "exceptions", lambda old: [*(old if isinstance(old, list) else []), *needed], project
    )
    say(f"The guard now lets {summary}")
    say(f"All else is judged as before. It is stored in {user_config_path()}.", "dim")
    say("To take it back: `hookrack allow --list`, then `hookrack allow --remove N`.", "dim")
    return 0


def run(options: argparse.Namespace) -> int:
    if options.list:
        _list(options.json)
    elif options.remove is not None:
        _remove(options.remove)
    else:
        return _excuse(options)
    return 0
