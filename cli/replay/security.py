"""The security guard on a past call: without git, and frank about what it could not know."""

import os

from cli.log.decisions import config_line, line_that_disables
from cli.log.offers import offer_for_call
from cli.replay.history import PastEvent
from cli.replay.outcome import Outcome, settings_in
from utils.danger.answer import guard_reply
from utils.danger.context import GuardContext
from utils.danger.path_cache import PathCache
from utils.danger.rules import Finding
from utils.danger.settings import GUARD_SETTINGS, is_everyday_command
from utils.danger.verdict import judge_tool_call
from utils.jsontypes import JsonObject
from utils.protocol import Event
from utils.redact import contains_secret
from utils.transcript.entries import text_at

_RULES_THAT_LOOK_AT_FILES = ("delete-outside", "delete-failed-cd", "startup-file", "secret-destroy")
_RULES_THAT_FIND_THE_PROJECT = ("delete-project", "delete-history")
_REMEMBERED_PASSES = 100_000
_passed: set[int] = set()  # agents run the same few commands over and over
_paths = PathCache()  # the files stand still while a replay runs


def _narrowest_silence(event: Event, context: GuardContext) -> str:
    """Allow just this command or file, if a trial shows that to be enough. Otherwise drop the rules."""
    if command := event.input_text("command"):
        key, allowed = "allow_commands", list(dict.fromkeys(found.command for found in context.findings))
        # What a variable holds today is no part of the past, and may be private.
        usable = all(text and (text in command or "$" not in command) for text in allowed)
    else:
        path = os.path.join(event.cwd, event.input_text("file_path") or event.input_text("path"))
        key, allowed, usable = "allow_paths", [path], True
    # In the setting, the `*` of `rm -rf *` would allow every path.
    if usable and not any(set(text) & set("*?[") or contains_secret(text) for text in allowed):
        trial: JsonObject = context.settings | {key: context.settings[key] + allowed}
        if not judge_tool_call(event, trial, False, _paths).findings:
            return config_line("security_guard", **{key: allowed})
    return line_that_disables("security_guard", *(found.rule for found in context.findings))


def _doubt_about(found: Finding, context: GuardContext) -> str:
    if context.git_answers and found.kind.startswith("git"):
        return "Depends on the work tree at that time. Installed, the guard asks git, and may let it pass."
    if found.at_risk:
        return "Depends on the files at that time. Installed, the guard looks at them, and may say nothing."
    if found.rule in ("secret-print", "secret-send") and ".env" in found.loss:
        return "Depends on what the file held. Installed, the guard lets lines with no secret through."
    if found.rule == "db-reset" and "test" in context.source:
        return "Depends on the project's settings. Installed, the guard lets a test database be reset."
    if found.rule in _RULES_THAT_LOOK_AT_FILES + _RULES_THAT_FIND_THE_PROJECT:
        if not os.path.isdir(context.cwd):
            return "Its folder is gone, so it was judged without the work tree."
        if found.rule in _RULES_THAT_LOOK_AT_FILES:
            return "Judged by the files as they are today, which may not be as they were."
    return ""


def forget_passes() -> None:
    global _paths
    _passed.clear()
    _paths = PathCache()


def with_past_branch(past: PastEvent) -> Event:
    """The transcript says which branch was checked out, and rules may depend on it."""
    past.event.payload["git_branch"] = text_at(past.entry.record, "gitBranch")
    return past.event


def judge_security(past: PastEvent) -> Outcome | None:
    event, settings = past.event, settings_in(GUARD_SETTINGS, past.project)[0]
    branch = "rules" in settings and with_past_branch(past).text("git_branch")
    command = event.input_text("command")
    given = command or (*event.tool_input, *map(str, event.tool_input.values()))
    call = hash((past.project, event.cwd, branch, event.tool_name, given))
    if call in _passed or (event.tool_name == "Bash" and is_everyday_command(command, settings)):
        return None
    context = judge_tool_call(event, settings, False, _paths)
    if context.findings and (reply := guard_reply(event, context, dry_run=True)):
        doubts = [_doubt_about(found, context) for found in context.findings]
        doubt = doubts[0] if all(doubts) else ""  # one sure finding is enough to stop the call
        matched = next((found.command for found in context.findings if found.rule == reply.rule), "")
        silence = "" if reply.action == "saved" else _narrowest_silence(event, context)
        allow = offer_for_call(event, context, reply.rule) if reply.action in ("deny", "ask") else ""
        return Outcome(reply, silence, doubt, bool(doubt), matched, allow)
    if len(_passed) >= _REMEMBERED_PASSES:
        forget_passes()
    _passed.add(call)
    return None
