"""The refusals that `hookrack allow` has excused: one rule, for one exact command or one use of a file."""

import os

from utils.danger.rules import ALWAYS_ASKED_RULES, Finding
from utils.jsontypes import JsonObject
from utils.paths import is_within, resolve_links, work_tree
from utils.protocol import Event

# What these do is the same in every folder. `terraform destroy` and `git reset --hard` are not.
_KINDS_WITHOUT_A_PLACE = ("pipe-to-shell", "kill")


def exception_call(event: Event) -> JsonObject:
    """How an exception names a tool call. Secrets are masked as in the log, so that none is stored."""
    from utils.redact import redact

    if command := event.input_text("command").strip():
        # The retry that asks the person is the same command.
        untagged = command.removesuffix("ALLOW_DANGER").rstrip()
        is_tagged = untagged != command and untagged.endswith((" #", "\n#"))
        return {"command": redact(untagged[:-1].rstrip() if is_tagged else command)}
    given = next(filter(None, map(event.input_text, ("file_path", "notebook_path", "path"))), ".")
    path = os.path.normpath(os.path.join(event.cwd, os.path.expanduser(given)))
    return {"tool": event.tool_name, "path": path}


def _pushed_branch(command: str, cwd: str) -> str:
    """The branch that is checked out, if this is a push that names no other."""
    words = command.split()
    refs = [word for word in words[words.index("push") :] if word[0] != "-"][2:] if "push" in words else None
    if refs not in ([], ["HEAD"], ["+HEAD"]) or "git" not in words or not (root := work_tree(cwd)):
        return ""
    from utils.rules.git_calls import branch_on_disk

    return branch_on_disk(root)


def exception_in_folder(call: JsonObject, rule: str, cwd: str) -> JsonObject:
    """A folder in home is written from `~`, since people sync their settings between machines."""
    folder, home = resolve_links(cwd or os.getcwd()), resolve_links(os.path.expanduser("~"))
    folder = "~" + folder[len(home) :] if is_within(folder, home) else folder
    return {"rule": rule, **call} | ({"folder": folder.replace(os.sep, "/")} if "command" in call else {})


def exception_for(call: JsonObject, finding: Finding, cwd: str) -> JsonObject:
    """With the path that the command was aimed at, or else its folder and branch.

    The same words may mean something else in another place.
    """
    exception = {"rule": finding.rule, **call}
    if "command" not in call or finding.kind in _KINDS_WITHOUT_A_PLACE:
        return exception
    if finding.target.startswith(("/", "~")) and " " not in finding.target:  # with one, it may be a command
        return exception | {"target": finding.target}
    branch = _pushed_branch(finding.command, cwd)
    return exception_in_folder(call, finding.rule, cwd) | ({"target": branch} if branch else {})


def excused_findings(event: Event, findings: list[Finding], exceptions: list[JsonObject]) -> list[Finding]:
    call = exception_call(event)
    return [
        found
        for found in findings
        if found.rule not in ALWAYS_ASKED_RULES
        and (
            exception_for(call, found, event.cwd) in exceptions
            or exception_in_folder(call, found.rule, event.cwd) in exceptions
            or {"rule": found.rule, **call} in exceptions
        )
    ]
