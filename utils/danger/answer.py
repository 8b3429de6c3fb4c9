"""From findings to an answer: refuse, ask the person, or honour the opt-out."""

from utils.danger.context import GuardContext
from utils.danger.rules import ALWAYS_ASKED_RULES, Finding
from utils.protocol import Event, Reply, ask, deny, opted_out

GUARD_TAG = "ALLOW_DANGER"
_FINDINGS_SHOWN = 3


def gravest_first(findings: list[Finding]) -> list[Finding]:
    """Each distinct finding once."""
    distinct = {(finding.rule, finding.loss): finding for finding in findings}
    return sorted(
        distinct.values(), key=lambda finding: (finding.uncertain, finding.rule not in ALWAYS_ASKED_RULES)
    )


def _describe(findings: list[Finding]) -> str:
    from utils.redact import redact
    from utils.text import printable

    lines = [f"security_guard [{f.rule}]: {f.loss}\nSafer: {f.safer}" for f in findings[:_FINDINGS_SHOWN]]
    if findings[_FINDINGS_SHOWN:]:
        lines.append(f"There are {len(findings) - _FINDINGS_SHOWN} more like these.")
    return printable(redact("\n".join(lines)))


def guard_reply(event: Event, context: GuardContext) -> Reply | None:
    if not context.findings:
        return None
    from utils.shell.tags import has_tag

    findings = gravest_first(context.findings)
    rule, reason, command = findings[0].rule, _describe(findings), event.input_text("command")
    if not command:  # a file tool has no room for a tag
        return ask(
            f"{reason}\nTo stop being asked, the user can add the path to hooks.security_guard.allow_paths.",
            rule,
        )
    tag_passes = context.settings["tag_passes"] and ALWAYS_ASKED_RULES.isdisjoint(f.rule for f in findings)
    if has_tag(command, GUARD_TAG):
        if tag_passes:
            return opted_out(rule)
        reply = ask(f"{reason}\nThe agent added # {GUARD_TAG}, so this is for the user to decide.", rule)
        reply.overridden = True
        return reply
    if findings[0].uncertain:
        doubt = (
            ""
            if rule == "too-large"
            else "Part of this command could not be parsed, and it may be dangerous.\n"
        )
        return ask(doubt + reason, rule)
    outcome = "it will then run" if tag_passes else "the user will then be asked"
    return deny(
        f"{reason}\nIf this is really wanted, add the comment `# {GUARD_TAG}` to the command: {outcome}.",
        rule,
    )
