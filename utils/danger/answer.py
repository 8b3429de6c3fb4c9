"""From findings to an answer: save and pass, refuse, ask the person, or honour the opt-out."""

from utils.danger.context import GuardContext
from utils.danger.rules import ALWAYS_ASKED_RULES, Finding
from utils.protocol import NOBODY_TO_ASK, Event, Reply, ask, deny, opted_out, saved_first

GUARD_TAG = "ALLOW_DANGER"
_FINDINGS_SHOWN = 3


def gravest_first(findings: list[Finding]) -> list[Finding]:
    """Each distinct finding once."""
    distinct = {(finding.rule, finding.loss, finding.only_asks): finding for finding in findings}
    return sorted(
        distinct.values(),
        key=lambda f: (f.passes_once_saved, f.only_asks, f.uncertain, f.rule not in ALWAYS_ASKED_RULES),
    )


def _describe(findings: list[Finding], with_safer: bool = True) -> str:
    from utils.redact import redact
    from utils.text import printable

    lines = [
        f"security_guard [{f.rule}]: {f.loss}" + (f"\nSafer: {f.safer}" if with_safer and f.safer else "")
        for f in findings[:_FINDINGS_SHOWN]
    ]
    if findings[_FINDINGS_SHOWN:]:
        lines.append(f"There are {len(findings) - _FINDINGS_SHOWN} more like these.")
    return printable(redact("\n".join(lines)))


class _Saving:
    """One attempt to save all that the findings put at risk. `problem` says why it fell short."""

    def __init__(self, event: Event, context: GuardContext, dry_run: bool) -> None:
        self.note = self.problem = ""
        risks = [found.at_risk for found in context.findings + context.excused if found.at_risk]
        if not risks or not context.settings["save_and_pass"]:
            return
        from utils.danger.saving import save_work
        from utils.text import printable

        try:
            restores = save_work(event, context, risks, dry_run)
        except Exception as error:  # a crash would let the command run unsaved
            self.problem = printable(f"\nIt could not be saved first: {error}.")
            return
        is_all = all(found.passes_once_saved for found in context.findings + context.excused)
        saved = "That work" if is_all else "The project's uncommitted work, but nothing else,"
        if dry_run:
            self.note = f"\n{saved} is saved first, and `hookrack undo` brings it back."
        elif restores:
            self.note = f"\n{saved} was saved first. If it is still wanted, this brings it back:\n"
            self.note += printable("\n".join(restores))


def _tag_passes(event: Event, context: GuardContext) -> bool:
    is_allowed = context.settings["tag_passes"] and not event.away
    return is_allowed and ALWAYS_ASKED_RULES.isdisjoint(found.rule for found in context.findings)


def _refusal(event: Event, context: GuardContext, reason: str, rule: str) -> Reply:
    if _tag_passes(event, context):
        outcome = "it will then run"
    elif event.can_ask:
        outcome = "the user will then be asked"
    else:
        return deny(f"{reason}\n{NOBODY_TO_ASK}", rule)
    return deny(
        f"{reason}\nIf this is really wanted, add the comment `# {GUARD_TAG}` to the command: {outcome}.",
        rule,
    )


def _question(event: Event, first: Finding, reason: str, tagged: bool) -> str:
    """The reason, with why the person is asked."""
    if tagged:
        return f"{reason}\nThe agent added # {GUARD_TAG}, so this is for the user to decide."
    if first.only_asks:
        return reason
    if not event.input_text("command"):  # a file tool has no room for a tag
        return (
            f"{reason}\nTo stop being asked, the user can run `hookrack allow`, or "
            "add the path to hooks.security_guard.allow_paths."
        )
    if first.rule == "too-large":
        return reason
    return f"Part of this command could not be parsed, and it may be dangerous.\n{reason}"


def _own_rules_only_ask(event: Event, context: GuardContext, dry_run: bool) -> _Saving | None:
    """The saving of the rest, if that leaves only questions. A rule that asks never softens a refusal."""
    rest = [found for found in context.findings if not found.only_asks]
    if len(rest) == len(context.findings):
        return None
    if rest and not (context.settings["save_and_pass"] and all(found.passes_once_saved for found in rest)):
        return None
    return _Saving(event, context, dry_run)


def _stop(event: Event, context: GuardContext, dry_run: bool, tried: _Saving | None) -> Reply:
    """The answer to what no snapshot makes harmless. What a person or the tag may let run is saved now."""
    from utils.shell.tags import has_tag

    findings = gravest_first(context.findings)
    rule, command = findings[0].rule, event.input_text("command")
    reason, tagged = _describe(findings), has_tag(command, GUARD_TAG)
    asking = _own_rules_only_ask(event, context, dry_run)
    tried = tried or asking
    problem = tried.problem if tried else ""
    if tagged and _tag_passes(event, context):
        note = (tried or _Saving(event, context, dry_run)).note
        reply = saved_first(_describe(findings, with_safer=False) + note, rule) if note else opted_out(rule)
        reply.overridden = True
        return reply
    if command and not tagged and not findings[0].uncertain and (problem or not asking):
        return _refusal(event, context, reason + problem, rule)
    if not command and any(found.kind == "custom" and not found.only_asks for found in findings):
        return deny(
            f"{reason}\nDo not work around it. If it is really wanted, the user can run `hookrack allow`.",
            rule,
        )
    if not event.can_ask:
        reply = deny(f"{reason}{problem}\n{NOBODY_TO_ASK}", rule)
        reply.unasked = True
        return reply
    # The guard does not run again once the person has agreed.
    saving = tried or _Saving(event, context, dry_run)
    reply = ask(_question(event, findings[0], reason + saving.note + saving.problem, tagged), rule)
    reply.overridden = tagged
    reply.note = saving.note and _describe(findings, with_safer=False) + saving.note
    return reply


def guard_reply(event: Event, context: GuardContext, dry_run: bool = False) -> Reply | None:
    """With `dry_run` no snapshot is taken, and the answer is the one that a snapshot would lead to."""
    if not context.findings:  # what the user has excused is still saved, where it can be
        note = context.excused and _Saving(event, context, dry_run).note
        findings = gravest_first(context.excused)
        return saved_first(_describe(findings, with_safer=False) + note, findings[0].rule) if note else None
    if not context.settings["save_and_pass"] or not all(f.passes_once_saved for f in context.findings):
        return _stop(event, context, dry_run, None)
    saving, findings = _Saving(event, context, dry_run), gravest_first(context.findings)
    if saving.problem:
        return _stop(event, context, dry_run, saving)
    if not saving.note:  # what it would lose does not exist yet
        return None
    return saved_first(_describe(findings, with_safer=False) + saving.note, findings[0].rule)
