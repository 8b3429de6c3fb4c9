"""A replay's report in the terminal."""

import os

from cli.log.decisions import gist_of, to_the_minute
from cli.log.wording import ACTION_NAMES, ACTION_PLURALS
from cli.terminal import counted, print_table, say
from utils.jsontypes import JsonObject
from utils.text import shorten

_ALLOW_LENGTH = 600  # the page and --json also give longer ones


def _print_summary(report: JsonObject) -> None:
    days = dict.fromkeys((report["first"][:10], report["last"][:10]))
    period = ", " + " to ".join(days) if all(days) else ""
    amount = f"{counted(report['events'], 'event')} from {counted(report['transcripts'], 'transcript')}"
    say(f"Replayed {amount}{period}.\n", "bold")
    rows = (
        (
            tally["hook"] + " *" * tally["recommended"],
            f"{tally['events']:,}",
            f"{tally['interventions']:,}",
            f"{tally['per_100']:.2f}" if tally["events"] else "-",
            f"{tally['uncertain']:,}" if tally["uncertain"] else "",
        )
        for tally in report["hooks"]
    )
    print_table(("Hook", "Events", "Interventions", "Per 100", "Uncertain"), rows)
    say("* is recommended. An intervention is a time that the hook would have stepped in.", "dim")
    if any(tally["uncertain"] for tally in report["hooks"]):
        say("An uncertain one rests on something that the transcript does not show.", "dim")
    if report["not_replayed"]:
        say(f"These cannot be replayed: {', '.join(row['hook'] for row in report['not_replayed'])}.", "dim")


def _print_examples(findings: list[JsonObject]) -> None:
    """What several examples in a row share is said once, after the last of them."""
    findings = sorted(findings, key=lambda finding: (finding["silence"], finding["caveat"]))
    for finding, following in zip(findings, [*findings[1:], {}], strict=False):
        project = shorten(os.path.basename(finding["project"]), 40)
        say(f"    {to_the_minute(finding['time'])}  {project}  {gist_of(finding)}")
        if 0 < len(finding["allow"]) <= _ALLOW_LENGTH:
            say(f"      allow just this: {finding['allow']}", "dim")
        if any(finding[key] != following.get(key) for key in ("silence", "caveat")):
            if finding["caveat"]:
                say(f"      uncertain: {finding['caveat']}", "yellow")
            if finding["silence"]:
                say(f"      silence: {finding['silence']}\n        {finding['silence_effect']}", "dim")
            elif finding["action"] != "saved":  # which holds nothing up
                say("      silence: there is no setting for it; leave the hook out", "dim")


def _amount(count: int, findings: list[JsonObject]) -> str:
    actions = {finding["action"] for finding in findings}
    if len(actions) != 1:
        return counted(count, "time")
    action = actions.pop()
    return counted(count, ACTION_NAMES.get(action, action), ACTION_PLURALS.get(action, action))


def print_report(report: JsonObject, examples: int, suggest_page: bool) -> None:
    if not report["events"]:
        say("There is nothing to replay: no prompt, tool call or reply was found there, or none that recent.")
        return
    _print_summary(report)
    latest: dict[tuple[str, str], dict[str, JsonObject]] = {}
    for finding in reversed(report["findings"]):
        latest.setdefault((finding["hook"], finding["rule"]), {}).setdefault(finding["subject"], finding)
    acting = [tally for tally in report["hooks"] if tally["interventions"]]
    for tally in acting:
        say(f"\n{tally['hook']}", "bold")
        say(f"  {tally['summary']}", "dim")
        for rule, count in tally["rules"].items():
            distinct = list(latest.get((tally["hook"], rule), {}).values())
            say(f"  {rule}: {_amount(count, distinct)}", "cyan")
            _print_examples(distinct[:examples])
    if not acting:
        say("\nNone of these hooks would have stepped in.")
    say()
    if examples and any(finding["silence"] for finding in report["findings"]):
        say(f"To silence a finding, merge its line into {report['config_file']}")
    if acting and suggest_page:
        say("To browse the findings: add --html replay.html")
    say("To install: `hookrack install` for the recommended hooks, or `hookrack install NAME...`")
