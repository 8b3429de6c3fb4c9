"""The agent loop, with a list for a model."""

import copy
import random

import pytest

from advisor.chat import ChatReply, estimate_tokens, user_message
from advisor.errors import AdvisorError
from advisor.loop import ANSWER_NOW, LOOK_FIRST, LoopConfig, run_agent_loop
from advisor.tools import TOOL_SCHEMAS
from tests.support.ollama import call

QUESTION = [user_message("Why?")]
READ = call("read_file", path="a.py")


class Play:
    """One run. A step is text, a list of calls or an error."""

    def __init__(self, *steps, output="contents", **config):
        self.steps, self.output = list(steps), output
        self.requests, self.ran, self.seen = [], [], []
        self.result = run_agent_loop(
            QUESTION,
            self.chat,
            self.execute,
            LoopConfig(**{"tools": TOOL_SCHEMAS} | config),
            on_iter=lambda number, _: self.seen.append(number),
            on_tool=lambda run: self.seen.append(run.name),
        )
        self.results = [m["content"] for m in self.result.messages if m["role"] == "tool"]

    def chat(self, messages, tools):
        self.requests.append((copy.deepcopy(messages), tools))
        step = self.steps.pop(0) if self.steps else "answer"
        if isinstance(step, Exception):
            raise step
        body = {"content": step} if isinstance(step, str) else {"content": "", "tool_calls": step}
        return ChatReply({"role": "assistant", **body})

    def execute(self, name, arguments):
        self.ran.append((name, arguments))
        return self.output


def test_a_result_goes_back_paired_with_its_call():
    play = Play([{"id": "c1", **READ}])
    assert play.requests[1][0][-1] == {
        "role": "tool",
        "tool_name": "read_file",
        "content": "contents",
        "tool_call_id": "c1",
    }
    assert (play.result.answer, play.seen, len(QUESTION)) == ("answer", [1, "read_file", 2], 1)


def test_an_answer_is_forced_after_the_last_round():
    play = Play([READ], [call("list_files")], max_rounds=2)
    messages, tools = play.requests[-1]
    assert (len(play.requests), messages[-1]["content"], tools) == (3, ANSWER_NOW, ())


@pytest.mark.parametrize(
    "markup",
    [
        '<tool_call>{"name": "grep"}</tool_call>',
        '{"name": "grep", "arguments": {}}',
        "[TOOL_CALLS] x",
        [READ],
    ],
)
def test_a_call_in_place_of_a_forced_answer_is_no_answer(markup):
    assert Play([READ], markup, max_rounds=1).result.answer == "answer"
    with pytest.raises(AdvisorError, match="no answer"):
        Play([READ], markup, markup, max_rounds=1)


def test_an_answer_may_speak_of_call_markup():
    text = "The template wraps calls in <tool_call> tags."
    assert Play(text).result.answer == text


def test_a_first_call_is_asked_for_and_then_made_for_the_model():
    assert Play("guess", [READ], force_first_tool=True).requests[1][0][-1]["content"] == LOOK_FIRST
    stubborn = Play("guess", "guess", force_first_tool=True)
    assert (stubborn.ran, stubborn.result.answer) == ([("survey_project", {})], "answer")


def test_the_survey_can_be_there_from_the_first_request():
    play = Play([call("survey_project")], preseed_survey=True)
    assert play.requests[0][0][-1]["tool_name"] == "survey_project"
    assert len(play.ran) == 1


@pytest.mark.parametrize(("drop", "runs"), [(True, 1), (False, 3)])
def test_duplicates(drop, runs):
    play = Play([READ, READ], [READ], drop_duplicates=drop)
    assert (len(play.ran), len(play.results)) == (runs, 3)


def test_a_burst_is_capped_and_what_it_dropped_can_be_asked_again():
    calls = [call("read_file", path=f"{number}.py") for number in range(5)]
    play = Play(calls, calls[4:], max_burst=2)
    assert [arguments["path"] for _, arguments in play.ran] == ["0.py", "1.py", "4.py"]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (call("write_file", path="a"), "no tool write_file"),
        (call("read_file"), "path is required"),
        (call("read_file", path=None), "path is required"),
        (call("read_file", file="a"), "takes: path"),
        (call("read_file", path=["a"]), "type string"),
        (call("read_file", path="a", start_line="top"), "type integer"),
        (call("read_file", path="a", start_line=True), "type integer"),
        ({"function": {"name": "read_file", "arguments": "{oops"}}, "JSON object"),
        ({}, "no tool"),
    ],
)
def test_bad_arguments_go_back_as_text(bad, words):
    play = Play([bad])
    assert not play.ran and words in play.results[0]
    assert isinstance(play.result.messages[1]["tool_calls"][0]["function"]["arguments"], dict)


def test_quoted_numbers_nulls_and_json_text_are_understood():
    text = '{"path": "7", "start_line": "3", "end_line": null}'
    play = Play([{"function": {"name": "read_file", "arguments": text}}])
    assert play.ran == [("read_file", {"path": "7", "start_line": 3})]


def test_with_no_tools_there_is_one_plain_request():
    assert Play(tools=(), force_first_tool=True, preseed_survey=True).requests == [(QUESTION, ())]


def test_research_ends_while_there_is_room_to_answer():
    play = Play([READ, call("list_files")], output="line\n" * 5000, window=2000)
    messages, tools = play.requests[-1]
    assert tools == () and estimate_tokens(messages) < 2000
    assert all("cut here" in result for result in play.results)


def test_an_overflow_after_research_is_answered_from_less_and_the_cut_is_marked():
    play = Play([READ], AdvisorError("overflow", "full"), output="line\n" * 400)
    assert len(play.results[0]) <= 1000 and "cut here" in play.results[0]
    with pytest.raises(AdvisorError, match="full"):
        Play(AdvisorError("overflow", "full"))


def test_a_model_that_garbles_its_calls_is_asked_without_tools():
    assert Play(AdvisorError("empty_reply", "nothing")).requests[-1] == (QUESTION, ())


@pytest.mark.parametrize("seed", range(5))
def test_whatever_the_model_does_the_thread_is_the_last_request_and_its_reply(seed):
    chance = random.Random(seed)
    calls = [READ, call("grep", pattern="a"), call("grep"), call("nothing"), call("survey_project")]
    for _ in range(100):
        steps = [chance.choices(calls, k=chance.randrange(4)) or "text" for _ in range(chance.randrange(4))]
        flags = {
            key: chance.random() < 0.5 for key in ("force_first_tool", "preseed_survey", "drop_duplicates")
        }
        play = Play(*steps, max_rounds=chance.randrange(3, 5), max_burst=2, **flags)
        thread = play.result.messages
        assert thread[:-1] == play.requests[-1][0] and thread[-1]["content"] == play.result.answer
        assert sum(len(message.get("tool_calls", ())) for message in thread) == len(play.results)
