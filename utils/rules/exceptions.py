"""The refusals that `hookrack allow` has excused: one rule, for one exact command or one use of a file."""

import os

from utils.danger.rules import ALWAYS_ASKED_RULES, Finding
from utils.jsontypes import JsonObject
from utils.protocol import Event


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


def exception_for(call: JsonObject, finding: Finding) -> JsonObject:
    """With the path that the command was aimed at, since a relative one means another in another folder."""
    is_path = "command" in call and finding.target.startswith(("/", "~"))
    return {"rule": finding.rule, **call} | ({"target": finding.target} if is_path else {})


def excused_findings(event: Event, findings: list[Finding], exceptions: list[JsonObject]) -> list[Finding]:
    call = exception_call(event)
    return [
        finding
        for finding in findings
        if finding.rule not in ALWAYS_ASKED_RULES
        and (exception_for(call, finding) in exceptions or {"rule": finding.rule, **call} in exceptions)
    ]
