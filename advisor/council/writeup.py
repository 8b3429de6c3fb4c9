"""summary.md, transcript.md and the closing metadata."""

import json
import time
from collections.abc import Iterable, Iterator

from advisor.council.briefs import as_markdown
from advisor.council.citations import CitationChecker
from advisor.council.deliberation import Findings
from advisor.council.ledger import Ledger, in_reading_order
from advisor.council.record import Record
from utils.jsontypes import JsonObject
from utils.text import printable, shorten

RECOVERY_MESSAGE = "Answer the original question from the research."
FAILURE_LABELS = {"retry": "Waiting", "model_call": "A call failed", "node_exit": "Gave up"}


def recovery_command(record: Record) -> str:
    return record.command("follow-up", "--message", RECOVERY_MESSAGE, "--wait")


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {' '.join(line.split())}" for line in lines)


def usage_table(usage: list[JsonObject]) -> str:
    counted = ("calls", "failed", "prompt_tokens", "output_tokens", "seconds")
    total = {"role": "all", "model": "", **{key: sum(row[key] for row in usage) for key in counted}}
    line = "| {role} | {model} | {calls} | {failed} | {prompt_tokens:,} | {output_tokens:,} | {seconds:.1f} |"
    head = (
        "| Role | Model | Calls | Failed | Tokens in | Tokens out | Seconds |\n|---|---|--:|--:|--:|--:|--:|"
    )
    return "\n".join([head, *(line.format(**row) for row in [*usage, total])])


def conclude(record: Record, ledger: Ledger, findings: Findings, checker: CitationChecker) -> None:
    """Write up a run that reached its end, with or without an answer."""
    missing = list(findings.missing)
    fields: JsonObject = {"verdict": findings.verdict and findings.verdict.decision}
    if findings.answer:
        text = body = checker.flagged(findings.answer)
        missing += [f"{failure} {findings.answered_by} answered instead." for failure in findings.failures]
        fields |= {"status": "completed", "answer": text, "answered_by": findings.answered_by}
    elif findings.reports:
        text = checker.flagged(as_markdown(findings.sections))
        body = (
            "> **DEGRADED: no synthesizer answered.** Below are the research reports and the verdict as they "
            "stand. Once a synthesizer works, this recovers the answer for one more call:\n>\n"
            f"> `{recovery_command(record)}`\n\n{bullets(findings.failures)}\n\n{text}"
        )
        fields |= {"status": "degraded", "error": findings.failures[-1], "unanswered": findings.sections}
    else:
        text, body = "", stopped_banner(record, "failed", f"No model did its part. {findings.failures[-1]}")
        fields |= {"status": "failed", "error": findings.failures[-1]}
    citations = {citation.text: citation.problem for citation in checker.check(text)}
    unverified = [{"citation": cited, "problem": problem} for cited, problem in citations.items() if problem]
    sections = [("What is missing", bullets(missing))] if missing else []
    if citations:
        tally = f"{len(citations) - len(unverified)} of {len(citations)} cited places exist."
        doubts = bullets(f"Unverified: `{one['citation']}`: {one['problem']}." for one in unverified)
        sections.append(("Citations", f"{tally}\n\n{doubts}".strip()))
    elif text:
        sections.append(("Citations", "Nothing is cited, so nothing could be checked."))
    fields |= {"missing": missing, "citations": {"checked": len(citations), "unverified": unverified}}
    close_record(record, ledger, f"{body}\n\n{as_markdown(sections)}".strip(), fields)


def stopped_banner(record: Record, status: str, cause: str) -> str:
    return (
        f"> **{status.upper()}: there is no answer.** {shorten(cause, 800)}\n>\n"
        f"> To go on, repeating no finished call: `{record.command('resume', '--wait')}`"
    )


def close_record(record: Record, ledger: Ledger, body: str, fields: JsonObject) -> None:
    """The metadata goes last: until then a kill leaves a run that `resume` finishes."""
    metadata = record.stored() | fields
    metadata |= {"finished_at": time.time(), "usage": ledger.usage(), "pid": None}
    lineage = f", following {metadata['parent']}" if metadata.get("parent") else ""
    about = f"Consultation {record.sid}{lineage}, at effort {metadata['effort']}."
    cost = as_markdown([("Cost", f"{usage_table(metadata['usage'])}\n\n{about}")])
    record.write("transcript.md", transcript(record.sid, metadata["question"], ledger.events()))
    record.write("summary.md", printable(f"# {shorten(metadata['question'], 100)}\n\n{body}\n\n{cost}\n"))
    ledger.consolidate()
    record.save(metadata)


def transcript(sid: str, question: str, events: list[JsonObject]) -> str:
    nodes: dict[str, list[JsonObject]] = {}
    for event in in_reading_order(events):
        nodes.setdefault(event["node"], []).append(event)
    sections = [("Question", question)]
    for name, rows in nodes.items():
        sections.append((f"{name} ({rows[-1]['model']})", "\n\n".join(paragraphs(rows))))
    return printable(f"# Consultation {sid}\n\n{as_markdown(sections)}\n")


def paragraphs(events: list[JsonObject]) -> Iterator[str]:
    said = ""
    for event in events:
        kind, output = event["kind"], event["output"]
        if kind == "node_enter":
            yield f"*Task: {shorten(event['input'], 400)}*"
        elif kind == "tool_call":
            call = f"{event['tool']} {json.dumps(event['input'], ensure_ascii=False)}"
            yield f"- `{shorten(call, 200)}` gave {len(output):,} characters: {shorten(output, 100)}"
        elif event["error"]:
            yield f"*{FAILURE_LABELS[kind]}: {event['error']}*"
        elif kind == "model_call":
            said = output["message"]["content"].strip()
            cost = "{prompt_tokens:,} tokens in, {output_tokens:,} out, {seconds:.1f} s".format(**event)
            yield f"*Call {event['number']}: {cost}*\n\n{said}".strip()
        elif output["text"] not in said:
            yield output["text"]
