"""One role's turn on the shared agent loop. What the ledger already holds is replayed, never asked again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from advisor.chat import (
    CHARACTERS_PER_TOKEN,
    ChatReply,
    Message,
    Model,
    estimate_tokens,
    system_message,
    user_message,
    without_thinking,
)
from advisor.client import ASSUMED_WINDOW
from advisor.council.briefs import GROUND_RULE, GROUNDED_ROLES, ROLE_PROMPTS, Brief
from advisor.council.ledger import Ledger, Node
from advisor.council.model_pool import ModelPool, OneAttempt, council_message, past_deadline
from advisor.council.threads import Thread, thread_before
from advisor.errors import AdvisorError, ErrorKind
from advisor.grounding import grounding
from advisor.loop import LoopConfig, ToolRun, run_agent_loop
from advisor.project import Project
from advisor.tools import Toolbox
from utils.jsontypes import JsonObject

# Shares of a model's window.
OPENING_SHARE = 0.75  # the most that a fresh thread takes before the reply
RESEARCH_OPENING_SHARE = 0.45  # a researcher needs room to read
EXTENDED_SHARE = 0.92  # the most that an extended thread takes
USEFUL_SHARE = 0.25  # room that is worth keeping a thread for, though the new material must be cut


@dataclass(frozen=True)
class TurnResult:
    node: Node
    status: Literal["ok"] | ErrorKind
    text: str = ""
    error: str = ""
    caveats: Sequence[str] = ()

    @property
    def ok(self) -> bool:
        return self.status == "ok"


class TurnRunner:
    """What the turns of one consultation share. `ask` may be called from many threads."""

    def __init__(self, pool: ModelPool, project: Project, ledger: Ledger, tool_rounds: int) -> None:
        self.pool = pool
        self.project = project
        self.ledger = ledger
        self.tool_rounds = tool_rounds
        self.inherited = ledger.inherited()
        self._groundings: dict[int, str] = {}

    def ask(self, node: Node, brief: Brief, deadline: float, *, optional: bool = False) -> TurnResult:
        """Extend the node's thread with `brief`. A failure is an outcome, not an exception."""
        thread = thread_before(self.ledger, self.inherited, node)
        outcome = Turn(self, node, deadline, optional).take(brief, thread)
        if thread and outcome.status in ("overflow", "length"):
            afresh = replace(node, variant=f"{node.variant}-afresh".lstrip("-"))
            return Turn(self, afresh, deadline, optional).take(brief, thread, may_extend=False)
        return outcome

    def system_prompt(self, role: str, window: int) -> str:
        if role not in GROUNDED_ROLES:
            return f"{ROLE_PROMPTS[role]} {GROUND_RULE}"
        if window not in self._groundings:
            self._groundings[window] = grounding(self.project, window)
        return f"{ROLE_PROMPTS[role]} {GROUND_RULE}\n\n{self._groundings[window]}"


class Turn:
    def __init__(self, runner: TurnRunner, node: Node, deadline: float, optional: bool) -> None:
        self.runner, self.ledger, self.pool = runner, runner.ledger, runner.pool
        self.node = node
        self.deadline = deadline
        self.optional = optional
        self.weighs_reports = node.role not in ("planner", "researcher")
        self.calls = self.tool_runs = 0
        self.tool_seconds = 0.0
        self.past_calls = self.ledger.checkpoint(node, "model_call")
        self.past_runs = self.ledger.checkpoint(node, "tool_call")
        self.caveats: list[str] = []
        self.model = Model(node.model, ASSUMED_WINDOW)
        self.lookup_error: AdvisorError | None = None

    def take(self, brief: Brief, thread: Thread | None, *, may_extend: bool = True) -> TurnResult:
        if not self.ledger.checkpoint(self.node, "node_exit"):
            self._run(brief, thread, may_extend)
        end = self.ledger.checkpoint(self.node, "node_exit")[-1]
        return TurnResult(
            replace(self.node, model=end["model"]), end["status"], error=end["error"] or "", **end["output"]
        )

    def _run(self, brief: Brief, thread: Thread | None, may_extend: bool) -> None:
        started = time.monotonic()
        self.ledger.add("node_enter", self.node, input=brief.task)
        self._look_up()
        messages = self._opening(brief, thread, may_extend)
        if self.past_calls:  # the project may have changed since, and the replies belong to what was sent
            messages = self.past_calls[0]["input"]
        has_tools = self.node.role == "researcher" and self.model.has_tools
        self.toolbox = Toolbox(
            self.runner.project, self.model.window, self.pool.preferences.tools if has_tools else ()
        )
        config = LoopConfig(self.toolbox.schemas, self.runner.tool_rounds, window=self.model.window)
        try:
            result = run_agent_loop(messages, self._chat, self._execute, config, on_tool=self._record_tool)
            text, status, error = without_thinking(result.answer), "ok", None
            if result.replies[-1].cut_short:
                self.caveats.append("ran out of room, so its text is cut short")
        except AdvisorError as failure:
            text, status, error = "", failure.kind, council_message(failure, self.node.model)
        output = {"text": text, "caveats": self.caveats}
        self.ledger.add(
            "node_exit",
            self.node,
            status=status,
            error=error,
            output=output,
            seconds=time.monotonic() - started,
        )

    def _look_up(self) -> None:
        """A failure waits for the first call, so that the request is on record for a follow-up."""
        try:
            self.model = self.pool.retry(
                partial(self.pool.loaded, self.node.model), self.deadline, self.optional, self._record_retry
            )
        except AdvisorError as error:
            self.lookup_error = error

    def _opening(self, brief: Brief, thread: Thread | None, may_extend: bool) -> list[Message]:
        window, is_researcher = self.model.window, self.node.role == "researcher"

        def room(share: float, used: int) -> int:
            return int(window * share - used) * CHARACTERS_PER_TOKEN

        if thread:
            left = room(EXTENDED_SHARE, thread.tokens)
            text, was_cut = brief.render(left if self.weighs_reports else left // 2, has_thread=True)
            loses_much = was_cut and self.weighs_reports and left < room(USEFUL_SHARE, 0)
            fits = len(text) <= left and not loses_much
            if is_researcher and self.node.round > 1:  # sent back to read more, which a full thread cannot
                fits = room(OPENING_SHARE - USEFUL_SHARE, thread.tokens) > 0
            if fits and may_extend:
                return self._briefed(thread.messages, text, was_cut)
            if self.node.round <= 1:
                self.caveats.append("had no room left in its earlier thread, and began again from a summary")
        system = system_message(self.runner.system_prompt(self.node.role, window))
        left = room(RESEARCH_OPENING_SHARE if is_researcher else OPENING_SHARE, estimate_tokens(system))
        return self._briefed([system], *brief.render(left, has_thread=False))

    def _briefed(self, messages: list[Message], text: str, was_cut: bool) -> list[Message]:
        if was_cut and self.weighs_reports:
            self.caveats.append("saw only part of the reports, which did not fit its context window")
        return [*messages, user_message(text)]

    def _chat(self, messages: list[Message], tools: Sequence[JsonObject]) -> ChatReply:
        self.calls += 1
        if self.calls <= len(self.past_calls):
            past = self.past_calls[self.calls - 1]
            if past["status"] != "ok":
                raise AdvisorError(past["status"], past["error"])
            return ChatReply(
                prompt_eval_count=past["prompt_tokens"], eval_count=past["output_tokens"], **past["output"]
            )
        durations: list[float] = []

        def attempt(deadline: float) -> ChatReply:
            with self.pool.slot(deadline):
                started = time.monotonic()
                try:
                    once = OneAttempt(timeout=deadline - started)
                    return self.pool.client.chat(self.model, messages, tools, retries=once)
                finally:
                    durations.append(time.monotonic() - started)

        def record(**fields: object) -> None:
            self.ledger.add(
                "model_call", self.node, number=self.calls, input=messages, seconds=sum(durations), **fields
            )

        try:
            if self.lookup_error:
                raise self.lookup_error
            reply = self.pool.retry(attempt, self.deadline, self.optional, self._record_retry)
        except AdvisorError as failure:
            error = past_deadline() if failure.kind == "timeout" and not self.lookup_error else failure
            if durations or self.lookup_error:
                record(status=error.kind, error=council_message(error, self.node.model))
            raise error from None
        output = {"message": reply.message, "cut_short": reply.cut_short}
        record(
            status="ok", output=output, prompt_tokens=reply.prompt_eval_count, output_tokens=reply.eval_count
        )
        return reply

    def _execute(self, name: str, arguments: JsonObject) -> str:
        if self.tool_runs < len(self.past_runs):
            return str(self.past_runs[self.tool_runs]["output"])
        started = time.monotonic()
        result = self.toolbox.execute(name, arguments)
        self.tool_seconds = time.monotonic() - started
        return result

    def _record_tool(self, run: ToolRun) -> None:
        self.tool_runs += 1
        if self.tool_runs > len(self.past_runs):
            self.ledger.add(
                "tool_call",
                self.node,
                number=self.tool_runs,
                tool=run.name,
                status="ok" if run.ran else "not_run",
                input=run.arguments,
                output=run.result,
                seconds=self.tool_seconds if run.ran else 0,
            )

    def _record_retry(self, line: str) -> None:
        self.ledger.add("retry", self.node, error=line)
