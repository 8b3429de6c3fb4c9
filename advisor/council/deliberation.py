"""The course of a consultation: plan, research, critique, perhaps again, then the answer.

Every choice here follows from the outcomes of nodes alone, so a resumed run takes the same path.
"""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from string import ascii_lowercase

from advisor.council.briefs import (
    ANSWER_TASK,
    EARLIER_QUESTION,
    Brief,
    Section,
    anonymous,
    as_markdown,
    critic_task,
    merge_task,
    plan_task,
    research_task,
)
from advisor.council.citations import CitationChecker
from advisor.council.ledger import Node
from advisor.council.reading import NEEDS_MORE, UNCLEAR, Critique, listed_items, read_verdict
from advisor.council.tiers import Tier
from advisor.council.turns import TurnResult, TurnRunner
from utils.text import shorten

SYNTHESIS_SECONDS = 900.0  # for each model, after the deadline if need be
DEADLINE_NOTE = "The deadline passed, so the council went straight to its answer."


@dataclass
class Findings:
    reports: list[Section] = field(default_factory=list)
    verdict: Critique | None = None
    missing: list[str] = field(default_factory=list)  # what the answer lacks, and why
    answer: str = ""
    answered_by: str = ""
    failures: list[str] = field(default_factory=list)  # of synthesizers

    @property
    def sections(self) -> list[Section]:
        return [*self.reports, *([("The critic's verdict", self.verdict.text)] if self.verdict else [])]


def describe(node: Node) -> str:
    who = f"{node.role.capitalize()} {node.lane}" if node.lane else f"The {node.role.replace('_', '-')}"
    return f"{who} ({node.model}{f', round {node.round}' if node.round > 1 else ''})"


class Deliberation:
    def __init__(self, runner: TurnRunner, tier: Tier, question: str) -> None:
        self.runner = runner
        self.tier = tier
        self.question = question
        self.models: dict[str, list[str]] = {}
        self.checker = CitationChecker(runner.project)
        self.deadline = time.monotonic() + 60 * (runner.pool.config.deadline_minutes or tier.minutes)
        self.findings = Findings()
        # What a follow-up knows of its parent.
        self.earlier: list[Section] = [(title, text) for title, text in runner.inherited.get("earlier", ())]

    def run(self) -> Findings:
        pool = self.runner.pool
        self.models = pool.retry(lambda _: pool.at(self.tier), self.deadline, False, lambda _: None)
        if unanswered := self.runner.inherited.get("unanswered"):
            self.findings.reports = [(title, text) for title, text in unanswered["sections"]]
            questions = [section for section in self.earlier if section[0] == EARLIER_QUESTION]
            self.findings.missing = list(unanswered["missing"])
            self._synthesize(Brief(self.question, ANSWER_TASK, recap=[*questions, *self.findings.reports]))
            return self.findings
        self._investigate(self._plan())
        material = self.findings.sections or [
            ("Research", "There is none. Say that your answer is unchecked.")
        ]
        if self.findings.missing:
            material.append(("What is missing", "\n".join(self.findings.missing)))
        self._synthesize(Brief(self.question, ANSWER_TASK, material, self.earlier))
        return self.findings

    def _plan(self) -> dict[int, str]:
        brief = Brief(self.question, plan_task(self.tier.items, bool(self.earlier)), self.earlier)
        plan = self._first_to_answer("planner", brief)[-1]
        self._account_for(plan, "The question was researched as a whole.")
        return listed_items(plan.text, self.tier.items) or {1: "The whole question."}

    def _investigate(self, items: dict[int, str]) -> None:
        for round_number in range(1, self.tier.rounds + 1):
            if DEADLINE_NOTE in self.findings.missing:
                return
            known = self.findings.sections
            reports = self._research(round_number, items, known)
            self.findings.reports += reports
            if not reports or not self.tier.has_critic or DEADLINE_NOTE in self.findings.missing:
                return
            if not (verdict := self._critique(round_number, reports, known)):
                return
            self.findings.verdict = verdict
            if verdict.decision == UNCLEAR:
                self.findings.missing.append("The critic gave no clear verdict, so the research went ahead.")
            if verdict.decision != NEEDS_MORE:
                return
            items = verdict.gaps or {1: f"Settle what the critic objects to:\n{verdict.text}"}
        wanted = shorten("; ".join(items.values()), 400)
        self.findings.missing.append(f"The critic still wanted more when the rounds ran out: {wanted}")

    def _research(self, round_number: int, items: dict[int, str], known: list[Section]) -> list[Section]:
        # A researcher in its first round has not seen the parent's answer, even when it has a thread.
        material, recap = (self.earlier, []) if round_number == 1 else ([], [*self.earlier, *known])
        lanes = [
            (
                Node(
                    "researcher",
                    model,
                    round_number,
                    f"{number}{ascii_lowercase[position] if position else ''}",
                ),
                item,
                position,
            )
            for number, item in items.items()
            for position, model in enumerate(self.models["researcher"])
        ]
        turns = [
            (node, Brief(self.question, research_task(item), material, recap), position > 0)
            for node, item, position in lanes
        ]
        reports = []
        for (node, item, _), outcome in zip(lanes, self._in_parallel(turns), strict=True):
            if self._account_for(outcome, f"It has no report on: {shorten(item, 160)}"):
                title = f"Researcher {node.lane}, round {round_number}: {shorten(item, 160)}"
                reports.append((title, self.checker.flagged(outcome.text)))
        return reports

    def _critique(self, round_number: int, reports: list[Section], known: list[Section]) -> Critique | None:
        brief = Brief(self.question, critic_task(self.tier.items), reports, [*self.earlier, *known])
        turns = [
            (Node("critic", model, round_number, str(position + 1)), brief, position > 0)
            for position, model in enumerate(self.models["critic"])
        ]
        heard = [one for one in self._in_parallel(turns) if self._account_for(one, "It gave no verdict.")]
        if len(heard) < 2:
            return read_verdict(heard[0].text, self.tier.items) if heard else None
        return self._merge(round_number, heard)

    def _merge(self, round_number: int, heard: list[TurnResult]) -> Critique:
        verdicts = [(f"Critic {one.node.lane}", anonymous(one.text, self.models["critic"])) for one in heard]
        node = Node("meta_critic", heard[0].node.model, round_number)
        merged = self.runner.ask(
            node, Brief(self.question, merge_task(self.tier.items), verdicts), self.deadline
        )
        if self._account_for(merged, "The strictest critic's verdict stands."):
            verdict = read_verdict(merged.text, self.tier.items)
            if verdict.decision != UNCLEAR:
                return verdict
        each = [read_verdict(text, self.tier.items) for _, text in verdicts]
        strictest = max(
            each, key=lambda verdict: (verdict.decision == NEEDS_MORE, verdict.decision != UNCLEAR)
        )
        return replace(strictest, text=as_markdown(verdicts).replace("## Critic", "### Critic"))

    def _synthesize(self, brief: Brief) -> None:
        tried = self._first_to_answer("synthesizer", brief)
        self.findings.failures = [f"{describe(one.node)} failed: {one.error}" for one in tried if not one.ok]
        if tried[-1].ok:
            self._account_for(tried[-1], "")
            self.findings.answer, self.findings.answered_by = tried[-1].text, tried[-1].node.model

    def _first_to_answer(self, role: str, brief: Brief) -> list[TurnResult]:
        tried: list[TurnResult] = []
        for position, model in enumerate(self.models[role]):
            deadline = time.monotonic() + SYNTHESIS_SECONDS if role == "synthesizer" else self.deadline
            node = Node(role, model, variant=f"extra{position}" if position else "")
            tried.append(
                self.runner.ask(node, brief, deadline, optional=position + 1 < len(self.models[role]))
            )
            if tried[-1].ok:
                break
        return tried

    def _in_parallel(self, turns: Sequence[tuple[Node, Brief, bool]]) -> list[TurnResult]:
        """A thread for each turn. The cap is on calls, so a lane that runs a tool holds nobody up."""
        with ThreadPoolExecutor(len(turns)) as threads:
            futures = [
                threads.submit(self.runner.ask, node, brief, self.deadline, optional=optional)
                for node, brief, optional in turns
            ]
        return [future.result() for future in futures]

    def _account_for(self, outcome: TurnResult, consequence: str) -> bool:
        """Note whatever the answer loses by this outcome, and return whether it has a text."""
        who, missing = describe(outcome.node), self.findings.missing
        if outcome.ok:
            missing += [f"{who} {caveat}." for caveat in outcome.caveats]
        elif outcome.status != "deadline":
            missing.append(f"{who} failed: {outcome.error} {consequence}")
        else:
            missing += [DEADLINE_NOTE] * (DEADLINE_NOTE not in missing)
            missing += [f"{who} did not finish. {consequence}"] * (outcome.node.role != "planner")
        return outcome.ok
