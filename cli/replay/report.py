"""The tally of a replay. All text is redacted and cut to size on its way in."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING

from cli.catalog import Hook
from cli.log.decisions import local_time
from cli.log.wording import silence_effect, what_it_would_do
from cli.replay.excerpts import Excerpt, excerpt_of, opening, redacted
from cli.replay.history import History, PastEvent
from cli.replay.outcome import Outcome
from utils.config import user_config_path
from utils.jsontypes import JsonObject

if TYPE_CHECKING:
    from utils.protocol import Action

FINDINGS_LIMIT = 10_000  # past it the commonest rule loses its oldest, though all are counted
WHOLE_TEXTS_LIMIT = 8_000_000  # characters in all; past it a finding keeps only its excerpt
_OMITTED_FIELDS = ("day", "hook", "rule", "project", "uncertain")


class Finding(Excerpt):
    time: str
    hook: str
    rule: str
    action: "Action"
    title: str
    event: str
    tool: str
    prompt: str
    reason: str
    allow: str
    silence: str
    silence_effect: str
    caveat: str
    depends_on_work_tree: bool
    project: str
    session_id: str
    transcript: str
    line: int


def _finding(hook: str, past: PastEvent, outcome: Outcome, history: History) -> Finding:
    reply, event = outcome.reply, past.event
    tool, silence = opening(event.tool_name), redacted(outcome.silence)
    return {
        "time": local_time(past.at),
        "hook": hook,
        "rule": opening(reply.rule or hook),
        "action": reply.action,
        "title": what_it_would_do(hook, reply.action, event.name, tool),
        "event": event.name,
        "tool": tool,
        **excerpt_of(hook, past, outcome),
        "prompt": opening(past.thread.request),
        "reason": (
            "It would wait for your review."
            if reply.action == "capture"
            else opening(reply.text or reply.notice)
        ),
        "allow": outcome.allow,
        "silence": silence,
        "silence_effect": silence_effect(outcome.silence),
        "caveat": " ".join(filter(None, (past.caveat, outcome.caveat))),
        "depends_on_work_tree": outcome.depends_on_work_tree,
        "project": opening(past.project),
        "session_id": opening(event.session_id),
        "transcript": redacted(history.path),
        "line": history.line_of(past),
    }


@dataclass
class HookTally:
    hook: Hook
    events: int = 0
    uncertain: int = 0
    opt_outs: int = 0
    unreadable: int = 0  # events on which the hook would have failed, which blocks nothing
    rules: Counter[str] = field(default_factory=Counter)

    def absorb(self, other: "HookTally") -> None:
        self.events += other.events
        self.uncertain += other.uncertain
        self.opt_outs += other.opt_outs
        self.unreadable += other.unreadable
        self.rules += other.rules

    def as_json(self) -> JsonObject:
        return {
            "hook": self.hook.name,
            "summary": self.hook.summary,
            "recommended": self.hook.recommended,
            "events": self.events,
            "interventions": self.rules.total(),
            "per_100": round(100 * self.rules.total() / self.events, 2) if self.events else 0,
            "uncertain": self.uncertain,
            "opt_outs": self.opt_outs,
            "unreadable": self.unreadable,
            "rules": dict(self.rules.most_common()),
        }


class Report:
    def __init__(self, hooks: list[Hook]) -> None:
        self.tallies = {hook.name: HookTally(hook) for hook in hooks}
        self.not_replayed: dict[str, str] = {}  # why, by hook. What such a hook found is left out
        self.transcripts = self.events = 0
        self.first = self.last = 0.0
        self.warnings: dict[str, None] = {}
        self._findings: dict[tuple[str, str], list[tuple[float, int, Finding]]] = {}  # a heap per rule
        self._omitted: Counter[tuple[str, str, str, str, bool]] = Counter()
        self._found = self._whole_length = 0

    def warn(self, message: str) -> None:
        self.warnings[redacted(message)] = None

    def count(self, past: PastEvent) -> None:
        self.events += 1
        if past.at > self.last:
            self.last = past.at
        if past.at > 0 and not 0 < self.first <= past.at:
            self.first = past.at

    def add(self, tally: HookTally, past: PastEvent, outcome: Outcome, history: History) -> None:
        tally.opt_outs += outcome.reply.overridden
        if outcome.reply.action != "opt-out":
            finding = _finding(tally.hook.name, past, outcome, history)
            tally.rules[finding["rule"]] += 1
            tally.uncertain += bool(finding["caveat"])
            self._keep(past.at, finding)

    def _keep(self, at: float, finding: Finding) -> None:
        self._found += 1
        if self._whole_length + len(finding["whole"]) > WHOLE_TEXTS_LIMIT:
            finding["whole"] = ""
        self._whole_length += len(finding["whole"])
        heap = self._findings.setdefault((finding["hook"], finding["rule"]), [])
        heapq.heappush(heap, (at, self._found, finding))
        if self._found > FINDINGS_LIMIT:
            old = heapq.heappop(max(self._findings.values(), key=len))[2]
            self._whole_length -= len(old["whole"])
            self._omitted[
                old["time"][:10], old["hook"], old["rule"], old["project"], bool(old["caveat"])
            ] += 1

    def absorb(self, other: "Report") -> None:
        """Add the report on other transcripts."""
        self.transcripts += other.transcripts
        self.events += other.events
        self.first = min(self.first or other.first, other.first or self.first)
        self.last = max(self.last, other.last)
        self.warnings |= other.warnings
        self.not_replayed |= other.not_replayed
        self._omitted += other._omitted
        for name, tally in self.tallies.items():
            tally.absorb(other.tallies[name])
        for at, _, finding in sorted(chain(*other._findings.values())):
            self._keep(at, finding)

    def as_json(self) -> JsonObject:
        replayed = {name: tally for name, tally in self.tallies.items() if name not in self.not_replayed}
        ranked = sorted(
            replayed.values(), key=lambda t: (not t.hook.recommended, -t.rules.total(), -t.events)
        )
        findings = (finding for _, _, finding in sorted(chain(*self._findings.values())))
        omitted = [
            dict(zip(_OMITTED_FIELDS, key, strict=True), count=count)
            for key, count in sorted(self._omitted.items())
            if key[1] in replayed
        ]
        return {
            "version": 1,
            "transcripts": self.transcripts,
            "events": self.events,
            "first": local_time(self.first),
            "last": local_time(self.last),
            "config_file": user_config_path(),
            "hooks": [tally.as_json() for tally in ranked],
            "not_replayed": [{"hook": name, "reason": reason} for name, reason in self.not_replayed.items()],
            "findings": [finding for finding in findings if finding["hook"] in replayed],
            "findings_omitted": sum(count for key, count in self._omitted.items() if key[1] in replayed),
            "omitted_by_day": omitted,
            "warnings": list(self.warnings),
        }
