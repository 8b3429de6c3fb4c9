"""The agent loop: call the model, run the tools that it asks for, and repeat until it answers.

It knows no transport and keeps no state. The same replies and tool results always lead to the same
requests, so a caller can checkpoint it by wrapping `chat` and `execute`.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from advisor.chat import CHARACTERS_PER_TOKEN, ChatReply, Message, clip, estimate_tokens, user_message
from advisor.errors import AdvisorError
from advisor.written_calls import split_written_calls
from utils.jsontypes import JsonObject

Chat = Callable[[list[Message], Sequence[JsonObject]], ChatReply]
Execute = Callable[[str, JsonObject], str]

SURVEY_TOOL = "survey_project"
LOOK_FIRST = "Do not answer from memory. First call one of your tools to look at the project."
ANSWER_NOW = "Call no more tools. Answer now, in plain words, from what you have seen."
# The rest of the window is kept for the answer.
RESEARCH_SHARE = 0.8
SMALLEST_RESULT = 200
JSON_TYPES: dict[str, type] = {"string": str, "integer": int, "boolean": bool}


@dataclass(frozen=True)
class LoopConfig:
    tools: Sequence[JsonObject] = ()  # the schemas on offer; none for a model without tool support
    max_rounds: int = 6  # of tool calls, after which an answer is forced
    force_first_tool: bool = False
    drop_duplicates: bool = True
    max_burst: int = 6  # calls run from one reply
    preseed_survey: bool = False
    window: int = 0  # tokens; when given, research ends while there is still room to answer


@dataclass(frozen=True)
class ToolRun:
    name: str
    arguments: JsonObject
    result: str
    ran: bool = True  # False for a call that was dropped or had bad arguments


@dataclass(frozen=True)
class LoopResult:
    answer: str
    messages: list[Message]  # exactly the last request, then the reply to it
    replies: list[ChatReply]
    tool_runs: list[ToolRun]


def run_agent_loop(
    messages: Sequence[Message],
    chat: Chat,
    execute: Execute,
    config: LoopConfig,
    *,
    on_iter: Callable[[int, ChatReply], None] | None = None,
    on_tool: Callable[[ToolRun], None] | None = None,
) -> LoopResult:
    """Continue the thread `messages`, which is left untouched, to the model's answer.

    `on_iter` gets each reply with its number, from 1. `on_tool` gets each call, run or not.
    """
    loop = AgentLoop(messages, chat, ToolRunner(execute, config, on_tool), on_iter)
    answer = loop.research() or loop.force_answer()
    return LoopResult(
        answer, [*loop.thread, {"role": "assistant", "content": answer}], loop.replies, loop.runner.runs
    )


class AgentLoop:
    def __init__(
        self,
        messages: Sequence[Message],
        chat: Chat,
        runner: "ToolRunner",
        on_iter: Callable[[int, ChatReply], None] | None,
    ) -> None:
        self.thread = list(messages)
        self.given = len(messages)
        self.chat = chat
        self.runner = runner
        self.config = runner.config
        self.on_iter = on_iter
        self.replies: list[ChatReply] = []

    def research(self) -> str:
        """Offer the tools until the model answers. Nothing is returned when it must be made to."""
        config, runner = self.config, self.runner
        can_survey, must_look, rounds = SURVEY_TOOL in runner.schemas, config.force_first_tool, 0
        if config.preseed_survey and can_survey:
            self._run_calls(survey_call())
        while config.tools and rounds < config.max_rounds and (reply := self._ask_with_tools()):
            answer, written = split_written_calls(reply.text, runner.schemas)
            if reply.tool_calls or written:
                must_look, rounds = False, rounds + 1
                as_calls = {} if reply.tool_calls else {"content": answer, "tool_calls": written}
                if not self._run_calls(reply.message | as_calls):
                    break
            elif must_look and len(self.replies) == 1:  # Ollama ignores `tool_choice`, so ask in words
                self.thread += [reply.message, user_message(LOOK_FIRST)]
            elif must_look and can_survey and not runner.runs:
                self._run_calls(survey_call())
            else:
                return answer
        return ""

    def force_answer(self) -> str:
        for second_try in (False, True):
            if second_try or len(self.thread) > self.given:
                self.thread.append(user_message(ANSWER_NOW))
            if answer := split_written_calls(self._ask(()).text, self.runner.schemas)[0]:
                return answer
        raise AdvisorError(
            "empty_reply", "The model kept calling tools and gave no answer. Try a larger model."
        )

    def _ask(self, tools: Sequence[JsonObject]) -> ChatReply:
        self.replies.append(self.chat(list(self.thread), tools))
        if self.on_iter:
            self.on_iter(len(self.replies), self.replies[-1])
        return self.replies[-1]

    def _ask_with_tools(self) -> ChatReply | None:
        """None after a failure that dropping the schemas, and halving what this run added, may cure."""
        try:
            return self._ask(self.config.tools)
        except AdvisorError as error:
            if error.kind in ("overflow", "length") and self.runner.runs:
                self.thread[self.given :] = map(halved, self.thread[self.given :])
            elif error.kind != "empty_reply":
                raise
            return None

    def _run_calls(self, message: Message) -> bool:
        """Whether there is room for more."""
        room = self._room()
        self.thread += self.runner.exchange(message, room)
        return estimate_tokens(self.thread[-len(message["tool_calls"]) :]) * CHARACTERS_PER_TOKEN < room

    def _room(self) -> int:
        """Characters left for tool results."""
        if not self.config.window:
            return 2**62
        used = estimate_tokens([self.thread, self.config.tools])
        if self.replies and self.replies[-1].prompt_eval_count:
            used = self.replies[-1].prompt_eval_count + self.replies[-1].eval_count
        return int(self.config.window * RESEARCH_SHARE - used) * CHARACTERS_PER_TOKEN


def survey_call() -> Message:
    return {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"function": {"name": SURVEY_TOOL, "arguments": {}}}],
    }


def halved(message: Message) -> Message:
    if message["role"] != "tool":
        return message
    return {
        **message,
        "content": clip(message["content"], max(len(message["content"]) // 2, SMALLEST_RESULT)),
    }


class ToolRunner:
    """Answers every call of a reply, in text, whether or not it can be run."""

    def __init__(
        self, execute: Execute, config: LoopConfig, on_tool: Callable[[ToolRun], None] | None
    ) -> None:
        self.execute = execute
        self.config = config
        self.on_tool = on_tool
        self.schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in config.tools}
        self.runs: list[ToolRun] = []

    def exchange(self, message: Message, room: int) -> list[Message]:
        """The model's message in a form that the server takes back, then a result for each call."""
        calls, results = [], []
        burst_start = len(self.runs)
        for call in message["tool_calls"]:
            function = call.get("function") or {}
            name, given = str(function.get("name")), as_object(function.get("arguments"))
            run = self._run(name, given, sum(earlier.ran for earlier in self.runs[burst_start:]))
            self.runs.append(run)
            if self.on_tool:
                self.on_tool(run)
            text = clip(run.result, max(room, SMALLEST_RESULT))
            room -= len(text)
            calls.append({**call, "function": {**function, "name": name, "arguments": given or {}}})
            pairing = {"tool_call_id": call["id"]} if call.get("id") else {}
            results.append({"role": "tool", "tool_name": name, "content": text, **pairing})
        return [{**message, "tool_calls": calls}, *results]

    def _run(self, name: str, given: JsonObject | None, run_in_burst: int) -> ToolRun:
        try:
            if name not in self.schemas:
                raise ValueError(f"there is no tool {name}. There are: {', '.join(self.schemas)}")
            arguments = checked_arguments(given, self.schemas[name])
        except ValueError as error:
            return ToolRun(name, given or {}, f"Error: {error}.", ran=False)
        repeated = any(run.ran and (run.name, run.arguments) == (name, arguments) for run in self.runs)
        if repeated and self.config.drop_duplicates:
            return ToolRun(name, arguments, "Not run again: its result is above.", ran=False)
        if run_in_burst >= self.config.max_burst:
            return ToolRun(name, arguments, f"Not run: {self.config.max_burst} calls at a time.", ran=False)
        return ToolRun(name, arguments, self.execute(name, arguments))


def as_object(arguments: object) -> JsonObject | None:
    try:
        value = json.loads(arguments) if isinstance(arguments, str) else arguments or {}
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def checked_arguments(given: JsonObject | None, schema: JsonObject) -> JsonObject:
    """Nothing upstream checks a call against its schema. Small models quote numbers and send nulls."""
    if given is None:
        raise ValueError("the arguments must be a JSON object")
    properties = schema.get("properties", {})
    arguments = {}
    for key, value in given.items():
        if key not in properties:
            raise ValueError(
                f"there is no argument {key}. This tool takes: {', '.join(properties) or 'none'}"
            )
        if value is None:
            continue
        kind = properties[key].get("type")
        if kind != "string" and re.fullmatch(r"(?i)-?(0|[1-9][0-9]{0,17})|true|false", str(value)):
            value = json.loads(str(value).lower())
        if kind in JSON_TYPES and type(value) is not JSON_TYPES[kind]:
            raise ValueError(f"{key} must be of type {kind}")
        arguments[key] = value
    if missing := [key for key in schema.get("required", ()) if key not in arguments]:
        raise ValueError(f"{', '.join(missing)} is required")
    return arguments
