"""The tally of a replay. All text is redacted and cut to size on its way in."""

import heapq
import json
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from cli.catalog import Hook
from cli.log.decisions import local_time
from cli.replay.history import PastEvent
from cli.replay.outcome import Outcome
from utils.jsontypes import JsonObject
from utils.redact import redact
from utils.transcript.entries import text_at

FINDINGS_LIMIT = 10_000  # past it the commonest rule loses its oldest, though all are counted
TEXT_LENGTH = 600
_REDACTED_LENGTH = 16_000  # far more than is kept: the cut must not halve a secret before it is seen
_redacted = lru_cache(maxsize=256)(redact)  # names, folders and reasons recur


def _opening(text: str) -> str:
    text = _redacted(text[:_REDACTED_LENGTH]).strip()
    return text if len(text) <= TEXT_LENGTH else text[:TEXT_LENGTH] + "…"


def _ending(text: str) -> str:
    text = redact(text[-_REDACTED_LENGTH:]).strip()
    return text if len(text) <= TEXT_LENGTH else "…" + text[-TEXT_LENGTH:]


def _subject(past: PastEvent, outcome: Outcome) -> str:
    event = past.event
    if event.name == "UserPromptSubmit":
        return _opening(outcome.reply.text)
    if not past.call:
        return _ending(event.text("last_assistant_message"))
    named = (text_at(event.tool_input, key) for key in ("command", "file_path", "path", "description"))
    return _opening(next(filter(None, named), "") or json.dumps(event.tool_input, ensure_ascii=False))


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
        self.transcripts = self.events = 0
        self.first = self.last = 0.0
        self.warnings: dict[str, None] = {}
        self._findings: dict[tuple[str, str], list[tuple[float, int, JsonObject]]] = {}  # a heap per rule
        self._found = 0

    def warn(self, message: str) -> None:
        self.warnings[redact(message)] = None

    def count(self, past: PastEvent) -> None:
        self.events += 1
        if past.at > 0:
            self.first, self.last = min(self.first or past.at, past.at), max(self.last, past.at)

    def add(self, tally: HookTally, past: PastEvent, outcome: Outcome, transcript: str) -> None:
        reply, event = outcome.reply, past.event
        tally.opt_outs += reply.overridden
        if reply.action == "opt-out":
            return
        rule = _opening(reply.rule or tally.hook.name)
        caveat = " ".join(filter(None, (past.caveat, outcome.caveat)))
        finding = {
            "time": local_time(past.at),
            "hook": tally.hook.name,
            "rule": rule,
            "action": reply.action,
            "event": event.name,
            "tool": _opening(event.tool_name),
            "subject": _subject(past, outcome),
            "reason": "It would wait for your review." if reply.action == "capture" else _opening(reply.text),
            "silence": _redacted(outcome.silence),
            "caveat": caveat,
            "depends_on_work_tree": outcome.depends_on_work_tree,
            "project": _opening(past.project),
            "session_id": _opening(event.session_id),
            "transcript": _redacted(transcript),
        }
        tally.rules[rule] += 1
        tally.uncertain += bool(caveat)
        self._keep(past.at, finding)

    def _keep(self, at: float, finding: JsonObject) -> None:
        self._found += 1
        heap = self._findings.setdefault((finding["hook"], finding["rule"]), [])
        heapq.heappush(heap, (at, self._found, finding))
        if self._found > FINDINGS_LIMIT:
            heapq.heappop(max(self._findings.values(), key=len))

    def absorb(self, other: "Report") -> None:
        """Add the report on other transcripts."""
        self.transcripts += other.transcripts
        self.events += other.events
        self.first = min(self.first or other.first, other.first or self.first)
        self.last = max(self.last, other.last)
        self.warnings |= other.warnings
        for name, tally in self.tallies.items():
            tally.absorb(other.tallies[name])
        for at, _, finding in sorted(chain(*other._findings.values())):
            self._keep(at, finding)
        self._found += max(0, other._found - FINDINGS_LIMIT)

    def as_json(self) -> JsonObject:
        ranked = sorted(
            self.tallies.values(), key=lambda t: (not t.hook.recommended, -t.rules.total(), -t.events)
        )
        return {
            "version": 1,
            "transcripts": self.transcripts,
            "events": self.events,
            "first": local_time(self.first),
            "last": local_time(self.last),
            "hooks": [tally.as_json() for tally in ranked],
            "findings": [finding for _, _, finding in sorted(chain(*self._findings.values()))],
            "findings_omitted": max(0, self._found - FINDINGS_LIMIT),
            "warnings": list(self.warnings),
        }
