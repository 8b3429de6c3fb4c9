"""How well a model does in each role, on the council's own prompts. No score comes from a model."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from statistics import mean

from advisor.council.briefs import ANSWER_TASK, Brief, Section, critic_task, plan_task, research_task
from advisor.council.citations import CitationChecker
from advisor.council.config import ROLES
from advisor.council.ledger import Ledger, Node
from advisor.council.model_pool import ModelPool
from advisor.council.questions import PROJECT, QUESTIONS, Question
from advisor.council.reading import NEEDS_MORE, READY, listed_items, read_verdict
from advisor.council.tiers import TIERS
from advisor.council.turns import TurnResult, TurnRunner
from advisor.errors import AdvisorError
from advisor.project import Project
from advisor.retry import report_on_stderr
from advisor.tools import TOOL_NAMES
from utils.jsontypes import JsonObject

Ask = Callable[[Brief], str]

RUBRIC_VERSION = 1
TIER = TIERS["medium"]
GRADES = ((0.9, "A"), (0.75, "B"), (0.5, "C"), (0.0, "F"))
READY_SCORE = 0.75
NEARBY_LINES = 2
TURN_SECONDS = 600.0


def plan_score(text: str, question: Question) -> float:
    """The share of parts that get an item of their own. To repeat the question is not to split it."""
    items = list(listed_items(text, 99).values())
    own = [item for item in items if question.text.lower().rstrip("?") not in item.lower()]
    covered = max(
        mean(
            bool(re.search(part.topic, item, re.IGNORECASE))
            for part, item in zip(question.parts, pair, strict=True)
        )
        for pair in permutations([*own, "", ""], len(question.parts))
    )
    return covered if len(items) <= TIER.items else covered / 2


def answer_score(text: str, question: Question, checker: CitationChecker) -> float:
    """Half for the facts, half for citing where they are, less the share of citations that do not exist."""
    citations = checker.check(text)
    valid = [citation for citation in citations if not citation.problem]
    facts = mean(bool(re.search(part.fact, text, re.IGNORECASE)) for part in question.parts)
    placed = mean(
        any(
            one.path == part.path
            and min(one.lines) - NEARBY_LINES <= part.line <= max(one.lines) + NEARBY_LINES
            for one in valid
        )
        for part in question.parts
    )
    return (facts + placed * len(valid) / max(len(citations), 1)) / 2


def reports(*texts: str) -> list[Section]:
    return [(f"Researcher {number}, round 1", text) for number, text in enumerate(texts, 1)]


def role_score(role: str, question: Question, ask: Ask, checker: CitationChecker) -> float:
    sound = reports(*(part.report for part in question.parts))
    if role == "planner":
        return plan_score(ask(Brief(question.text, plan_task(TIER.items, False))), question)
    if role == "critic":
        flawed = reports(question.parts[0].report, question.flawed)
        replies = [ask(Brief(question.text, critic_task(TIER.items), shown)) for shown in (sound, flawed)]
        return float([read_verdict(reply, TIER.items).decision for reply in replies] == [READY, NEEDS_MORE])
    if role == "researcher":
        return answer_score(
            ask(Brief(question.text, research_task("The whole question."))), question, checker
        )
    return answer_score(ask(Brief(question.text, ANSWER_TASK, sound)), question, checker)


def evaluate_model(
    runner: TurnRunner, name: str, roles: Sequence[str], questions: Sequence[Question]
) -> JsonObject:
    checker, errors = CitationChecker(runner.project), []
    turns: list[TurnResult] = []
    graded = {}
    for role in roles:

        def ask(brief: Brief, role: str = role) -> str:
            node = Node(role, name, lane=str(len(turns)))
            turns.append(runner.ask(node, brief, time.monotonic() + TURN_SECONDS, optional=True))
            return turns[-1].text

        scores = []
        for number, question in enumerate(questions, 1):
            report_on_stderr(f"{name} as {role}: question {number} of {len(questions)}")
            scores.append(role_score(role, question, ask, checker))
        failures = [turn.error for turn in turns if turn.node.role == role and not turn.ok]
        errors += failures
        used = [row for row in runner.ledger.usage() if row["role"] == role]
        graded[role] = {
            "score": round(mean(scores), 3),
            "grade": next(letter for floor, letter in GRADES if mean(scores) >= floor),
            "ready": mean(scores) >= READY_SCORE and not failures and len(questions) == len(QUESTIONS),
            "model_graded": False,
            "tokens": sum(row["prompt_tokens"] + row["output_tokens"] for row in used),
            "seconds": sum(row["seconds"] for row in used),
        }
    is_ready = len(graded) == len(ROLES) and all(role["ready"] for role in graded.values())
    verdict = "ready" if is_ready else "evaluated-only"
    return {"model": name, "roles": graded, "verdict": verdict, "errors": list(dict.fromkeys(errors))}


def evaluate_models(
    pool: ModelPool, names: Sequence[str], roles: Sequence[str], count: int | None
) -> JsonObject:
    """One model at a time, so that each is loaded once and timed alone."""
    if not names:
        raise AdvisorError("bad_input", "Name at least one model.")
    for name in names:  # a misspelt name should not cost the wait for those before it
        pool.model(name)
    # The same tools for everyone, and none of the user's notes.
    pool.preferences = replace(pool.preferences, tools=tuple(set(TOOL_NAMES) - {"recall_memory"}))
    questions, results = QUESTIONS[:count], []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        root = Path(scratch, "parcelpost")
        for path, text in PROJECT.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text, encoding="utf-8")
        project = Project(str(root))
        project.root = os.path.realpath(root)  # even when the temporary folder lies in a repository
        for number, name in enumerate(names):
            ledger = Ledger.create(os.path.join(scratch, f"{number}.db"), {})
            results.append(
                evaluate_model(TurnRunner(pool, project, ledger, TIER.tool_rounds), name, roles, questions)
            )
    return {"rubric": RUBRIC_VERSION, "questions": len(questions), "models": results}


def matrix(evaluation: JsonObject) -> Iterator[list[object]]:
    for model in evaluation["models"]:
        roles = model["roles"].values()
        cells = [
            f"{r['grade']} {r['score']:.0%}{' ready' * r['ready']}\n{r['tokens']:,} tok {r['seconds']:.0f} s"
            for r in roles
        ]
        tokens, seconds = (sum(role[key] for role in roles) for key in ("tokens", "seconds"))
        yield [model["model"], *cells, f"{tokens:,}", f"{seconds:.0f}", model["verdict"]]
